//! A played buyer with a store, and a seller that speaks KQML from a socket.

use std::io::Write;
use std::net::{SocketAddr, UdpSocket};
use std::process::Child;

use serde_json::json;
use tempfile::TempDir;

use crate::support::{command, enact, purchase, socket, text, uninterrupted, write};

const ID: &str = "01930000-0000-7000-8000-000000000001";

/// Nobody reads what the buyer prints.
struct Talk {
    bob: Child,
    address: Option<SocketAddr>,
    sally: UdpSocket,
    folder: TempDir,
}

impl Talk {
    fn start() -> Self {
        let (folder, sally) = (TempDir::new().unwrap(), socket());
        let config = format!(
            r#"name = "bob"
store = "bob.db"
agents = {{ bob = "udp://:0", sally = "udp://{}" }}
systems.main = {{ protocol = "Purchase", roles = {{ Buyer = "bob", Seller = "sally" }} }}"#,
            sally.local_addr().unwrap()
        );
        let config = write(&folder.path().join("bob.toml"), config);
        let bob = command(&["play", &purchase(), "--config", &config]).spawn();
        Self {
            bob: bob.unwrap(),
            address: None,
            sally,
            folder,
        }
    }

    fn hear(&mut self, text: &str) {
        let mut packet = vec![0; 1 << 16];
        loop {
            let (size, from) = uninterrupted(|| self.sally.recv_from(&mut packet));
            self.address = Some(from);
            if String::from_utf8_lossy(&packet[..size]).contains(text) {
                return;
            }
        }
    }

    /// The buyer sends a set, which begins with a message of this name.
    fn emit(&mut self, message: &str, bindings: &[serde_json::Value]) {
        let set: Vec<_> = (bindings.iter())
            .map(|it| json!({"message": message, "bindings": it}))
            .collect();
        writeln!(self.bob.stdin.as_mut().unwrap(), "{}", json!({"emit": set})).unwrap();
        self.hear(&format!("({message} "));
    }

    /// The seller sends a message, and waits for its acknowledgement.
    fn tell(&mut self, label: &str, content: &str) {
        let message = format!(
            "(tell :sender sally :language bspl :system main :reply-with {label} :content ({content}))"
        );
        self.sally
            .send_to(message.as_bytes(), self.address.unwrap())
            .unwrap();
        self.hear(&format!(":in-reply-to {label}"));
    }

    fn ask() -> Self {
        let mut talk = Self::start();
        talk.emit("RFQ", &[json!({"ID": ID, "item": "fig"})]);
        talk
    }

    fn quote(&mut self) {
        self.tell("q", &format!(r#"Quote :ID "{ID}" :item "fig" :price 4"#));
    }

    fn rescind(&mut self) {
        self.tell(
            "r",
            &format!(r#"Rescind :ID "{ID}" :price 4 :rescinded true"#),
        );
    }

    /// The rows of the diagram after the `RFQ` and before the last note, without their values.
    fn rows(&self) -> Vec<String> {
        let store = text(&self.folder.path().join("bob.db"));
        let drawn = enact(&["diagram", &purchase(), "--store", &store])
            .success()
            .stdout;
        let rows = drawn
            .lines()
            .skip_while(|line| !line.contains("RFQ"))
            .skip(1);
        let rows = rows.take_while(|line| !line.contains("r0,r1"));
        rows.map(|line| line.trim().split("<br>").take(1).collect())
            .collect()
    }
}

impl Drop for Talk {
    fn drop(&mut self) {
        let _ = self.bob.kill();
        let _ = self.bob.wait();
    }
}

#[test]
fn play_acknowledges_while_nobody_reads_its_output() {
    let mut talk = Talk::start();
    let (item, id) = ("x".repeat(1_000), |n| format!("{}{n:02}", &ID[..34]));
    let asked: Vec<_> = (0..40)
        .map(|n| json!({"ID": id(n), "item": item}))
        .collect();
    talk.emit("RFQ", &asked);
    // Each line has every form so far, so they come to far more than a pipe holds.
    for n in 0..40 {
        let quote = format!(r#"Quote :ID "{}" :item "{item}" :price 4"#, id(n));
        talk.tell(&format!("q{n}"), &quote);
    }
}

#[test]
fn a_diagram_shows_that_a_stored_message_crossed_another() {
    let mut talk = Talk::ask();
    talk.quote();
    talk.emit(
        "Buy",
        &[json!({"ID": ID, "item": "fig", "price": 4, "done": true})],
    );
    talk.rescind();
    let crossed = [
        "r1->>r0: Quote",
        "r0--)r1: Buy (arrives below)",
        "r1->>r0: Rescind",
        "Note over r1: Buy arrives",
    ];
    assert_eq!(talk.rows(), crossed);
}

#[test]
fn a_diagram_shows_that_a_stored_message_was_overtaken() {
    let mut talk = Talk::ask();
    talk.rescind();
    talk.quote();
    let overtaken = [
        "r1--)r0: Quote (arrives below)",
        "r1->>r0: Rescind",
        "Note over r0: Quote arrives",
    ];
    assert_eq!(talk.rows(), overtaken);
}
