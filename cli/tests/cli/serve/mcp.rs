//! `enact mcp`, and `/mcp` in `enact serve`.

use std::io::{BufReader, Write};
use std::process::{Command, Stdio};

use enact::kqml::Reader;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    command, enact, enact_with_input, purchase, read_until, root, signal, socket, write,
};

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

fn bob(folder: &TempDir, sally: &str) -> String {
    let config = format!(
        "name = 'bob'\n[agents]\nbob = 'udp://127.0.0.1:0'\nsally = 'udp://{sally}'\n\
         [systems.main]\nprotocol = 'Purchase'\nroles = {{ Buyer = 'bob', Seller = 'sally' }}"
    );
    write(&folder.path().join("bob.toml"), config)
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
    let (folder, sally) = (TempDir::new().unwrap(), socket());
    let config = bob(&folder, &sally.local_addr().unwrap().to_string());
    let arguments = ["mcp", &purchase(), "--config", &config, "--allow-send", ""];
    let input = requests(&[("tools/list", json!({}))]);
    let answers = enact_with_input(&arguments, input.as_bytes());
    let answers = answers.success().json_lines();
    let tools = answers[1]["result"]["tools"].as_array().unwrap();
    assert!(
        tools
            .iter()
            .map(|it| &it["name"])
            .eq(["forms", "wait", "history"].iter())
    );
    assert_eq!(answers.len(), 2);
    assert!(enact(&arguments).success().json_lines().is_empty());
}

#[test]
fn a_message_that_the_agent_does_not_send_cannot_be_allowed() {
    let (folder, sally) = (TempDir::new().unwrap(), socket());
    let config = bob(&folder, &sally.local_addr().unwrap().to_string());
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
    let (folder, sally) = (TempDir::new().unwrap(), socket());
    let config = bob(&folder, &sally.local_addr().unwrap().to_string());
    let mut child = command(&["mcp", &purchase(), "--config", &config]);
    let mut child = (child.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let parent = "00-5b8efff798038103d269b633813fc60c-eee19b7ec3c1b174-01";
    let call =
        json!({"name": "send_rfq", "arguments": {"item": "fig"}, "_meta": {"traceparent": parent}});
    (input.write_all(requests(&[("tools/call", call)]).as_bytes())).unwrap();
    let mut output = BufReader::new(output);
    read_until(&mut output, r#""result":"accepted""#);

    let (mut packet, mut reader) = ([0; 1000], Reader::new());
    let size = sally.recv(&mut packet).unwrap();
    reader.push(&packet[..size]);
    let tell = reader.read().unwrap().unwrap();
    assert_eq!(tell.get("traceparent").unwrap().as_text().unwrap(), parent);
    signal(&child, "TERM");
    assert!(child.wait().unwrap().success());
}
