//! Enactments in answers that stay small, however many lines they have.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use enact::history::{Cursor, DeliveryState, Filter, Move, Page, Report, Step};
use enact::{CommitmentState, Json, json};

use super::{Failure, Operator, STORE_PATIENCE, page_size, within};

/// How many of a list an answer has, beside its count.
const FEW: usize = 10;
/// A page that is being sieved ends early once it has taken this long.
const LOOKING: Duration = Duration::from_millis(400);

/// Which of an enactment's messages are wanted.
#[derive(Debug, Default)]
pub struct Lines {
    /// Only those that have this text in their name or values, in any case.
    pub find: String,
    /// Only those that a recipient has not accepted.
    pub unaccepted: bool,
    pub skip: usize,
    pub limit: Option<usize>,
}

/// The conditions that no index has.
#[derive(Debug)]
pub struct Sieve {
    pub complete: bool,
    /// A message that is somebody's move, or that of the filter's `waiting_on` if it has one.
    pub waiting_for: Option<String>,
}

impl Sieve {
    fn admits(&self, report: &Report, filter: &Filter) -> bool {
        let is_theirs = |it: &&Move| filter.waiting_on.is_none() || it.agent == filter.waiting_on;
        let mut moves = report.next.iter().filter(is_theirs);
        (report.complete || !self.complete)
            && (self.waiting_for.as_ref()).is_none_or(|name| moves.any(|it| it.message == *name))
    }
}

impl Operator {
    /// A page of [`enactments`](Self::enactments), with counts in place of their messages.
    pub async fn summaries(
        &self,
        filter: &Filter,
        sieve: &Sieve,
        mut after: Cursor,
        limit: Option<usize>,
    ) -> Result<Json, Failure> {
        let (limit, began, mut found) = (page_size(limit)?, Instant::now(), Vec::new());
        loop {
            let page = self.enactments(filter, after, Some(limit - found.len()));
            let Page {
                enactments, next, ..
            } = page.await?;
            let wanted = enactments.iter().filter(|it| sieve.admits(it, filter));
            found.extend(wanted.map(summary));
            match next {
                Some(next) if found.len() < limit && began.elapsed() < LOOKING => after = next,
                _ => return Ok(json!({"summaries": found, "next": next})),
            }
        }
    }

    /// The enactment that the filter's keys name, with some of its messages.
    pub async fn enactment(&self, filter: &Filter, lines: &Lines) -> Result<Json, Failure> {
        let limit = page_size(lines.limit)?;
        let is_named = |report: &Report| {
            let mut names = report.keys.as_object().into_iter().flatten();
            names.all(|(name, _)| filter.keys.iter().any(|it| it.0 == *name))
        };
        let page = self.enactments(filter, Cursor::default(), Some(1));
        let found = page.await?.enactments.pop();
        let missing = || Failure::NotFound("no enactment has these keys".to_owned());
        let report = found.filter(is_named).ok_or_else(missing)?;
        let history = self.history(None).await?;
        let parties = async { Ok(history.parties(&report.system).await?) };
        let mut answer = detail(&report, lines, limit);
        answer["parties"] = json!(within(STORE_PATIENCE, parties).await?);
        Ok(answer)
    }
}

fn summary(report: &Report) -> Json {
    let mut moves = BTreeMap::<_, Vec<&Move>>::new();
    for next in &report.next {
        moves
            .entry((&next.message, &next.role))
            .or_default()
            .push(next);
    }
    let moves = moves.into_iter().map(|((message, role), all)| {
        json!({"message": message, "role": role, "count": all.len(), "first": few(&all)})
    });
    let count = |state| {
        let has = |step: &&Step| step.delivery.iter().any(|it| it.state == state);
        report.messages.iter().filter(has).count()
    };
    let stamp = |step: &Step| json!({"message": step.message, "time": step.time});
    json!({
        "protocol": report.protocol,
        "role": report.role,
        "system": report.system,
        "keys": report.keys,
        "complete": report.complete,
        "abandoned": report.abandoned,
        "set_aside": report.set_aside,
        "waiting_on": {"count": report.waiting_on.len(), "first": few(&report.waiting_on)},
        "moves": moves.collect::<Json>(),
        "lines": report.messages.len(),
        "first": report.messages.first().map(stamp),
        "last": report.messages.last().map(stamp),
        "undelivered": count(DeliveryState::Undelivered),
        "refused": count(DeliveryState::Refused),
    })
}

fn detail(report: &Report, lines: &Lines, limit: usize) -> Json {
    let numbered = || report.messages.iter().zip(1_usize..);
    let line = |(step, number): (&Step, usize)| {
        let mut line = json!(step);
        line["line"] = number.into();
        line
    };
    let find = lines.find.trim().to_lowercase();
    let matching = numbered().filter(|(step, _)| {
        !(lines.unaccepted && step.delivery.is_empty())
            && (find.is_empty() || step.text.to_lowercase().contains(&find))
    });
    let matching: Vec<_> = matching.collect();
    let mut unaccepted: Vec<_> = numbered().filter(|it| !it.0.delivery.is_empty()).collect();
    // Those that have a reason are parked, and will not move by themselves.
    unaccepted.sort_by_key(|(step, _)| step.delivery.iter().all(|it| it.reason.is_none()));
    let mut forms = BTreeMap::<_, usize>::new();
    for form in &report.enabled {
        *forms.entry(&form.message).or_default() += 1;
    }
    let mut answer = summary(report);
    answer["matching"] = matching.len().into();
    answer["messages"] = (matching.into_iter().skip(lines.skip).take(limit).map(line)).collect();
    let first: Json = few(&unaccepted).iter().copied().map(line).collect();
    answer["unaccepted"] = json!({"count": unaccepted.len(), "first": first});
    answer["waits_for"] = json!({"count": report.waits_for.len(), "first": few(&report.waits_for)});
    answer["forms"] = json!(forms);
    let mut owed: Vec<_> = report.commitments.iter().collect();
    // The overdue come first, and then those that are due soonest.
    owed.sort_by_key(|it| {
        (
            it.state != CommitmentState::Violated,
            it.due.is_none(),
            it.due,
        )
    });
    answer["commitments"] = json!({"count": owed.len(), "first": few(&owed)});
    answer
}

fn few<T>(all: &[T]) -> &[T] {
    all.get(..FEW).unwrap_or(all)
}
