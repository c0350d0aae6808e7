//! `enact history`, on a store whose agent is running and on one whose agent is not.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    command, enact, enact_with_input, purchase, root, socket, text, uninterrupted, write,
};

pub(crate) fn fixture(folder: &TempDir) -> String {
    write(
        &folder.path().join("sally.db"),
        std::fs::read(root("tests/fixtures/store-1.db")).unwrap(),
    )
}

#[test]
fn it_shows_enactments_and_what_the_incomplete_ones_wait_for() {
    let folder = TempDir::new().unwrap();
    let store = fixture(&folder);
    insta::assert_snapshot!(enact(&["history", &store]).success().stdout);

    let incomplete = enact(&[
        "history",
        &store,
        "--incomplete",
        "--key",
        "price=4",
        "--format",
        "json",
    ])
    .success()
    .json_lines();
    assert_eq!(incomplete.len(), 1);
    let id = "00000000-0000-0000-0000-000000000002";
    let from = ["Buy", "Reject"].map(|name| json!({"message": name, "sender": "Buyer"}));
    assert_eq!(incomplete[0]["keys"], json!({"ID": id}));
    assert_eq!(
        incomplete[0]["waits_for"],
        json!([{"parameter": "done", "keys": {"ID": id}, "from": from}])
    );
    assert_eq!(
        incomplete[0]["enabled"],
        json!([{"message": "Rescind", "bindings": {"ID": id, "price": 4}}])
    );
    assert_eq!(
        enact(&["history", &store, "--system", "late"])
            .success()
            .stdout,
        ""
    );
}

/// The last digit of the key of each enactment that some options choose.
fn chosen(store: &str, options: &[&str]) -> String {
    let lines = enact(&[&["history", store, "--format", "json"], options].concat());
    let digit = |it: &Value| it["keys"]["ID"].as_str().unwrap().chars().next_back();
    lines
        .success()
        .json_lines()
        .iter()
        .filter_map(digit)
        .collect()
}

#[test]
fn it_finds_whose_move_it_is_and_what_has_been_idle() {
    let folder = TempDir::new().unwrap();
    let store = fixture(&folder);
    assert_eq!(chosen(&store, &["--waiting-on", "bob"]), "2");
    assert_eq!(
        chosen(&store, &["--waiting-on", "sally", "--idle", "1s"]),
        "34"
    );
    assert_eq!(chosen(&store, &["--idle", "5000w"]), "");
    let line = enact(&["history", &store, "--waiting-on", "bob", "--format", "json"]);
    let line = line.success().json_lines().remove(0);
    assert_eq!(line["waiting_on"], json!(["bob"]));
    assert_eq!(
        line["messages"][1]["delivery"],
        json!([{"to": "bob", "state": "undelivered"}])
    );
    let refused = enact(&["history", &store, "--idle", "4"]);
    assert!(
        refused.status == 2 && refused.stderr.contains("4h"),
        "{}",
        refused.stderr
    );
}

#[test]
fn a_name_that_the_store_does_not_know_is_pointed_out() {
    let folder = TempDir::new().unwrap();
    let store = fixture(&folder);
    for (option, hint) in [
        (
            "--protocol=purchase",
            "no protocol `purchase`: did you mean `Purchase`?",
        ),
        (
            "--role=sally",
            "no role `sally`: expected one of `Buyer`, `Seller`",
        ),
        ("--system=mian", "no system `mian`: did you mean `main`?"),
        ("--key=id=1", "no parameter `id`: did you mean `ID`?"),
        ("--waiting-on=bbo", "no agent `bbo`: did you mean `bob`?"),
        (
            "--waiting-on=Buyer",
            "`Buyer` is a role, and this needs the name of an agent: expected one of `bob`, `eve`",
        ),
    ] {
        let said = enact(&["history", &store, option]).success().stderr;
        assert!(
            said.starts_with("No enactment matches.") && said.contains(hint),
            "{said}"
        );
    }
    let known = enact(&["history", &store, "--system=main", "--key=price=99"]);
    assert_eq!(known.success().stderr, "No enactment matches.\n");
    enact(&["history", &store, "--key=id=1", "--erase"]).assert_fault("did you mean `ID`?");
    enact(&["diagram", "--store", &store, "--system=mian"]).assert_fault("did you mean `main`?");
}

#[test]
fn it_abandons_erases_and_discards_only_what_is_named() {
    let folder = TempDir::new().unwrap();
    let store = fixture(&folder);
    let history = |options: &[&str]| enact(&[&["history", &store], options].concat());
    let id = |digit: u8| format!("00000000-0000-0000-0000-00000000000{digit}");
    let key = |digit| format!("ID={}", id(digit));
    for options in [
        &["--erase"][..],
        &["--abandon", "--incomplete"],
        &["--discard"],
    ] {
        assert_eq!(history(options).status, 2, "{options:?}");
    }
    history(&["--erase", "--key", &key(9)]).assert_fault("no enactment matches");
    history(&["--discard", "7"]).assert_fault("nothing is parked under the number 7");

    let parked = history(&["--parked", "--format", "json"])
        .success()
        .json_lines();
    assert_eq!(parked[0]["keys"], json!({"ID": id(3)}));
    history(&["--discard", &parked[0]["id"].to_string()]).success();
    assert_eq!(history(&["--parked"]).success().stdout, "");

    history(&["--key", &key(2), "--abandon", "bob has \x1b[2J gone"]).success();
    history(&["--abandon", "--key", &key(2)]).success();
    let shown = history(&["--abandoned"]).success().stdout;
    assert!(
        shown.contains(": abandoned (bob has ") && !shown.contains('\x1b'),
        "{shown}"
    );
    assert_eq!(
        history(&["--key", &key(4), "--erase"]).success().stdout,
        "Erased 1 enactment.\n"
    );
    let again = history(&["--key", &key(4), "--erase"]).success().stdout;
    assert!(again.contains("erased already"), "{again}");
    history(&["--erase", "--key", &key(9)]).assert_fault("no enactment matches");
    assert_eq!(
        (chosen(&store, &[]), chosen(&store, &["--incomplete"])),
        ("123".into(), "3".into())
    );
    for file in std::fs::read_dir(&folder).unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(&id(4)));
    }
}

#[test]
fn replay_accepts_its_export() {
    let folder = TempDir::new().unwrap();
    let export = enact(&["history", &fixture(&folder), "--export"])
        .success()
        .stdout;
    let lines = enact_with_input(
        &["replay", &purchase(), "--role", "Seller"],
        export.as_bytes(),
    )
    .success()
    .json_lines();
    assert!(lines.len() == 7 && lines.iter().all(|line| line["result"] == "accepted"));
}

#[test]
fn it_neither_makes_a_store_nor_reads_what_is_not_one() {
    let folder = TempDir::new().unwrap();
    enact(&["history", &text(&folder.path().join("typo.db"))])
        .assert_fault("cannot open the store");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
    enact(&["history", &purchase()]).assert_fault("not a database");
    enact(&["history", &fixture(&folder), "--retry", "7"])
        .assert_fault("nothing is parked under the number 7");
}

#[test]
fn an_operator_sees_what_a_live_agent_has_parked_and_retries_it() {
    let (folder, sally) = (TempDir::new().unwrap(), socket());
    let agents = format!(
        "[agents]\nbob = \"udp://:0\"\nsally = \"udp://{}\"\n",
        sally.local_addr().unwrap()
    );
    let system = "[systems.main]\nprotocol = \"Purchase\"\nroles = { Buyer = \"bob\", Seller = \"sally\" }\n";
    let config = write(
        &folder.path().join("bob.toml"),
        format!("name = \"bob\"\nstore = \"bob.db\"\n{agents}{system}"),
    );
    let (store, play) = (
        text(&folder.path().join("bob.db")),
        ["play", &purchase(), "--config", &config],
    );
    let mut bob = command(&play).spawn().unwrap();
    let mut lines = BufReader::new(bob.stdout.take().unwrap()).lines();
    let id = "01930000-0000-7000-8000-000000000001";
    writeln!(
        bob.stdin.as_mut().unwrap(),
        "{}",
        json!({"emit": [{"message": "RFQ", "bindings": {"ID": id, "item": "fig"}}]})
    )
    .unwrap();

    let next = |performative: &str| loop {
        let mut packet = [0; 2000];
        let (size, from) = uninterrupted(|| sally.recv_from(&mut packet));
        if let Some((_, rest)) = String::from_utf8_lossy(&packet[..size]).split_once(performative) {
            break (rest.to_owned(), from);
        }
    };
    let (rfq, address) = next("(tell ");
    let label = rfq
        .split(' ')
        .skip_while(|word| *word != ":reply-with")
        .nth(1)
        .unwrap();
    let quote = format!(
        r#"(tell :sender sally :language bspl :system main :reply-with q :content (Quote :ID "{id}" :item "fig" :price 4))"#
    );
    sally
        .send_to(
            format!(r#"(error :in-reply-to {label} :comment "closed") {quote}"#).as_bytes(),
            address,
        )
        .unwrap();
    next("(reply ");

    enact(&play).assert_fault("another agent is using it");
    let parked = enact(&["history", &store, "--parked", "--format", "json"])
        .success()
        .json_lines();
    assert_eq!(parked[0]["error"], "the peer refused it: closed");
    enact(&["history", &store, "--retry", &parked[0]["id"].to_string()]).success();
    assert_eq!(next("(tell ").0, rfq);

    bob.kill().unwrap();
    bob.wait().unwrap();
    assert!(lines.any(|line| line.unwrap().contains("received")));
    let ready: Value = enact(&play).success().json_lines().remove(0);
    assert_eq!(ready["enabled"].as_array().unwrap().len(), 3, "{ready}");
}

/// Each is refused before any connection is tried.
#[test]
fn a_refusal_does_not_show_the_password_of_a_url() {
    let folder = TempDir::new().unwrap();
    let (store, missing) = (fixture(&folder), text(&folder.path().join("typo.db")));
    let (file, url) = (purchase(), "postgres://sally:hunter2@%2Fnowhere/sally");
    let (misspelt, joined) = (url.replace("postgres", "postgers"), format!("--move={url}"));
    for (arguments, status) in [
        (&["history", &misspelt][..], 1),
        (&["history", &store, "--move-to", &misspelt], 1),
        (&["history", &missing, "--move-to", url], 1),
        (&["history", url, "--move-to", &missing], 1),
        (&["diagram", &file, "--store", &misspelt], 1),
        (&["history", &store, "--move-to", url, "--incomplete"], 2),
        (&["history", &store, url], 2),
        (&["history", &store, &joined], 2),
        (&["history", "--retry", url], 2),
        (&["diagram", url], 2),
    ] {
        let refused = enact(arguments);
        assert_eq!(refused.status, status, "{arguments:?}: {}", refused.stderr);
        assert!(!refused.stderr.contains("hunter2"), "{}", refused.stderr);
    }
    assert!(!std::path::Path::new(&missing).exists());
}

#[test]
fn it_shows_what_a_rollback_has_set_aside_with_the_messages_of_the_newer_version() {
    let folder = TempDir::new().unwrap();
    let in_folder = |name: &str, text: &str| write(&folder.path().join(name), text);
    let config = "name = 'ann'\nstore = 'ann.db'\nagents.ann = 'udp://:0'\n[systems.main]\nprotocol = 'Diary'\nroles = { A = 'ann' }";
    let (config, store) = (in_folder("ann.toml", config), folder.path().join("ann.db"));
    let play = |outs: &str, input: &str| {
        let protocol = format!(
            "Diary {{ roles A  parameters out day: key int  private mood: int = 0  A -> A: Entry[{outs}]  A -> A: Seal[in day] }}"
        );
        let arguments = [
            "play",
            &in_folder("diary.bspl", &protocol),
            "--config",
            &config,
        ];
        enact_with_input(&arguments, input.as_bytes()).success()
    };
    let entry =
        |day, mood| json!({"emit": [{"message": "Entry", "bindings": {"day": day, "mood": mood}}]});
    play(
        "out day, out mood",
        &format!("{}\n{}\n", entry(1, 0), entry(2, 7)),
    );
    assert!(play("out day", "").stderr.contains("--set-aside"));

    let history = |option| enact(&["history", &text(&store), option, "--format", "json"]).success();
    let [aside] = &history("--set-aside").json_lines()[..] else {
        panic!("one is set aside");
    };
    assert_eq!(
        aside["messages"][0]["bindings"],
        json!({"day": 2, "mood": 7})
    );
    assert!(
        aside["set_aside"]
            .as_str()
            .unwrap()
            .contains("no `mood` in `Entry`")
    );
    assert_eq!(aside["enabled"], json!([]));
    assert!(history("--parked").stderr.contains("set aside"));

    play("out day, out mood", "");
    assert_eq!(history("--set-aside").stdout, "");
}
