//! What may be typed in a commitment.

use enact_core::schema::{CommitmentState, Connective};

use super::{Offer, Sort};
use crate::model::{Protocol, Type};
use crate::syntax::commitment::progress::{CLAUSES, Progress};
use crate::syntax::token::{Kind, Token};

/// How far the tokens after `commitment` go.
pub(super) fn progress(tokens: &[Token]) -> Progress {
    let mut progress = Progress::default();
    for token in tokens {
        progress.read(token);
    }
    progress
}

/// What may follow `tokens`, which go past the head. `earlier` are the commitments above.
pub(super) fn choices<'a>(
    protocol: Option<&'a Protocol>,
    earlier: &[&'a str],
    tokens: &[Token],
) -> Vec<(Offer, &'a str)> {
    let progress = progress(tokens);
    let keywords = |words: &[&'a str]| words.iter().map(|&it| (Offer::Keyword, it)).collect();
    match tokens {
        [.., state] if state.as_state().is_some() && !earlier.is_empty() => {
            let names = earlier
                .iter()
                .map(|&it| (Offer::Name(Sort::Commitment), it));
            names.collect()
        }
        [.., sign] if sign.is_offset_sign() => Vec::new(),
        [.., sign, number] if sign.is_offset_sign() && number.kind == Kind::Word => {
            keywords(&["days", "hours", "minutes", "seconds"])
        }
        _ if progress.clauses == 0 => keywords(&CLAUSES[..1]),
        _ if progress.is_after_name && progress.is_in_interval => Vec::new(),
        _ if progress.is_after_name => {
            let clauses = if progress.is_between_clauses() {
                &CLAUSES[progress.clauses..]
            } else {
                &[]
            };
            keywords(&[clauses, &Connective::ALL.map(Connective::keyword)].concat())
        }
        [.., reference, slash] if slash.is_slash() => {
            let prefix = format!("{}/", reference.text);
            let names = names(protocol, progress).into_iter();
            (names.filter_map(|(offer, name)| Some((offer, name.split_once(&prefix)?.1)))).collect()
        }
        _ => {
            let states = CommitmentState::ALL.map(|it| (Offer::Keyword, it.keyword()));
            let states = states.into_iter().filter(|_| !earlier.is_empty());
            names(protocol, progress)
                .into_iter()
                .chain(states)
                .collect()
        }
    }
}

/// The messages and, in an interval, the `timestamp` parameters.
fn names(protocol: Option<&Protocol>, progress: Progress) -> Vec<(Offer, &str)> {
    let messages = protocol.into_iter().flat_map(|it| &it.messages);
    let times = (protocol.into_iter().flat_map(|it| &it.parameters))
        .filter(|it| progress.is_in_interval && it.ty == Some(Type::Timestamp));
    (messages.map(|it| (Offer::Name(Sort::Message), &*it.name)))
        .chain(times.map(|it| (Offer::Name(Sort::Parameter), &*it.name)))
        .collect()
}
