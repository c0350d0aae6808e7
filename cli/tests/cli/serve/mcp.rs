//! `enact mcp`, and `/mcp` in `enact serve`.

use std::io::{BufReader, Write};
use std::net::UdpSocket;
use std::process::Command;

use enact::kqml::Reader;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Gateway, beside_a_socket, serve};
use crate::support::{
    command, enact, enact_with_input, purchase, read_until, root, signal, uninterrupted, write,
};

const PARENT: &str = "00-5b8efff798038103d269b633813fc60c-eee19b7ec3c1b174-01";

/// Runs one of the scripted models, which use the client of Python's `mcp` package.
fn model(name: &str) {
    let folder = TempDir::new().unwrap();
    let output = Command::new(std::env::var("ENACT_PYTHON").unwrap_or_else(|_| "python3".into()))
        .args(["-B", &root("cli/tests/mcp/models.py"), name])
        .env("ENACT_COMMAND", env!("CARGO_BIN_EXE_enact"))
        .current_dir(&folder)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
}

#[test]
#[ignore = "needs Python's mcp package"]
fn random_moves_break_nothing_and_a_purchase_outlives_a_kill_on_stdio() {
    model("buyer_on_stdio");
}

#[test]
#[ignore = "needs Python's mcp package"]
fn random_moves_break_nothing_and_a_purchase_outlives_a_kill_on_http() {
    model("buyer_on_http");
}

#[test]
#[ignore = "needs Python's mcp package"]
fn answers_stay_short_and_marked_with_many_enactments_and_huge_values() {
    model("crowd");
}

#[test]
#[ignore = "needs Python's mcp package"]
fn tools_have_names_of_their_own_with_comments_and_schemas_and_can_be_forbidden() {
    model("awkward_names");
}

#[test]
#[ignore = "needs Python's mcp package"]
fn each_party_has_its_own_tools_behind_the_gateways_checks() {
    model("two_parties");
}

/// A buyer's configuration file, and the socket of its seller.
fn bob(folder: &TempDir) -> (String, UdpSocket) {
    let (config, sally) = beside_a_socket("bob", "");
    (write(&folder.path().join("bob.toml"), config), sally)
}

fn requests(requests: &[(&str, Value)]) -> String {
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let all = [&[("initialize", hello)], requests].concat();
    let line = |(id, (method, params))| {
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string() + "\n"
    };
    all.into_iter().enumerate().map(line).collect()
}

#[test]
fn only_mcp_goes_to_standard_output_and_the_end_of_the_input_ends_it() {
    let folder = TempDir::new().unwrap();
    let (config, _sally) = bob(&folder);
    let arguments = ["mcp", &purchase(), "--config", &config, "--allow-send", ""];
    let input = requests(&[
        ("tools/list", json!({})),
        (
            "tools/call",
            json!({"name": "wait", "arguments": {"seconds": 300}}),
        ),
    ]);
    let answers = enact_with_input(&arguments, input.as_bytes());
    let answers = answers.success().json_lines();
    let tools = answers[1]["result"]["tools"].as_array().unwrap();
    assert!(
        tools
            .iter()
            .map(|it| &it["name"])
            .eq(["forms", "wait", "history"].iter())
    );
    let wait = &answers[2]["result"]["structuredContent"];
    assert_eq!(wait["reason"], "the call was cut short");
    assert_eq!(answers.len(), 3);
    assert!(enact(&arguments).success().json_lines().is_empty());
}

#[test]
fn a_message_that_the_agent_does_not_send_cannot_be_allowed() {
    let folder = TempDir::new().unwrap();
    let (config, _sally) = bob(&folder);
    for start in [&["mcp"][..], &["serve", "--listen", "127.0.0.1:0"]] {
        let rest = [
            &purchase(),
            "--config",
            &config,
            "--allow-send",
            "RFQ,Quote",
        ];
        enact(&[start, &rest].concat()).assert_fault("sends no message `Quote`");
    }
}

#[cfg(unix)]
#[test]
fn a_calls_trace_context_is_passed_on_and_a_signal_stops_it_while_its_input_is_open() {
    let folder = TempDir::new().unwrap();
    let (config, sally) = bob(&folder);
    let mut child = command(&["mcp", &purchase(), "--config", &config])
        .spawn()
        .unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let call =
        json!({"name": "send_rfq", "arguments": {"item": "fig"}, "_meta": {"traceparent": PARENT}});
    (input.write_all(requests(&[("tools/call", call)]).as_bytes())).unwrap();
    let mut output = BufReader::new(output);
    read_until(&mut output, r#""result":"accepted""#);

    let (mut packet, mut reader) = ([0; 1000], Reader::new());
    let size = uninterrupted(|| sally.recv(&mut packet));
    reader.push(&packet[..size]);
    let tell = reader.read().unwrap().unwrap();
    assert_eq!(tell.get("traceparent").unwrap().as_text().unwrap(), PARENT);
    signal(&child, "TERM");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_gateway_passes_on_the_trace_of_a_peer_after_a_kill_and_that_of_a_request() {
    let carried = |peer: &UdpSocket| loop {
        let mut packet = [0; 1000];
        let size = uninterrupted(|| peer.recv(&mut packet));
        let text = String::from_utf8_lossy(&packet[..size]);
        if text.contains("(tell") {
            break text.contains(&format!(":traceparent \"{PARENT}\" :tracestate \"a=1\""));
        }
    };
    let (config, bob) = beside_a_socket("sally", "store = 'sally.db'");
    let folder = TempDir::new().unwrap();
    let start = |config: &str| Gateway::start(&mut serve(&folder, &purchase(), &[config]));
    let sally = start(&config);
    let rfq = r#"(RFQ :ID "01930000-0000-7000-8000-000000000001" :item "fig")"#;
    let fields = format!(":traceparent \"{PARENT}\" :tracestate \"a=1\" :content {rfq}");
    sally.hear(
        &bob,
        &format!("(tell :sender bob :language bspl :system main {fields})"),
    );
    sally.client().wait_for(1, "received", "RFQ");
    drop(sally);
    let sally = start(&config);
    sally.client().send("Quote", &json!({"price": 4}));
    assert!(carried(&bob));

    let (config, sally) = beside_a_socket("bob", "");
    let bob = start(&config);
    let client = bob
        .client()
        .with("traceparent", PARENT)
        .with("tracestate", "a=1");
    client.send("RFQ", &json!({"item": "fig"}));
    assert!(carried(&sally));
}
