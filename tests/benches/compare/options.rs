//! The command line.

use std::time::Instant;

use enact::{Error, Result};

use crate::side::Side;

pub(crate) const USAGE: &str = "usage: compare [--json] [--quick] [--side=SIDE]... [PART]...
  PART  some of throughput/WORKLOAD/IN-FLIGHT, clients, threads/MICROSECONDS, latency/WORKLOAD,
        memory, adapter/ROLE, kqml, scale/enactments, scale/items or build
  SIDE  ours, sqlite, by-hand, python, python-bundling or clients";

pub(crate) struct Options {
    pub(crate) json: bool,
    quick: bool,
    sides: Vec<Side>,
    filters: Vec<String>,
    began: Instant,
}

impl Options {
    pub(crate) fn parse(arguments: &[String]) -> Result<Self> {
        let mut options = Self {
            json: false,
            quick: false,
            sides: Vec::new(),
            filters: Vec::new(),
            began: Instant::now(),
        };
        for argument in arguments {
            match argument.as_str() {
                "--bench" => {}
                "--json" => options.json = true,
                "--quick" => options.quick = true,
                flag if flag.starts_with('-') => {
                    let name = flag.strip_prefix("--side=");
                    let side = (Side::RACING.into_iter().chain([Side::Clients]))
                        .find(|side| Some(side.name()) == name);
                    let unknown = || Error::new(format!("unknown option `{flag}`\n{USAGE}"));
                    options.sides.push(side.ok_or_else(unknown)?);
                }
                filter => options.filters.push(filter.to_lowercase()),
            }
        }
        Ok(options)
    }

    /// Whether to run a part. If so, it says that the part begins.
    pub(crate) fn begins(&self, part: &str) -> bool {
        let part = part.to_lowercase();
        let is_wanted = if self.filters.is_empty() {
            // A cold build cannot be made smaller.
            !(self.quick && part == "build")
        } else {
            self.filters.iter().any(|filter| part.contains(filter))
        };
        if is_wanted {
            eprintln!("{:4} s  {part}", self.began.elapsed().as_secs());
        }
        is_wanted
    }

    /// Those of a part's sides that are wanted.
    pub(crate) fn sides(&self, of_part: &[Side]) -> Vec<Side> {
        let is_wanted = |side: &Side| self.sides.is_empty() || self.sides.contains(side);
        of_part.iter().copied().filter(is_wanted).collect()
    }

    pub(crate) fn size<T>(&self, full: T, quick: T) -> T {
        if self.quick { quick } else { full }
    }
}
