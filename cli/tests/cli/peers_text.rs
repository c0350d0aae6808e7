//! What a peer writes stays text, wherever it is printed.

use std::io::BufReader;
use std::thread;

use serde_json::json;
use tempfile::TempDir;

use crate::support::{
    Finished, command, enact, purchase, read_until, socket, text, uninterrupted, write,
};

const ODD: &str = "a\u{1b}[2J\u{9b}2J\u{7f}\u{202e}\u{2067}\u{200f}\u{2028}\r\nforged";
const SHOWN: &str = r"a\u001b[2J\u009b2J\u007f\u202e\u2067\u200f\u2028\r\nforged";

#[track_caller]
fn assert_harmless(finished: &Finished) {
    for printed in [&finished.stdout, &finished.stderr] {
        let is_raw = |it: char| ODD.contains(it) && it != '\n' && !it.is_ascii_graphic();
        assert!(!printed.contains(is_raw), "{printed:?}");
        assert!(!printed.contains("\nforged"), "{printed:?}");
    }
}

#[test]
fn send_prints_an_answer_or_its_fault_harmlessly() {
    let send = |answer: String| {
        let peer = socket();
        let address = format!("udp://{}", peer.local_addr().unwrap());
        thread::spawn(move || {
            let asker = uninterrupted(|| peer.recv_from(&mut [0; 100])).1;
            peer.send_to(answer.as_bytes(), asker).unwrap();
        });
        let finished = enact(&["send", &address, "(ask-one)", "--wait", "60"]);
        assert_harmless(&finished);
        finished
    };
    let reply = |text| format!("(reply :content \"{text}\" :|{text}| 1)\n");
    assert_eq!(send(reply(ODD)).success().stdout, reply(SHOWN));
    send("\u{202e}oops".into()).assert_fault(r"\u202eoops");
}

#[test]
fn play_and_history_print_values_refusals_and_log_lines_harmlessly() {
    let (folder, bob) = (TempDir::new().unwrap(), socket());
    let config = format!(
        "name = 'sally'\nstore = 'sally.db'\n[agents]\nsally = 'udp://:0'\nbob = 'udp://{}'\n\
         [systems.main]\nprotocol = 'Purchase'\nroles = {{ Buyer = 'sally', Seller = 'bob' }}",
        bob.local_addr().unwrap()
    );
    let config = write(&folder.path().join("sally.toml"), config);
    let mut play = command(&["play", &purchase(), "--config", &config]);
    let mut play = play.spawn().unwrap();
    let id = "01930000-0000-7000-8000-000000000001";
    let rfq = json!({"emit": [{"message": "RFQ", "bindings": {"ID": id, "item": ODD}}]});
    let input = play.stdin.as_mut().unwrap();
    std::io::Write::write_all(input, format!("{rfq}\n").as_bytes()).unwrap();

    let mut packet = [0; 2000];
    let (size, sally) = uninterrupted(|| bob.recv_from(&mut packet));
    let sent: enact::kqml::Message = str::from_utf8(&packet[..size]).unwrap().parse().unwrap();
    let tell = |sender: &str, item: &str| {
        format!(
            r#"(tell :sender "{sender}" :language bspl :system main :content (Quote :ID "{id}" :item "{item}" :price 4))"#
        )
    };
    let label = sent.get("reply-with").unwrap();
    let refusal = format!(r#"(error :in-reply-to {label} :comment "{ODD}")"#);
    let conflict = tell("bob", &ODD[1..]);
    let answers = [refusal, tell(ODD, "fig"), conflict, tell("bob", ODD)].concat();
    bob.send_to(answers.as_bytes(), sally).unwrap();
    let mut output = BufReader::new(play.stdout.take().unwrap());
    let stdout = read_until(&mut output, "\"received\"") + &read_until(&mut output, "\n");
    let played = Finished {
        stdout,
        ..play.wait_with_output().unwrap().into()
    };
    assert_harmless(&played);
    assert!(played.stderr.contains("rejected"), "{}", played.stderr);
    let last = played.json_lines().pop().unwrap();
    assert_eq!(last["received"]["bindings"]["item"], ODD);

    let store = text(&folder.path().join("sally.db"));
    let history = |options: &[&str]| {
        let finished = enact(&[&["history", &store], options].concat()).success();
        assert_harmless(&finished);
        finished
    };
    assert!(history(&[]).stdout.contains(SHOWN));
    let listed = history(&["--format", "json"]).json_lines();
    assert_eq!(listed[0]["messages"][1]["bindings"]["item"], ODD);
    assert_eq!(history(&["--export"]).json_lines()[0], rfq);
    for format in ["text", "json"] {
        let parked = history(&["--parked", "--format", format]);
        assert_eq!(parked.stdout.lines().count(), 1);
    }
}

#[test]
fn an_error_that_quotes_odd_text_is_harmless() {
    let finished = enact(&["play", &purchase(), "--config", &format!("/nowhere/{ODD}")]);
    assert_harmless(&finished);
    finished.assert_fault(r"\u009b");
}
