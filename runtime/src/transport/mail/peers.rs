//! Who is at each mailbox, and whether a letter is really theirs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use ring::hmac::{HMAC_SHA256, Key};
use smol_str::SmolStr;

use super::letter::{LIFETIME, Received};
use crate::sync::lock;
use crate::transport::address::Meant;
use crate::transport::{Address, MailOptions};

pub(super) const NO_PEER: &str = "mail goes only to a peer's mailbox, as in `mailto:sally@example.test`, and never to a facilitator";

pub(super) struct Peer {
    pub(super) name: SmolStr,
    pub(super) mailbox: SmolStr,
    pub(super) address: Address,
    /// Without one, it is taken on trust.
    pub(super) key: Option<Key>,
}

pub(super) struct Peers {
    own_name: SmolStr,
    pub(super) own_mailbox: SmolStr,
    keys: BTreeMap<String, Key>,
    is_insecure: bool,
    /// A mailbox stays with the first name that is met there, so that no other can take its mail.
    by_mailbox: Mutex<HashMap<SmolStr, Arc<Peer>>>,
}

impl Peers {
    pub(super) fn new(
        own_name: &str,
        own_mailbox: &str,
        secrets: &BTreeMap<String, String>,
        is_insecure: bool,
    ) -> Result<Self, String> {
        let keys = secrets.iter().map(|(name, secret)| {
            MailOptions::check_secret(name, secret)?;
            Ok((name.clone(), Key::new(HMAC_SHA256, secret.as_bytes())))
        });
        Ok(Self {
            own_name: own_name.into(),
            own_mailbox: own_mailbox.into(),
            keys: keys.collect::<Result<_, String>>()?,
            is_insecure,
            by_mailbox: Mutex::default(),
        })
    }

    pub(super) fn has_secret(&self, name: &str) -> bool {
        self.keys.contains_key(name)
    }

    /// Returns the address with the name, and whether that has added a peer.
    pub(super) fn meet(&self, name: &str, address: Address) -> (Address, bool) {
        let address = address.meaning(Meant::Agent(name.into()));
        let is_trusted = self.has_secret(name) || self.is_insecure && name != self.own_name;
        let mut by_mailbox = lock(&self.by_mailbox);
        let free = address.mailbox().filter(|it| {
            !by_mailbox.contains_key(*it) && (*it != self.own_mailbox || name == self.own_name)
        });
        let Some(mailbox) = free.filter(|_| is_trusted).map(SmolStr::new) else {
            return (address, false);
        };
        let peer = Peer {
            name: name.into(),
            mailbox: mailbox.clone(),
            address: address.clone(),
            key: self.keys.get(name).cloned(),
        };
        by_mailbox.insert(mailbox, Arc::new(peer));
        (address, true)
    }

    pub(super) fn at(&self, mailbox: &str) -> Option<Arc<Peer>> {
        lock(&self.by_mailbox).get(mailbox).cloned()
    }

    /// Says why meeting a peer at this address came to nothing, if it did.
    pub(super) fn check(&self, address: &Address) -> Result<(), String> {
        let (Some(mailbox), Some(Meant::Agent(name))) = (address.mailbox(), address.meant()) else {
            return Err(NO_PEER.to_owned());
        };
        let owner = if mailbox == self.own_mailbox {
            Some(self.own_name.clone())
        } else {
            self.at(mailbox).map(|it| it.name.clone())
        };
        match owner {
            Some(owner) if owner == *name => Ok(()),
            Some(owner) => Err(format!(
                "`{owner}` has it, so `{name}` needs another address"
            )),
            None => Err(format!(
                "a `From` line proves nothing, so `{name}` needs a secret (`secret` beside its \
                 `address`, or `MailOptions::secret`), or else the setting `insecure`"
            )),
        }
    }

    /// The peer that wrote a letter to this agent, or the reason not to believe it.
    pub(super) fn author(&self, received: &Received, now: i64) -> Result<Arc<Peer>, String> {
        let letter = &received.letter;
        if letter.to != self.own_mailbox {
            return Err(format!("it is meant for {}", letter.to));
        }
        let peer = self.at(&letter.from);
        let peer = peer.ok_or_else(|| format!("no peer is at {}", letter.from))?;
        if (peer.key.as_ref()).is_some_and(|key| !received.is_sealed_with(key)) {
            Err(format!("it does not prove the secret for `{}`", peer.name))
        } else if letter.time.abs_diff(now) > LIFETIME.as_secs() {
            Err(format!(
                "`{}` wrote it too long ago, or a clock is wrong",
                peer.name
            ))
        } else {
            Ok(peer)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::letter::{self, tests::letter};
    use super::super::mime;
    use super::*;

    const SECRET: &str = "what bob and sally share";

    fn address(user: &str) -> Address {
        format!("mailto:{user}@example.test").parse().unwrap()
    }

    /// Sally, who has a secret for Bob and none for Pat.
    fn sally(is_insecure: bool) -> Peers {
        let secrets = [("bob".to_owned(), SECRET.to_owned())].into();
        let peers = Peers::new("sally", "sally@example.test", &secrets, is_insecure).unwrap();
        for name in ["sally", "bob", "pat"] {
            peers.meet(name, address(name));
        }
        peers
    }

    fn author(peers: &Peers, from: &str, to: &str, secret: Option<&str>, age: i64) -> String {
        let key = secret.map(|it| Key::new(HMAC_SHA256, it.as_bytes()));
        let letter = letter(from, to);
        let mail = letter.compose(key.as_ref());
        let received = letter::find(&mime::parts(&mail)).unwrap().unwrap();
        let author = peers.author(&received, letter.time + age);
        author.map_or_else(|why| why, |peer| peer.name.to_string())
    }

    #[test]
    fn only_a_peers_own_fresh_letter_to_this_agent_is_believed() {
        let (day, other) = (86_400, Some("what somebody else has"));
        for is_insecure in [false, true] {
            let peers = sally(is_insecure);
            for (from, to, secret, age, outcome) in [
                ("bob", "sally", Some(SECRET), 29 * day, "bob"),
                (
                    "bob",
                    "sally",
                    Some(SECRET),
                    31 * day,
                    "`bob` wrote it too long ago",
                ),
                (
                    "bob",
                    "sally",
                    Some(SECRET),
                    -31 * day,
                    "`bob` wrote it too long ago",
                ),
                ("bob", "sally", other, 0, "it does not prove"),
                ("bob", "sally", None, 0, "it does not prove"),
                ("bob", "carl", Some(SECRET), 0, "it is meant for carl"),
                ("sally", "bob", Some(SECRET), 0, "it is meant for bob"),
                ("sally", "sally", None, 0, "no peer is at"),
                ("mallory", "sally", Some(SECRET), 0, "no peer is at"),
                (
                    "pat",
                    "sally",
                    None,
                    0,
                    if is_insecure { "pat" } else { "no peer" },
                ),
            ] {
                let author = author(&peers, from, to, secret, age);
                assert!(author.starts_with(outcome), "{from} to {to}: {author}");
            }
        }
    }

    #[test]
    fn a_mailbox_stays_with_its_first_owner() {
        let peers = sally(true);
        for owner in ["bob", "sally"] {
            let (taken, is_new) = peers.meet("mallory", address(owner));
            assert!(!is_new && peers.check(&taken).unwrap_err().contains(owner));
            assert_eq!(peers.check(&peers.meet(owner, address(owner)).0), Ok(()));
        }
    }
}
