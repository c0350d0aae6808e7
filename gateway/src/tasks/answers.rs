//! Reads what a client answers to a run.

use enact::__private::client::{self, Context, Outgoing};
use enact::__private::{Instance, one_line};
use enact::kqml::Message;
use enact::{Error, Json};
use serde::Deserialize;
use serde_json::Map;

use crate::kqml::read_message;
use crate::operations::{Failure, MAX_SET, Operations, Unfilled, Written, read_json};

/// What is kept of a client's error, in characters.
const LONGEST_ERROR: usize = 2000;

/// The answers to a KQML message, or `None` if its handler has failed.
pub(super) type Replies = Option<Vec<Message>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    pub(super) run: u64,
    #[serde(default)]
    messages: Vec<Draft>,
    #[serde(default)]
    replies: Vec<Json>,
    error: Option<String>,
    #[serde(default)]
    permanent: bool,
}

/// A message of an answer, with its `out` values.
#[derive(Deserialize)]
pub(super) struct Draft {
    message: String,
    bindings: Map<String, Json>,
    /// In a handler's answer, the earlier message that it goes on from.
    after: Option<usize>,
    /// In a decision maker's, the form that it fills in, as a query gave it.
    system: Option<String>,
    form: Option<String>,
}

impl Draft {
    fn read(self, operations: &Operations, system: Option<usize>) -> Result<Unfilled, Failure> {
        let ins = self
            .form
            .map(|it| read_json::<Map<String, Json>>(it.as_bytes()));
        let ins = ins.transpose()?.into_iter().flatten();
        let written = Written {
            message: self.message,
            bindings: ins.chain(self.bindings).collect(),
            system: self.system,
        };
        operations.read(written, system)
    }
}

pub(super) fn for_task(
    operations: &Operations,
    run: &Context,
    answer: Answer,
) -> Result<client::Answer, Failure> {
    if let Some(error) = answer.error {
        let text: String = error.chars().take(LONGEST_ERROR).collect();
        let fail = if answer.permanent {
            Error::permanent
        } else {
            Error::new
        };
        return Ok(client::Answer::Failure(fail(text)));
    }
    match run.handler_system() {
        Some(system) => {
            of_handler(operations, system, answer.messages).map(client::Answer::Messages)
        }
        None => of_decision(operations, answer.messages).map(client::Answer::Set),
    }
}

pub(super) fn of_handler(
    operations: &Operations,
    system: usize,
    drafts: Vec<Draft>,
) -> Result<Vec<Outgoing>, Failure> {
    let read = |draft: Draft| {
        let (name, after) = (one_line(&draft.message), draft.after);
        let read = draft.read(operations, Some(system))?;
        if read.system != system || read.ins.iter().any(Option::is_some) {
            return Err(Failure::Unreadable(format!(
                "a handler gives only the `out` values of `{name}`; its system and `in` values are the enactment's"
            )));
        }
        Ok(Outgoing {
            message: read.message,
            after,
            outs: read.outs,
        })
    };
    bounded(drafts)?.map(read).collect()
}

fn of_decision(operations: &Operations, drafts: Vec<Draft>) -> Result<Vec<Instance>, Failure> {
    let read = |draft: Draft| {
        let name = one_line(&draft.message);
        let instance = draft.read(operations, None)?.instance();
        instance.ok_or_else(|| {
            Failure::Unreadable(format!("`{name}` needs the `form` that it fills in"))
        })
    };
    bounded(drafts)?.map(read).collect()
}

fn bounded(drafts: Vec<Draft>) -> Result<impl Iterator<Item = Draft>, Failure> {
    if drafts.len() > MAX_SET {
        return Err(Failure::Unreadable(format!(
            "a set has at most {MAX_SET} messages"
        )));
    }
    Ok(drafts.into_iter())
}

pub(super) fn for_request(answer: Answer) -> Result<Replies, Failure> {
    let Answer {
        replies,
        error: None,
        ..
    } = answer
    else {
        return Ok(None);
    };
    let replies = replies.iter().map(read_message).collect::<Result<_, _>>();
    replies.map(Some).map_err(Failure::Unreadable)
}
