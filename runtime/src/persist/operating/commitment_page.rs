//! Commitments, a page at a time. One enactment may have thousands, so a page can end within it.

use std::fmt;
use std::ops::ControlFlow::Continue;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::filter::Filter;
use super::listing::Listing;
use super::report::CommitmentReport;
use crate::{Error, Result};

/// Some commitments, in the order in which their enactments began.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommitmentPage {
    /// Those that match.
    pub commitments: Vec<CommitmentReport>,
    /// If the page is full, the cursor for the next one, which may be empty.
    pub next: Option<Cursor>,
}

/// A place among an agent's commitments. The default is the start, and its text can be parsed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    /// The position of an enactment's first message, and how many of its commitments lie before.
    first: u64,
    passed: usize,
}

impl CommitmentPage {
    pub(super) async fn fill(
        mut listing: Listing<'_>,
        filter: &Filter,
        after: Cursor,
        limit: usize,
    ) -> Result<Self> {
        let mut commitments = Vec::new();
        while let Some(found) = listing.next(|| Continue(())).await? {
            for (commitment, passed) in found.report.commitments.into_iter().zip(1..) {
                let first = found.first;
                let cursor = Cursor { first, passed };
                if cursor > after && filter.admits_commitment(&commitment) {
                    commitments.push(commitment);
                    if commitments.len() >= limit {
                        let next = Some(cursor);
                        return Ok(Self { commitments, next });
                    }
                }
            }
        }
        let next = None;
        Ok(Self { commitments, next })
    }
}

impl Cursor {
    /// What is left lies in the enactments that began after this position.
    pub(super) fn start(self) -> u64 {
        self.first.saturating_sub(1)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.passed)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Other lists begin at 0 too.
        let parts = text.split_once('-').or((text == "0").then_some(("0", "0")));
        let numbers = parts.and_then(|it| it.0.parse().ok().zip(it.1.parse().ok()));
        let (first, passed) = numbers.ok_or("it is not the `next` of a page of commitments")?;
        Ok(Self { first, passed })
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
