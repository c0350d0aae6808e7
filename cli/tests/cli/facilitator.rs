//! `enact facilitator`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use crate::support::{enact, enact_with_input, purchase, write};

/// A facilitator on a free port, which is killed when this is dropped.
pub(crate) struct Running {
    child: Child,
    /// `host:port`
    pub(crate) socket: String,
}

fn command(listen: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_enact"));
    command.args(["facilitator", "--listen", listen]);
    command
}

impl Running {
    pub(crate) fn start() -> Self {
        Self::with(&[])
    }

    pub(crate) fn with(flags: &[&str]) -> Self {
        let child = command("127.0.0.1:0")
            .args(flags)
            .stdout(Stdio::piped())
            .spawn();
        let mut child = child.expect("the binary runs");
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        let line = stdout
            .lines()
            .map_while(Result::ok)
            .next()
            .unwrap_or_default();
        let socket = line
            .strip_prefix("listening on tcp://")
            .expect("it says where")
            .to_owned();
        Self { child, socket }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn it_routes_at_the_address_that_it_prints() {
    let facilitator = Running::start();
    let mut stream = TcpStream::connect(&facilitator.socket).unwrap();
    stream
        .write_all(b"(register :name ann)(tell :receiver ANN)")
        .unwrap();
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    assert_eq!(line, "(tell :receiver ANN :sender ann)");
}

#[test]
fn a_player_reaches_its_peers_through_it() {
    let (facilitator, folder) = (Running::start(), tempfile::tempdir().unwrap());
    let mut sally = TcpStream::connect(&facilitator.socket).unwrap();
    sally
        .write_all(b"(register :name sally :reply-with r)")
        .unwrap();
    let mut heard = BufReader::new(sally).lines().map(Result::unwrap);
    assert!(heard.next().unwrap().starts_with("(reply"));

    let config = format!(
        "name = 'bob'\nfacilitator = 'tcp://{}'\n[systems.main]\nprotocol = 'Purchase'\n\
         roles = {{ Buyer = 'bob', Seller = 'sally' }}",
        facilitator.socket
    );
    let config = write(&folder.path().join("bob.toml"), config);
    let bindings = r#"{"ID": "01930000-0000-7000-8000-000000000001", "item": "fig"}"#;
    let emit = format!(r#"{{"emit": [{{"message": "RFQ", "bindings": {bindings}}}]}}"#);
    enact_with_input(&["play", &purchase(), "--config", &config], emit.as_bytes()).success();
    let tell = heard.next().unwrap();
    assert!(
        tell.starts_with("(tell :sender bob") && tell.contains("(RFQ :ID"),
        "{tell}"
    );
}

#[test]
fn a_bad_address_is_explained() {
    let taken = Running::start();
    for (listen, status, complaint) in [
        (&*taken.socket, 1, "cannot listen on"),
        ("udp://127.0.0.1:0", 1, "names belong to connections"),
        // No machine has this address, so nothing could listen even if it were allowed.
        ("192.0.2.1:0", 1, "`--insecure`"),
        ("127.0.0.1", 2, "put a port after the host"),
    ] {
        let output = command(listen).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        assert!(stderr.contains(complaint), "{stderr}");
    }
}

#[test]
fn a_part_of_the_files_for_tls_is_a_mistake_of_usage() {
    let mut command = command("127.0.0.1:0");
    let output = command.args(["--authority", "a.pem"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("--certificate"));
}

#[test]
#[cfg(unix)]
fn it_ends_cleanly_when_terminated() {
    let mut facilitator = Running::start();
    crate::support::signal(&facilitator.child, "TERM");
    assert!(facilitator.child.wait().unwrap().success());
}

#[test]
fn branches_join_by_name_and_parent() {
    let root = Running::with(&["--name", "root"]);
    let [east, west] =
        ["east", "west"].map(|name| Running::with(&["--name", name, "--parent", &root.socket]));
    let mut ann = TcpStream::connect(&east.socket).unwrap();
    ann.write_all(b"(register :name ann :reply-with r)")
        .unwrap();
    let mut heard = BufReader::new(ann).lines().map(Result::unwrap);
    assert!(heard.next().unwrap().starts_with("(reply"));
    enact(&[
        "send",
        &west.socket,
        "(tell :receiver ann)",
        "(ping :receiver facilitator :reply-with p)",
        "--wait=60",
    ])
    .success();
    assert_eq!(
        heard.next().unwrap(),
        "(tell :receiver ann :sender guest-1.west)"
    );

    let below_east = [
        "facilitator",
        "--listen=127.0.0.1:0",
        "--parent",
        &east.socket,
    ];
    assert_eq!(enact(&below_east).status, 2);
    enact(&[&below_east[..], &["--name=root"]].concat()).assert_fault("the parents form a cycle");
}
