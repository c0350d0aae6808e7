//! Runs `enact serve`, and makes requests of it.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpStream, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{command, socket, write};

/// A gateway on a free port of loopback, which is killed when this is dropped.
pub(crate) struct Gateway {
    pub(crate) child: Child,
    pub(crate) url: String,
    /// What it printed when it was ready.
    pub(crate) started: Value,
}

/// One party's requests.
#[derive(Clone)]
pub(crate) struct Client {
    socket: String,
    headers: Vec<(String, String)>,
}

/// The command for a gateway with these configurations, which are written to the folder.
pub(crate) fn serve(folder: &TempDir, file: &str, configs: &[&str]) -> Command {
    let mut command = command(&["serve", file]);
    for config in configs {
        let path = folder
            .path()
            .join(format!("{}.toml", enact::fresh::<i64>()));
        command.args(["--config", &write(&path, config)]);
    }
    command.env_remove("ENACT_TOKEN");
    command
}

/// A purchase in which the gateway's agent has one role, and the other is a socket that need not answer.
pub(crate) fn beside_a_socket(name: &str, settings: &str) -> (String, UdpSocket) {
    let (peer, other) = (socket(), if name == "bob" { "sally" } else { "bob" });
    let config = format!(
        "name = '{name}'\n{settings}\n\
         agents = {{ {name} = 'udp://127.0.0.1:0', {other} = 'udp://{}' }}\n{PURCHASE}",
        peer.local_addr().unwrap()
    );
    (config, peer)
}

pub(crate) const PURCHASE: &str =
    "systems.main = { protocol = 'Purchase', roles = { Buyer = 'bob', Seller = 'sally' } }";

impl Gateway {
    pub(crate) fn start(command: &mut Command) -> Self {
        let command = command.args(["--listen", "127.0.0.1:0"]);
        let mut child = command.stderr(Stdio::inherit()).spawn().unwrap();
        let mut line = String::new();
        (BufReader::new(child.stdout.take().unwrap()).read_line(&mut line)).unwrap();
        let started: Value = line.parse().expect("it starts");
        Self {
            child,
            url: started["url"].as_str().unwrap().to_owned(),
            started,
        }
    }

    pub(crate) fn client(&self) -> Client {
        let socket = self.url.trim_start_matches("http://").to_owned();
        Client {
            headers: vec![("Host".to_owned(), socket.clone())],
            socket,
        }
    }

    /// Has a socket speak KQML to the first agent, which is on UDP.
    pub(crate) fn hear(&self, from: &UdpSocket, text: &str) {
        let address = self.started["agents"][0]["address"].as_str().unwrap();
        (from.send_to(text.as_bytes(), address.trim_start_matches("udp://"))).unwrap();
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Client {
    pub(crate) fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|it| it.0 != name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    /// The status and the body, which must be JSON.
    pub(crate) fn request(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        let mut stream = TcpStream::connect(&self.socket).unwrap();
        (stream.set_read_timeout(Some(Duration::from_mins(2)))).unwrap();
        let headers = self
            .headers
            .iter()
            .map(|it| format!("{}: {}\r\n", it.0, it.1));
        let (headers, length) = (headers.collect::<Vec<_>>().concat(), body.len());
        let request = format!(
            "{method} {path} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let response = std::io::read_to_string(stream).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").expect("it answers");
        (head[9..12].parse().unwrap(), body.parse().expect(body))
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        let (status, answer) = self.request("GET", path, "");
        assert_eq!(status, 200, "{answer}");
        answer
    }

    pub(crate) fn post(&self, path: &str, body: &Value) -> (u16, Value) {
        self.request("POST", path, &body.to_string())
    }

    pub(crate) fn try_send(&self, message: &str, bindings: &Value) -> (u16, Value) {
        let messages = json!({"messages": [{"message": message, "bindings": bindings}]});
        self.post("/v1/send", &messages)
    }

    /// Returns all of the message's bindings.
    #[track_caller]
    pub(crate) fn send(&self, message: &str, bindings: &Value) -> Value {
        let (status, mut answer) = self.try_send(message, bindings);
        assert_eq!(
            (status, &answer["result"]),
            (200, &json!("accepted")),
            "{answer}"
        );
        answer["messages"][0]["bindings"].take()
    }

    /// Waits until so many events are of this kind and message, and returns the last.
    pub(crate) fn wait_for(&self, count: usize, kind: &str, message: &str) -> Value {
        let (mut after, mut found) = (json!(0), Vec::new());
        while found.len() < count {
            let answer = self.get(&format!("/v1/events?after={after}&wait=60"));
            let events = answer["events"].as_array().unwrap();
            after = events.last().expect("it comes")["cursor"].clone();
            let is_wanted = |it: &&Value| it["kind"] == kind && it["message"] == message;
            found.extend(events.iter().filter(is_wanted).cloned());
        }
        found.swap_remove(count - 1)
    }
}

/// One field of each item in a list.
pub(crate) fn each(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|it| it.pointer(pointer).cloned()).collect()
}

#[track_caller]
pub(crate) fn assert_refused((status, answer): (u16, Value), expected: u16, says: &str) {
    let reason = answer["reason"].as_str().unwrap_or_default();
    assert!(
        status == expected && answer["result"] == "rejected" && reason.contains(says),
        "{status} {answer}"
    );
}
