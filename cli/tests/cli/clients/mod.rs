//! The code that the command writes for Python and TypeScript, as those languages' own tools see it.
//!
//! They need the Python that `.ci/python` prints in `ENACT_PYTHON`, and `.ci/node` to have run.

mod carriers;
mod programs;
mod types;

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{Finished, root, signal, socket, write};

const LANGUAGES: [&str; 2] = ["python", "typescript"];

fn awkward() -> String {
    root("cli/tests/cli/clients/awkward.bspl")
}

/// A folder outside the checkout, in which programs find both libraries and the command.
struct Project(TempDir);

impl Project {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn new() -> Self {
        let project = Self::empty();
        project.write("package.json", r#"{"type": "module"}"#);
        project.link_node_modules();
        project
    }

    /// Does what `npm install` would, in no time.
    fn link_node_modules(&self) {
        std::fs::create_dir(self.path("node_modules")).unwrap();
        for (name, target) in [("enact", ""), ("@types", "node_modules/@types")] {
            let target = Path::new(&root("clients/typescript")).join(target);
            std::os::unix::fs::symlink(target, self.path("node_modules").join(name)).unwrap();
        }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> String {
        write(&self.path(path), contents)
    }

    /// `line` is words with spaces between them, and the first is a program.
    fn command(&self, line: &str) -> Command {
        command_in(self.0.path(), line)
    }

    fn run(&self, line: &str) -> Finished {
        self.command(line).output().unwrap().into()
    }
}

fn command_in(folder: &Path, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(match words.next().unwrap() {
        "enact" => env!("CARGO_BIN_EXE_enact").to_owned(),
        "python" => std::env::var("ENACT_PYTHON").unwrap(),
        tool @ ("tsc" | "biome") => root(&format!("clients/typescript/node_modules/.bin/{tool}")),
        other => other.to_owned(),
    });
    command
        .args(words)
        .current_dir(folder)
        .env("ENACT_COMMAND", env!("CARGO_BIN_EXE_enact"))
        .env("PYTHONPATH", root("clients/python/src"))
        .env("MYPYPATH", root("clients/python/src"))
        .env(
            "MYPY_CACHE_DIR",
            concat!(env!("CARGO_TARGET_TMPDIR"), "/mypy"),
        );
    command
}

fn free_udp_port() -> u16 {
    socket().local_addr().unwrap().port()
}

/// A program in a process group of its own, all of which ends with the test.
struct Running {
    child: Child,
    lines: mpsc::Receiver<String>,
}

impl Running {
    fn new(mut command: Command) -> Self {
        let command = command.stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = command.process_group(0).spawn().unwrap();
        let (output, (sender, lines)) = (
            BufReader::new(child.stdout.take().unwrap()),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    fn line(&mut self) -> String {
        let line = self.lines.recv_timeout(Duration::from_mins(2)).unwrap();
        println!("{line}");
        line
    }

    fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    fn stop(&mut self, signal_name: &str) -> ExitStatus {
        signal(&self.child, signal_name);
        self.child.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.is_running() {
            let kill = format!("kill -KILL -- -{}", self.child.id());
            let _ = Command::new("bash").args(["-c", &kill]).status();
            let _ = self.child.wait();
        }
    }
}
