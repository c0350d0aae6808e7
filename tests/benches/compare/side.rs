//! The programs that are compared, and how each is started.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use enact::{Error, Json, Result};
use enact_tests::here;
use serde::{Deserialize, Serialize};

use crate::child::{self, Job};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Side {
    Ours,
    Sqlite,
    ByHand,
    Python,
    /// With `bspl`'s `BundlingEmitter`. A target is held against whichever Python did better.
    PythonBundling,
    /// Our Python library, with an `enact serve` beside each role.
    Clients,
}

impl Side {
    /// Those that play every workload.
    pub(crate) const RACING: [Self; 5] = [
        Self::Ours,
        Self::Sqlite,
        Self::ByHand,
        Self::Python,
        Self::PythonBundling,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ours => "ours",
            Self::Sqlite => "sqlite",
            Self::ByHand => "by-hand",
            Self::Python => "python",
            Self::PythonBundling => "python-bundling",
            Self::Clients => "clients",
        }
    }

    pub(crate) fn is_python(self) -> bool {
        matches!(self, Self::Python | Self::PythonBundling)
    }

    /// The command that does a job, which `ENACT_WRAP` may know by the name `role`.
    pub(crate) fn command(self, role: &str, job: &Job) -> Result<Command> {
        let mut words: Vec<PathBuf> = if self == Self::Clients {
            vec![python()?, here("python/compare/clients.py")]
        } else if self.is_python() {
            vec![python()?, here("python/compare/child.py")]
        } else {
            vec![std::env::current_exe()?, child::FLAG.into()]
        };
        if matches!(self, Self::Ours | Self::Sqlite | Self::Clients)
            && let Some(wrapping) = wrapping()
            && let Some((wrapped, wrapper)) = wrapping.split_once(':')
            && wrapped.eq_ignore_ascii_case(role)
        {
            words.splice(..0, wrapper.split_whitespace().map(PathBuf::from));
        }
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).arg(serde_json::to_string(job)?);
        if self == Self::Clients {
            command.env("ENACT_COMMAND", enact_command()?);
            command.env("PYTHONPATH", here("../clients/python/src"));
        }
        Ok(command)
    }
}

/// A role and the profiler to run it under, as in `Seller: perf record -g`.
pub(crate) fn wrapping() -> Option<String> {
    std::env::var("ENACT_WRAP").ok()
}

/// The one that `ENACT_COMMAND` names, or else an optimised build.
fn enact_command() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("ENACT_COMMAND") {
        return Ok(path.into());
    }
    let output = Command::new(env!("CARGO"))
        .current_dir(here(".."))
        .args(["build", "--release", "--bin", "enact"])
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()?;
    let mut lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>();
    let built = lines.find_map(|it| Some(it.ok()?["executable"].as_str()?.into()));
    built.ok_or_else(|| Error::new("`enact` did not build; set ENACT_COMMAND to an optimised one"))
}

fn python() -> Result<PathBuf> {
    static INSTALLED: OnceLock<PathBuf> = OnceLock::new();
    if let Some(path) = std::env::var_os("ENACT_PYTHON") {
        return Ok(path.into());
    }
    if let Some(path) = INSTALLED.get() {
        return Ok(path.clone());
    }
    let output = Command::new(here("../.ci/python"))
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err(Error::new(
            "`.ci/python` failed; set ENACT_PYTHON to a Python 3.12 that has bspl 1.1.0, pykqml 1.3 and uvloop",
        ));
    }
    let path = String::from_utf8(output.stdout)?;
    Ok(INSTALLED.get_or_init(|| path.trim_end().into()).clone())
}
