//! Two processes that are killed on the way, and what the SDK's exporter prints in them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::process::Stdio;

use enact_tests::haulage::LOADS;
use enact_tests::peer::{PATIENCE, RawPeer};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

struct Service {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Service {
    fn start(folder: &Path, name: &str, how: &str) -> Self {
        let mut child = Command::new(env!("CARGO_BIN_EXE_trader"))
            .arg(folder.join(name).with_extension("toml"))
            .arg(how)
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, lines }
    }

    /// Kills it once it has committed this message for each load.
    async fn kill_after(mut self, message: &str, printed: &mut String) {
        let mut loads = 0;
        while loads < LOADS.len() {
            let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await;
            let line = line.expect(message).unwrap().expect(message);
            loads += usize::from(line.strip_prefix("committed ") == Some(message));
            writeln!(printed, "{line}").unwrap();
        }
        self.child.kill().await.unwrap();
    }
}

/// The fields and attributes of one span, as they are printed. Those of its link begin `link`.
type Span = BTreeMap<String, String>;

fn spans(printed: &str) -> Vec<Span> {
    let read = |text: &str| {
        let (own, link) = text.split_once("Links:").unwrap_or((text, ""));
        let lines = own.lines().map(|it| ("", it));
        let fields = lines.chain(link.lines().map(|it| ("link ", it)));
        let fields = fields.filter_map(|(prefix, line)| {
            let (name, value) = line.split_once(':')?;
            let name = name.trim_matches(['\t', ' ', '-', '>']);
            Some((format!("{prefix}{name}"), value.trim().to_owned()))
        });
        fields.collect()
    };
    printed.split("Span #").skip(1).map(read).collect()
}

#[tokio::test]
async fn a_load_is_one_trace_across_services_restarts_a_deadline_and_a_caller() {
    let folder = tempfile::tempdir().unwrap();
    let addresses = [RawPeer::bind().await, RawPeer::bind().await].map(|it| it.address());
    for name in ["shipper", "acme"] {
        let [shipper, acme] = &addresses;
        let config = format!(
            "name = '{name}'\nstore = '{name}.db'\n[agents]\nshipper = '{shipper}'\nacme = '{acme}'\n\
             [systems.main]\nprotocol = 'Tender'\nroles = {{ Shipper = 'shipper', Carrier = ['acme'] }}"
        );
        std::fs::write(folder.path().join(name).with_extension("toml"), config).unwrap();
    }
    let start = |name, how| Service::start(folder.path(), name, how);
    let printed = &mut String::new();

    // The invitations, and then the deadlines, are left in the store.
    let shipper = start("shipper", "stalls");
    shipper.kill_after("Invite", printed).await;
    let (shipper, acme) = (start("shipper", "stalls"), start("acme", "stalls"));
    shipper.kill_after("Bid", printed).await;
    let shipper = start("shipper", "finishes");
    acme.kill_after("Award", printed).await;
    let acme = start("acme", "finishes");
    shipper.kill_after("Delivered", printed).await;
    acme.kill_after("Delivered", printed).await;

    let spans = spans(printed);
    let (requests, spans): (Vec<_>, Vec<_>) = spans.iter().partition(|it| it["Name"] == "request");
    let traces: BTreeSet<_> = spans.iter().map(|it| &it["TraceId"]).collect();
    assert_eq!(traces.len(), LOADS.len(), "{printed}");
    for load in LOADS {
        let is_of_load = |it: &&Span| it["enact.key.load"].contains(load);
        let spans: Vec<_> = spans.iter().copied().filter(is_of_load).collect();
        assert!(spans.iter().all(|it| it["TraceId"] == spans[0]["TraceId"]));
        let parent = |span: &Span| {
            let parent = spans.iter().find(|it| it["SpanId"] == span["ParentSpanId"]);
            parent.map_or_else(|| span["ParentSpanId"].clone(), |it| it["Name"].clone())
        };
        let tree = spans
            .iter()
            .map(|it| format!("{} < {}", it["Name"], parent(it)));
        let expected = [
            "send Open < None (root span)",
            "send Round < send Open",
            "handle Invite < send Round",
            "send Invite < handle Invite",
            // After a restart, what follows hangs from the agent's first span in the trace.
            "receive Invite < send Open",
            "handle Invite < send Open",
            "send Bid < handle Invite",
            "receive Bid < send Bid",
            "decide after Bid < send Open",
            "send Award < decide after Bid",
            "receive Award < send Award",
            "send Delivered < send Open",
            "receive Delivered < send Delivered",
        ];
        let expected = BTreeSet::from(expected.map(String::from));
        assert_eq!(tree.collect::<BTreeSet<_>>(), expected);

        let named = |name| spans.iter().find(|it| it["Name"] == name).unwrap();
        let (sent, received) = (named("send Bid"), named("receive Bid"));
        assert_eq!([&sent["Kind"], &received["Kind"]], ["Producer", "Consumer"]);
        assert_eq!(received["enact.key.round"], "I64(1)");
        assert!(received["enact.key.carrier"].contains("\"acme\""));
        assert!(!received.contains_key("enact.key.price"));
        let caller = &named("send Delivered")["link SpanId"];
        assert_eq!(*caller, requests[0]["SpanId"]);
    }
}
