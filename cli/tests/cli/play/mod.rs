//! `enact play`, against a peer that is only a socket.

mod members;
mod piped;
mod terminal;

use std::io::{BufRead, BufReader, Write};
use std::net::UdpSocket;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{purchase, read_until, socket, uninterrupted, write};

const ID: &str = "01930000-0000-7000-8000-000000000001";

struct Game {
    child: Child,
    output: BufReader<ChildStdout>,
    sally: UdpSocket,
    _folder: TempDir,
}

fn config(sally: &UdpSocket, systems: &[&str]) -> String {
    let sally = format!(
        r#"{{ address = "udp://{}", codec = "json" }}"#,
        sally.local_addr().unwrap()
    );
    let systems = systems.iter().map(|name| format!("[systems.{name}]\nprotocol = \"Purchase\"\nroles = {{ Buyer = \"bob\", Seller = \"sally\" }}\n"));
    format!(
        "name = \"bob\"\n[agents]\nbob = \"udp://:0\"\nsally = {sally}\n{}",
        systems.collect::<Vec<_>>().concat()
    )
}

impl Game {
    /// Bob is played, and Sally is the socket.
    fn start(systems: &[&str], run: impl FnOnce(&[&str]) -> Command) -> Self {
        let sally = socket();
        Self::of(&purchase(), &config(&sally, systems), sally, run)
    }

    fn of(
        file: &str,
        config: &str,
        sally: UdpSocket,
        run: impl FnOnce(&[&str]) -> Command,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        let config = write(&folder.path().join("bob.toml"), config);
        let mut child = run(&["play", file, "--config", &config]).spawn().unwrap();
        Self {
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
            sally,
            _folder: folder,
        }
    }

    fn say(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn line(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.parse().unwrap()
    }

    fn expect(&mut self, text: &str) -> String {
        read_until(&mut self.output, text)
    }

    fn say_bytes(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// Receives an RFQ, and answers it with a quote and then a rescind in one datagram.
    fn quote_and_rescind(&self) -> Value {
        let mut packet = [0; 2000];
        let (size, bob) = uninterrupted(|| self.sally.recv_from(&mut packet));
        let rfq = serde_json::from_slice::<Value>(&packet[..size]).unwrap()[0].take();
        let (id, meta) = (&rfq["payload"]["ID"], &rfq["meta"]);
        let answers = json!([
            {"schema": "Purchase/Quote", "payload": {"ID": id, "item": rfq["payload"]["item"], "price": 4}, "meta": meta},
            {"schema": "Purchase/Rescind", "payload": {"ID": id, "price": 4, "rescinded": true}, "meta": meta},
        ]);
        self.sally
            .send_to(answers.to_string().as_bytes(), bob)
            .unwrap();
        rfq
    }

    fn finish(mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success());
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn enabled(line: &Value) -> Vec<&str> {
    line["enabled"]
        .as_array()
        .unwrap()
        .iter()
        .map(|form| form["message"].as_str().unwrap())
        .collect()
}

fn at_a_terminal(arguments: &[&str]) -> Command {
    let mut python =
        Command::new(std::env::var("ENACT_PYTHON").unwrap_or_else(|_| "python3".into()));
    python
        .args([
            "-c",
            "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]))",
            env!("CARGO_BIN_EXE_enact"),
        ])
        .args(arguments);
    python.stdin(Stdio::piped()).stdout(Stdio::piped());
    python
}
