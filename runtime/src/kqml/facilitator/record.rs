//! What two linked facilitators say to one another.
//!
//! A record is a message. If it carries a client's message, that follows it as the next one, since
//! a wrapper could make it too long or too deep to be read.

use super::change::{DirectoryChange, Registration};
use super::clients::ClientId;
use super::replicas::ReplicaClaim;
use crate::kqml::{Expr, Message};

/// Marks a record that a client's message follows.
const CARRIES: &str = "carries";

/// A client, and the name to put in its copy's `:receiver`.
pub(super) type Addressee = (ClientId, Option<Expr>);

/// A client is named by its id at whichever of the two facilitators is nearer to it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Record {
    /// From the parent, first of all and whenever it changes: its ancestors' names, and its own.
    Path(Vec<String>),
    Change(ClientId, DirectoryChange),
    /// From the parent: the client cannot have this name, for this reason.
    Refuse(ClientId, Expr, String),
    /// A client's message, and who is to get it.
    Deliver(ClientId, Vec<Addressee>, Message),
    /// From a provider, for the facilitator that is brokering for the second client.
    Answer(ClientId, ClientId, Message),
    /// From a branch: asks for a round trip to the root.
    Sync(u64),
    /// From the parent: that round trip is over, and the earlier ones are.
    Synced(u64),
    /// Shows that the link works.
    Beat,
}

fn word(value: &impl ToString) -> Expr {
    Expr::word(&value.to_string())
}

impl Record {
    pub(super) fn to_packets(&self) -> Vec<Vec<u8>> {
        let about = |performative, client| Message::new(performative).with("client", word(client));
        let (head, carried) = match self {
            Self::Path(names) => (Message::new("path").with("names", strings(names)), None),
            Self::Change(client, change) => {
                let (head, carried) = write_change(change);
                (head.with("client", word(client)), carried)
            }
            Self::Refuse(client, name, reason) => {
                let head = about("refuse", client).with("name", name);
                (head.with("comment", Expr::string(reason)), None)
            }
            Self::Deliver(client, to, message) => {
                let one =
                    |(id, name): &Addressee| Expr::list([word(id)].into_iter().chain(name.clone()));
                let to = Expr::list(to.iter().map(one));
                (about("deliver", client).with("to", to), Some(message))
            }
            Self::Answer(client, to, message) => {
                (about("answer", client).with("to", word(to)), Some(message))
            }
            Self::Sync(round) => (Message::new("sync").with("round", word(round)), None),
            Self::Synced(round) => (Message::new("synced").with("round", word(round)), None),
            Self::Beat => (Message::new("beat"), None),
        };
        match carried {
            Some(it) => vec![
                head.with(CARRIES, Expr::word("t")).to_packet(),
                it.to_packet(),
            ],
            None => vec![head.to_packet()],
        }
    }

    pub(super) fn carries_next(head: &Message) -> bool {
        head.given(CARRIES).is_some()
    }

    pub(super) fn read(head: &Message, carried: Option<Message>) -> Option<Self> {
        let client = || read_id(head.get("client")?);
        let round = || head.get("round")?.as_word()?.parse().ok();
        Some(match head.performative() {
            "path" => Self::Path(read_keys(head.get("names")?)?),
            "refuse" => {
                let reason = head.get("comment")?.to_text();
                Self::Refuse(client()?, head.get("name")?.clone(), reason)
            }
            "deliver" => {
                let one = |it: &Expr| {
                    let (id, name) = it.as_list()?.split_first()?;
                    Some((read_id(id)?, name.first().cloned()))
                };
                let to = head.get("to")?.as_list()?.iter().map(one);
                Self::Deliver(client()?, to.collect::<Option<_>>()?, carried?)
            }
            "answer" => Self::Answer(client()?, read_id(head.get("to")?)?, carried?),
            "sync" => Self::Sync(round()?),
            "synced" => Self::Synced(round()?),
            "beat" => Self::Beat,
            _ => Self::Change(client()?, read_change(head, carried)?),
        })
    }
}

fn write_change(change: &DirectoryChange) -> (Message, Option<&Message>) {
    let about = |performative, name: &Expr| Message::new(performative).with("name", name);
    match change {
        DirectoryChange::Register(it) => {
            let head = about(if it.is_lent { "lend" } else { "register" }, &it.name);
            let head = head.with("groups", strings(&it.groups));
            (
                it.replica.iter().fold(head, |head, it| it.write(head)),
                None,
            )
        }
        DirectoryChange::Unregister(name) => (about("unregister", name), None),
        DirectoryChange::Locate(name, address) => (
            about("locate", name).with_some("address", address.as_ref()),
            None,
        ),
        DirectoryChange::Declare(name, message) => (about("declare", name), Some(message)),
        DirectoryChange::Withdraw(name, message) => (about("withdraw", name), Some(message)),
        DirectoryChange::Leave => (Message::new("leave"), None),
    }
}

fn read_change(head: &Message, carried: Option<Message>) -> Option<DirectoryChange> {
    let name = || head.get("name").cloned();
    Some(match head.performative() {
        "register" => DirectoryChange::Register(Registration {
            name: name()?,
            groups: read_keys(head.get("groups")?)?,
            replica: ReplicaClaim::read(head),
            is_lent: false,
        }),
        "lend" => DirectoryChange::Register(Registration::lent(name()?)),
        "unregister" => DirectoryChange::Unregister(name()?),
        "locate" => DirectoryChange::Locate(name()?, head.get("address").cloned()),
        "declare" => DirectoryChange::Declare(name()?, carried?),
        "withdraw" => DirectoryChange::Withdraw(name()?, carried?),
        "leave" => DirectoryChange::Leave,
        _ => return None,
    })
}

fn strings(texts: &[String]) -> Expr {
    Expr::list(texts.iter().map(Expr::string))
}

fn read_keys(list: &Expr) -> Option<Vec<String>> {
    Some(list.as_list()?.iter().map(Expr::key).collect())
}

fn read_id(id: &Expr) -> Option<ClientId> {
    ClientId::parse(id.as_word()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kqml::messages;

    #[test]
    fn each_record_reads_back_whatever_text_it_holds() {
        let (id, name) = (ClientId::parse("2.17").unwrap(), Expr::word("a |(b"));
        let told: Message = r#"(tell :carries t :content "a \" (b")"#.parse().unwrap();
        let changes = [
            DirectoryChange::Register(Registration {
                name: name.clone(),
                groups: vec!["a\\ \"b".to_owned(), String::new()],
                replica: Some(ReplicaClaim {
                    of: "A)".to_owned(),
                    label_ending: String::new(),
                }),
                is_lent: false,
            }),
            DirectoryChange::Register(Registration::lent(name.clone())),
            DirectoryChange::Unregister(name.clone()),
            DirectoryChange::Locate(name.clone(), None),
            DirectoryChange::Locate(name.clone(), Some(Expr::word("nil"))),
            DirectoryChange::Declare(name.clone(), told.clone()),
            DirectoryChange::Withdraw(name.clone(), told.clone()),
            DirectoryChange::Leave,
        ];
        let others = [
            Record::Path(vec![]),
            Record::Path(vec!["root".to_owned(), "nil".to_owned()]),
            Record::Refuse(id, name.clone(), "it is \"taken\"".to_owned()),
            Record::Deliver(id, vec![(id, None), (id, Some(name))], told.clone()),
            Record::Answer(id, id, told),
            Record::Sync(u64::MAX),
            Record::Synced(0),
            Record::Beat,
        ];
        for record in changes
            .map(|it| Record::Change(id, it))
            .into_iter()
            .chain(others)
        {
            let bytes = record.to_packets().concat();
            let mut read = messages(&bytes).map(Result::unwrap);
            let (head, carried) = (read.next().unwrap(), read.next());
            assert_eq!(Record::carries_next(&head), carried.is_some());
            assert_eq!(Record::read(&head, carried), Some(record));
        }
    }
}
