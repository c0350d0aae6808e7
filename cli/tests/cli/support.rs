//! Runs the command, and finds files.

use std::io::{BufRead, Read, Write};
use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

pub(crate) struct Finished {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn success(self) -> Self {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn assert_fault(&self, says: &str) {
        // Reports are wrapped to the width of a terminal.
        let words: Vec<&str> = self
            .stderr
            .split_whitespace()
            .filter(|word| *word != "│")
            .collect();
        assert!(
            self.status == 1 && words.join(" ").contains(says),
            "{}: {}",
            self.status,
            self.stderr
        );
    }

    pub(crate) fn json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout
            .lines()
            .map(|line| line.parse().unwrap())
            .collect()
    }
}

pub(crate) fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_enact"));
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

pub(crate) fn enact(arguments: &[&str]) -> Finished {
    enact_with_input(arguments, b"")
}

pub(crate) fn enact_with_input(arguments: &[&str], input: &[u8]) -> Finished {
    let mut child = command(arguments).spawn().unwrap();
    // A command that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap().into()
}

/// A path from the repository's root.
pub(crate) fn root(path: &str) -> String {
    text(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .parent()
            .unwrap()
            .join(path),
    )
}

pub(crate) fn purchase() -> String {
    root("examples/protocols/purchase.bspl")
}

pub(crate) fn text(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

/// The files of a folder whose names end so, in order.
pub(crate) fn files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .filter(|path| text(path).ends_with(ending))
        .collect();
    files.sort();
    assert!(!files.is_empty());
    files
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> String {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
    text(path)
}

/// Reads up to the end of some text, which need not end a line.
pub(crate) fn read_until(output: &mut impl BufRead, text: &str) -> String {
    let (mut seen, mut bytes) = (Vec::new(), output.bytes());
    while !seen.ends_with(text.as_bytes()) {
        let missing = || panic!("no {text:?} in {}", String::from_utf8_lossy(&seen));
        let byte = bytes.next().unwrap_or_else(missing);
        seen.push(byte.unwrap());
    }
    String::from_utf8_lossy(&seen).into_owned()
}

/// A peer on loopback, which gives up on a packet that never comes.
pub(crate) fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .set_read_timeout(Some(Duration::from_mins(1)))
        .unwrap();
    socket
}

/// Repeats a call on a socket that has a timeout, which the end of any test's child can interrupt.
#[track_caller]
pub(crate) fn uninterrupted<T>(mut call: impl FnMut() -> std::io::Result<T>) -> T {
    loop {
        match call() {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            outcome => return outcome.unwrap(),
        }
    }
}

/// Sends a signal, such as `TERM`, to a process that the test started.
#[cfg(unix)]
pub(crate) fn signal(child: &std::process::Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    let status = Command::new("sh").args(["-c", &kill]).status();
    assert!(status.unwrap().success());
}

/// What Sally would say to refuse the next message that her socket receives.
pub(crate) fn refusal_of_next(sally: &UdpSocket, comment: &str) -> String {
    let mut packet = [0; 2000];
    let size = uninterrupted(|| sally.recv(&mut packet));
    let text = String::from_utf8_lossy(&packet[..size]).into_owned();
    let label = text
        .split_once(":reply-with ")
        .unwrap()
        .1
        .split([' ', ')'])
        .next();
    format!(
        r#"(error :sender sally :in-reply-to {} :comment "{comment}")"#,
        label.unwrap()
    )
}
