//! Enactments and commitments, a page at a time. One enactment may have thousands of commitments,
//! so a page can end within it.

use std::fmt;
use std::ops::ControlFlow::Continue;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::filter::Filter;
use super::listing::Listing;
use super::report::{CommitmentReport, Report};
use crate::{Error, Result};

/// Some enactments, in the order in which they began.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// Those that match.
    pub enactments: Vec<Report>,
    /// If the page is full, the cursor for the next one, which may be empty.
    pub next: Option<Cursor>,
}

/// Some commitments, in the order in which their enactments began.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommitmentPage {
    /// Those that match.
    pub commitments: Vec<CommitmentReport>,
    /// If the page is full, the cursor for the next one, which may be empty.
    pub next: Option<Cursor>,
}

/// Where a page of enactments or commitments begins. The default is the start.
///
/// To hand one to another program, display it, and parse that text when it comes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// The position of an enactment's first message, and how many of its commitments lie before,
    /// unless all of it does.
    first: u64,
    passed: Option<usize>,
}

impl Page {
    pub(super) async fn fill(mut listing: Listing<'_>, limit: usize) -> Result<Self> {
        let (mut enactments, mut next) = (Vec::new(), None);
        while let Some(found) = listing.next(|| Continue(())).await? {
            enactments.push(found.report);
            if enactments.len() >= limit {
                let (first, passed) = (found.first, None);
                next = Some(Cursor { first, passed });
                break;
            }
        }
        Ok(Self { enactments, next })
    }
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
                let (first, passed) = (found.first, Some(passed));
                if (first > after.first || passed > after.passed)
                    && filter.admits_commitment(&commitment)
                {
                    commitments.push(commitment);
                    if commitments.len() >= limit {
                        let next = Some(Cursor { first, passed });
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
        self.first.saturating_sub(self.passed.is_some().into())
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.passed {
            Some(passed) => write!(f, "{}-{passed}", self.first),
            None => write!(f, "{}", self.first),
        }
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = text.splitn(2, '-');
        let first = parts.next().and_then(|it| it.parse().ok());
        let passed = parts.next().map(str::parse).transpose().ok();
        let (first, passed) = first.zip(passed).ok_or("it is not the `next` of a page")?;
        Ok(Self { first, passed })
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.passed {
            Some(_) => serializer.collect_str(self),
            None => serializer.serialize_u64(self.first),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    #[test]
    fn a_cursor_is_read_from_its_text() -> Result<()> {
        assert_eq!("0".parse::<Cursor>()?, Cursor::default());
        for (text, json, start) in [("7", json!(7), 7), ("7-2", json!("7-2"), 6)] {
            let cursor: Cursor = text.parse()?;
            assert_eq!(cursor.to_string(), text);
            assert_eq!((json!(cursor), cursor.start()), (json, start));
        }
        for text in ["", "-", "7-", "-2", "7-2-1", "seven"] {
            assert!(text.parse::<Cursor>().is_err(), "{text}");
        }
        Ok(())
    }
}
