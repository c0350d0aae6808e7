//! What each tool does.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use enact::__private::untyped::{self, Kind, System};
use enact::__private::{excerpt, suggestion};
use enact::history::{Cursor, Filter};
use enact::{CommitmentState, Json, json};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Map;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::answer::Answer;
use super::commitments::{Pressing, brief};
use super::tools::{SendTool, Tools};
use crate::operations::{Failure, FormsQuery, Key, MAX_WAIT, Operations, Shown, Written};

/// The most entries in one answer.
pub(super) const PAGE: usize = 20;
/// How many enactments `history` shows unless it is told, and how many forms a refusal.
const FEW: usize = 5;
/// In seconds. Many clients give up on a call after a minute.
pub(super) const USUAL_WAIT: f64 = 25.0;
pub(super) const LONGEST_WAIT: u64 = MAX_WAIT.as_secs();

type Arguments = Map<String, Json>;

pub(super) struct Calls {
    operations: Operations,
    pub(super) tools: Tools,
    /// Where `wait` goes on from. The first call of any tool sets it.
    cursor: OnceCell<AtomicU64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Forms {
    message: Option<String>,
    system: Option<String>,
    keys: Option<Arguments>,
    after: Option<String>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wait {
    after: Option<u64>,
    seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct History {
    keys: Option<Arguments>,
    system: Option<String>,
    incomplete: Option<bool>,
    waiting_on: Option<String>,
    commitments: Option<bool>,
    commitment: Option<String>,
    state: Option<CommitmentState>,
    debtor: Option<String>,
    creditor: Option<String>,
    party: Option<String>,
    after: Option<Json>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Calls {
    pub(super) fn new(operations: &Operations, allowed: Option<&[String]>) -> Self {
        Self {
            operations: operations.clone(),
            tools: Tools::new(operations, allowed),
            cursor: OnceCell::new(),
        }
    }

    /// It is `None` if there is no such tool.
    pub(super) async fn call(&self, name: &str, arguments: Arguments) -> Option<Answer> {
        // A failure here is met again, and reported, by `wait`.
        let _ = self.cursor().await;
        let answer = match name {
            "forms" => self.forms(arguments).await,
            "wait" => self.wait(arguments).await,
            "history" => self.history(arguments).await,
            _ => {
                let tool = self.tools.sends.iter().find(|it| it.name == name)?;
                match self.send(tool, arguments).await {
                    Err(failure) => return Some(self.refusal(tool, failure).await),
                    sent => sent,
                }
            }
        };
        Some(answer.unwrap_or_else(|failure| Answer::error(&json!(failure))))
    }

    /// It begins a little before the end, so that a model hears what came just before it did.
    async fn cursor(&self) -> Result<&AtomicU64, Failure> {
        let start = async || {
            let last = self.operations.last_cursor().await?;
            Ok(last.saturating_sub(PAGE as u64).into())
        };
        self.cursor.get_or_try_init(start).await
    }

    async fn forms(&self, arguments: Arguments) -> Result<Answer, Failure> {
        let asked: Forms = read(arguments)?;
        let keys = asked.keys.into_iter().flatten();
        let mut query = FormsQuery {
            message: asked.message,
            system: asked.system,
            keys: keys.map(|(name, it)| (name, Key::Json(it))).collect(),
            after: asked.after,
            ..self.allowed_forms(asked.limit.unwrap_or(PAGE).min(PAGE))
        };
        let mut pressing = Pressing::new(&self.operations);
        loop {
            let page = self.operations.forms(&query).await?;
            let mut forms: Vec<_> = self.with_tools(&page.forms).collect();
            pressing.add_to(&mut forms).await?;
            let answer = Answer::new(&json!({"forms": forms, "next": page.next}), 0);
            match fewer(&answer, page.forms.len()) {
                None => return Ok(answer),
                fewer => query.limit = fewer,
            }
        }
    }

    fn allowed_forms(&self, limit: usize) -> FormsQuery {
        let allowed = self.tools.sends.iter().filter(|it| it.is_allowed);
        let messages = allowed.map(|it| (it.message.protocol.clone(), it.message.name.clone()));
        FormsQuery {
            among: Some(messages.collect()),
            limit: Some(limit),
            ..FormsQuery::default()
        }
    }

    /// Those of the forms that the model may send, each with the name of its tool.
    fn with_tools(&self, forms: &[Shown]) -> impl Iterator<Item = Json> {
        forms.iter().filter_map(|form| {
            let system = System::named(self.operations.agent(), &form.system)?;
            let tool = self.tools.sends.iter().find(|it| {
                it.message.name == form.message && it.message.protocol == system.protocol().name
            });
            let mut shown = json!(form);
            shown["tool"] = json!(tool.filter(|it| it.is_allowed)?.name);
            Some(shown)
        })
    }

    async fn wait(&self, arguments: Arguments) -> Result<Answer, Failure> {
        let (asked, place) = (read::<Wait>(arguments)?, self.cursor().await?);
        let wait = Duration::try_from_secs_f64(asked.seconds.unwrap_or(USUAL_WAIT)).ok();
        let wait = wait.filter(|it| *it <= MAX_WAIT).ok_or_else(|| {
            Failure::Unreadable(format!("`seconds` must be from 0 to {LONGEST_WAIT}"))
        })?;
        let deadline = Instant::now() + wait;
        let start = asked.after.unwrap_or_else(|| place.load(Ordering::Relaxed));
        let mut cursor = start;
        let mut news = loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let mut events = self.operations.events(cursor, Some(PAGE), left).await?;
            let Some(last) = events.last() else {
                break events;
            };
            cursor = last.cursor;
            // The model knows what it has sent.
            events.retain(|it| it.kind != Kind::Sent);
            if !events.is_empty() {
                break events;
            }
        };
        let mut pressing = Pressing::new(&self.operations);
        loop {
            let shown = news.iter().map(|it| {
                let mut shown = json!({"kind": it.kind, "system": it.system, "message": it.message, "bindings": it.bindings});
                if let Some(reason) = &it.reason {
                    shown["reason"] = json!(reason);
                }
                shown
            });
            let mut shown: Vec<_> = shown.collect();
            pressing.add_to(&mut shown).await?;
            let answer = Answer::new(&json!({"events": shown, "cursor": cursor}), 0);
            let Some(fewer) = fewer(&answer, news.len()) else {
                // A made-up `after` must not move the place past what is still to come.
                if cursor != start {
                    place.store(cursor, Ordering::Relaxed);
                }
                return Ok(answer);
            };
            news.truncate(fewer);
            cursor = news[fewer - 1].cursor;
        }
    }

    async fn history(&self, arguments: Arguments) -> Result<Answer, Failure> {
        let asked: History = read(arguments)?;
        let mut filter = Filter::default();
        filter.keys = asked.keys.into_iter().flatten().collect();
        (filter.system, filter.waiting_on) = (asked.system, asked.waiting_on);
        filter.incomplete = asked.incomplete.unwrap_or_default();
        (filter.commitment, filter.state) = (asked.commitment, asked.state);
        (filter.debtor, filter.creditor) = (asked.debtor, asked.creditor);
        filter.party = asked.party;
        let (limit, offset) = (asked.limit, asked.offset.unwrap_or_default());
        if asked.commitments == Some(true) {
            let (after, limit) = (cursor(asked.after)?, limit.unwrap_or(PAGE).min(PAGE));
            return self.commitments(&filter, after, limit, offset).await;
        }
        let (after, mut limit) = (cursor(asked.after)?, Some(limit.unwrap_or(FEW).min(PAGE)));
        loop {
            let operator = self.operations.operator();
            let page = operator.enactments(&filter, after, limit).await?;
            let reports = page.enactments.iter().map(|report| {
                let mut shown = json!(report);
                // `forms` has the forms, and leaves out those that are not allowed.
                if let Some(members) = shown.as_object_mut() {
                    members.retain(|name, _| name != "enabled" && name != "waits_for");
                }
                if let Some(commitments) = shown.get_mut("commitments") {
                    *commitments = report.commitments.iter().map(brief).collect();
                }
                shown
            });
            let mut shown = json!({"enactments": reports.collect::<Json>(), "next": page.next});
            if page.enactments.is_empty() {
                shown = operator.hinted(shown, &filter).await?;
            }
            let answer = Answer::new(&shown, offset);
            match fewer(&answer, page.enactments.len()) {
                None => return Ok(answer),
                fewer => limit = fewer,
            }
        }
    }

    async fn commitments(
        &self,
        filter: &Filter,
        after: Cursor,
        mut limit: usize,
        offset: usize,
    ) -> Result<Answer, Failure> {
        let operator = self.operations.operator();
        let count = operator.count_commitments(filter).await?;
        loop {
            let page = operator.commitments(filter, after, Some(limit)).await?;
            let all = page.commitments.iter().map(|it| {
                let mut shown = brief(it);
                shown["system"] = json!(it.system);
                shown
            });
            let mut shown =
                json!({"count": count, "commitments": all.collect::<Json>(), "next": page.next});
            if page.commitments.is_empty() {
                shown = operator.hinted(shown, filter).await?;
            }
            let answer = Answer::new(&shown, offset);
            match fewer(&answer, page.commitments.len()) {
                None => return Ok(answer),
                Some(fewer) => limit = fewer,
            }
        }
    }

    async fn send(&self, tool: &SendTool, mut arguments: Arguments) -> Result<Answer, Failure> {
        let message = tool.message.name.clone();
        if !tool.is_allowed {
            let reason = format!("you are not allowed to send `{message}`");
            return Err(Failure::rejected(reason));
        }
        let written = Written {
            system: Some(self.system(tool, arguments.remove(&tool.system).as_ref())?),
            message,
            bindings: arguments.into_iter().collect(),
        };
        let sent = self.operations.send(vec![written], None).await?;
        Ok(Answer::new(&json!(sent), 0))
    }

    /// The system that a call names, or the only one of the tool's protocol. Another protocol may
    /// have a message of the same name, which this tool must not send.
    fn system(&self, tool: &SendTool, named: Option<&Json>) -> Result<String, Failure> {
        let (agent, protocol) = (self.operations.agent(), &tool.message.protocol);
        let is_of_tool = |it: &System| it.protocol().name == *protocol;
        let systems = || {
            let all = untyped::systems(agent).filter(|it| is_of_tool(it) && !it.is_removed());
            all.collect::<Vec<_>>()
        };
        let hint = |name| suggestion(name, systems().iter().map(System::name));
        Err(Failure::Unreadable(match named {
            Some(Json::String(name)) => match System::named(agent, name).filter(is_of_tool) {
                Some(_) => return Ok(name.clone()),
                None => format!(
                    "`{protocol}` has no system `{}`: {}",
                    excerpt(name),
                    hint(name)
                ),
            },
            None | Some(Json::Null) => match &systems()[..] {
                [only] => return Ok(only.name().to_owned()),
                [] => format!("the agent is in no system of `{protocol}` yet"),
                _ => format!("`{}` must name the system: {}", tool.system, hint("")),
            },
            Some(_) => format!("`{}` must be a string", tool.system),
        }))
    }

    /// Says what could be sent instead: in the same enactment or, if nothing there, anywhere. A call
    /// that cannot be read has no enactment, and is shown some forms of its message.
    async fn refusal(&self, tool: &SendTool, failure: Failure) -> Answer {
        let (mut shown, mut query) = (json!(failure), self.allowed_forms(FEW));
        let (mut list, mut forms, mut size) = ("enabled", Vec::new(), PAGE);
        match failure {
            Failure::Rejected { enabled, .. } => forms.extend(self.with_tools(&enabled)),
            Failure::Unreadable(_) => query.message = Some(tool.message.name.clone()),
            _ => return Answer::error(&shown),
        }
        shown[list] = json!([]);
        if forms.is_empty()
            && let Ok(page) = self.operations.forms(&query).await
        {
            forms.extend(self.with_tools(&page.forms));
            if query.message.is_none() {
                list = "elsewhere";
            }
            if page.next.is_some() {
                shown["more"] = true.into();
            }
        }
        loop {
            size = size.min(forms.len());
            shown[list] = json!(forms[..size]);
            if size < forms.len() {
                shown["more"] = true.into();
            }
            let answer = Answer::error(&shown);
            match fewer(&answer, size) {
                None => return answer,
                Some(fewer) => size = fewer,
            }
        }
    }
}

fn read<T: DeserializeOwned>(arguments: Arguments) -> Result<T, Failure> {
    let read = serde_json::from_value(arguments.into());
    read.map_err(|error| {
        let error = enact::__private::plain_complaint(&error.to_string(), "an object");
        Failure::Unreadable(format!("the arguments cannot be read: {error}"))
    })
}

/// A number for enactments, and a string for commitments.
fn cursor(after: Option<Json>) -> Result<Cursor, Failure> {
    let read = match after {
        None => Ok(Cursor::default()),
        Some(Json::String(text)) => text.parse(),
        Some(other) => other.to_string().parse(),
    };
    read.map_err(|_| Failure::unreadable("`after` must be the `next` of the page before"))
}

/// How many entries to try with instead, if an answer with so many is too long.
fn fewer(answer: &Answer, entries: usize) -> Option<usize> {
    (!answer.is_short() && entries > 1).then_some(entries / 2)
}
