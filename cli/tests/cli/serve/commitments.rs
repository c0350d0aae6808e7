//! Commitments, as the gateway, MCP and `enact history` show them.

use std::net::UdpSocket;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::gateway::{Client, Gateway, assert_refused, each, serve};
use crate::support::{enact, root, socket, text};

const PAST: &str = "2001-01-01T00:00:00Z";
const FUTURE: &str = "2101-01-01T00:00:00Z";

/// Lena, whose first loan is overdue, whose second is due, and whose third has been repaid.
fn lender(folder: &TempDir, settings: &str) -> (Gateway, UdpSocket) {
    let bob = socket();
    let config = format!(
        "name = 'lena'\n{settings}\nagents = {{ lena = 'udp://127.0.0.1:0', bob = 'udp://{}' }}\n\
         systems.main = {{ protocol = 'Loan', roles = {{ Lender = 'lena', Borrower = 'bob' }} }}",
        bob.local_addr().unwrap()
    );
    let file = root("tests/protocols/loan.bspl");
    let gateway = Gateway::start(&mut serve(folder, &file, &[&config]));
    for (loan, by) in (1..).zip([PAST, FUTURE, FUTURE]) {
        (gateway.client()).send("Lend", &json!({"loan": loan, "by": by}));
    }
    let repay = "(tell :sender bob :language bspl :ontology Loan :system main :reply-with x \
        :content (Repay :loan 3 :repaid true))";
    gateway.hear(&bob, repay);
    gateway.client().wait_for(1, "received", "Repay");
    (gateway, bob)
}

#[test]
fn they_are_filtered_counted_and_paged_even_with_no_store_in_the_configuration() {
    let folder = TempDir::new().unwrap();
    let (gateway, _bob) = lender(&folder, "");
    let lena = gateway.client();
    let mut due = lena.get("/v1/commitments?loan=2")["commitments"][0].take();
    let enactment = &lena.get("/v1/enactments?state=detached")["enactments"][0];
    assert_eq!(enactment["commitments"], json!([due]));
    assert_eq!(due["since"].take(), enactment["messages"][0]["time"]);
    let expected = json!({
        "commitment": "Repayment", "keys": {"loan": 2}, "debtor": "bob", "creditor": "lena",
        "state": "detached", "due": FUTURE, "since": null, "awaits": "Repay[, by]",
        "protocol": "Loan", "role": "Lender", "system": "main", "enactment": {"loan": 2},
    });
    assert_eq!(due, expected);

    let totals = lena.get("/v1/waiting");
    assert_eq!([&totals["open"], &totals["overdue"]], [2, 1]);
    let first = lena.get("/v1/commitments?limit=1&count=true");
    assert_eq!(first["count"], 3);
    let rest = format!("after={}", first["next"].as_str().unwrap());
    for (query, loans) in [
        (&*rest, json!([2, 3])),
        ("state=violated&after=0", json!([1])),
        ("state=Discharged&commitment=Repayment", json!([3])),
        ("debtor=bob&incomplete", json!([1, 2])),
        ("party=lena&system=main", json!([1, 2, 3])),
        ("creditor=bob", json!([])),
    ] {
        let found = &lena.get(&format!("/v1/commitments?{query}"))["commitments"];
        assert_eq!(each(found, "/keys/loan"), loans, "{query}");
    }
    for (query, says) in [
        ("state=overdue", "violated"),
        ("commitment=Repaymnt", "`Repayment`"),
        ("dbtor=bob", "no filter"),
        ("after=7-", "`next`"),
        ("limit=1001", "`limit`"),
        ("count=some", "`count`"),
    ] {
        let path = format!("/v1/commitments?{query}");
        assert_refused(lena.request("GET", &path, ""), 422, says);
    }
}

#[test]
fn history_shows_them_from_the_store_of_an_agent_that_was_killed() {
    let folder = TempDir::new().unwrap();
    drop(lender(&folder, "store = 'lena.db'"));
    let store = text(&folder.path().join("lena.db"));
    let history = |options: &[&str]| enact(&[&["history", &store], options].concat());
    let line = |loan: u8, state: &str, due: Option<&str>| {
        json!({
            "commitment": "Repayment", "keys": {"loan": loan}, "debtor": "bob", "creditor": "lena",
            "state": state, "due": due,
        })
    };
    let all = history(&["--commitments", "--format", "json"]).success();
    let expected = [
        line(1, "violated", None),
        line(2, "detached", Some(FUTURE)),
        line(3, "discharged", None),
    ];
    assert_eq!(all.json_lines(), expected);

    let due = "; Repay[, by] is due by 2101-01-01T00:00:00.000Z\n";
    let listed = history(&["--commitments", "--waiting-on", "bob", "--key", "loan=2"]);
    let listed = listed.success().stdout;
    let start = r#"Repayment {"loan":2} in main: bob to lena, detached since 2"#;
    assert!(
        listed.starts_with(start) && listed.ends_with(due),
        "{listed}"
    );
    let whole = history(&["--state", "detached", "--party", "bob"])
        .success()
        .stdout;
    assert!(
        whole.starts_with(r#"Loan {"loan":2}"#) && whole.contains(due),
        "{whole}"
    );
    let none = history(&["--commitments", "--debtor", "lena"]).success();
    assert!(none.stdout.is_empty() && none.stderr.contains("No commitment matches"));
}

fn rpc(client: &Client, method: &str, params: &Value) -> Value {
    let client = client.with("Content-Type", "application/json");
    let client = client.with("Accept", "application/json, text/event-stream");
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    client.post("/mcp", &request).1["result"].take()
}

#[test]
fn a_model_is_told_their_terms_and_what_is_due_where_it_can_act() {
    let folder = TempDir::new().unwrap();
    let (gateway, _bob) = lender(&folder, "");
    let lena = gateway.client();
    let tools = rpc(&lena, "tools/list", &json!({}));
    let about = tools["tools"][2]["description"].as_str().unwrap();
    let terms = "the Borrower owes the Lender `Repayment`: create Lend; discharge Repay[, by]. What is lent";
    assert!(about.contains(terms), "{about}");

    let call = |name: &str, arguments: Value| {
        let params = json!({"name": name, "arguments": arguments});
        rpc(&lena, "tools/call", &params)["structuredContent"].take()
    };
    let forms = call("forms", json!({}));
    let states = each(&forms["forms"], "/commitments/0/state");
    assert_eq!(states, json!([null, "violated", "detached"]));
    let late = call("history", json!({"commitments": true, "state": "violated"}));
    assert_eq!(each(&late["commitments"], "/keys/loan"), json!([1]));
    let whole = call("history", json!({"keys": {"loan": 2}}));
    assert_eq!(whole["enactments"][0]["commitments"][0]["due"], FUTURE);

    let overdue_loan = |loan| json!({"message": "Lend", "bindings": {"loan": loan, "by": PAST}});
    let many = json!({"messages": (4..200).map(overdue_loan).collect::<Value>()});
    assert_eq!(lena.post("/v1/send", &many).0, 200);
    let first = call("history", json!({"commitments": true, "limit": 1000}));
    let length = first.to_string().len();
    assert!(length <= 10_000 && first["caution"].is_string() && first["count"] == 199);
    let second = call(
        "history",
        json!({"commitments": true, "after": first["next"]}),
    );
    let shown = first["commitments"].as_array().unwrap().len();
    assert_eq!(second["commitments"][0]["keys"]["loan"], shown + 1);
}
