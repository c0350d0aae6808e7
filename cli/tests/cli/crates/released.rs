//! Today's agent deals with one that is built from the released source.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use enact_tests::released;

use super::Crate;
use crate::support::purchase;

/// More purchases than a window holds messages.
const ROUND: u64 = 300;

/// Builds `trader.rs` with the dependencies of a new crate, or else with the enact in this folder.
fn build(name: &str, source: Option<&Path>) -> String {
    let made = Crate::from_new(name, &purchase());
    made.write("src/main.rs", include_str!("trader.rs"));
    if let Some(source) = source {
        made.write(
            "Cargo.toml",
            released::depend_on(source, &made.read("Cargo.toml")),
        );
    }
    let built = made.cargo("build --message-format json-render-diagnostics");
    let mut built = built.success().json_lines().into_iter();
    (built.find_map(|it| Some(it["executable"].as_str()?.to_owned()))).unwrap()
}

/// It is killed when it is dropped.
struct Trader {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
    address: String,
}

impl Trader {
    fn start(program: &str, name: &str, address: &str, store: Option<&Path>) -> Self {
        let mut command = Command::new(program);
        command.args([name, address]).args(store);
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let address = output.next().expect("it has not started").unwrap();
        Self {
            process,
            output,
            address,
        }
    }

    /// Returns its counts afterwards: received, open, faults and resent.
    fn tell(&mut self, line: &str) -> Vec<u64> {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
        let counts = self.output.next().expect("it has failed").unwrap();
        counts.split(' ').map(|it| it.parse().unwrap()).collect()
    }
}

impl Drop for Trader {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// One side is today's throughout. The other is today's, is rolled back to the release, and is
/// upgraded again while its purchases are under way.
fn change_version([today, released]: [&str; 2], scheme: &str, [staying, changing]: [&str; 2]) {
    let (case, folder) = (
        format!("{staying} over {scheme}"),
        tempfile::tempdir().unwrap(),
    );
    let (store, mut address) = (
        folder.path().join("store.db"),
        format!("{scheme}://127.0.0.1:0"),
    );
    let mut stayer = Trader::start(today, staying, &address, None);
    let (meeting, ask) = (format!("meet {}", stayer.address), format!("ask {ROUND}"));
    let (buyer, each) = if staying == "bob" { (0, 1) } else { (1, 2) };
    let mut resent = Vec::new();

    let turns = [
        (today, None),
        (released, Some(&*store)),
        (today, Some(&*store)),
    ];
    for (turn, (program, store)) in turns.into_iter().enumerate() {
        let mut changer = Trader::start(program, changing, &address, store);
        changer.tell(&meeting);
        if turn == 0 {
            address.clone_from(&changer.address);
            stayer.tell(&format!("meet {address}"));
        }
        let both = [&mut stayer, &mut changer];
        both[buyer].tell(&ask);
        both[buyer].tell("settle");
        let counts = both.map(|it| it.tell("settle"));
        let rounds = [1, 2, 4][turn];
        assert_eq!(
            counts[0][..3],
            [rounds * ROUND * each, 0, 0],
            "{case}, {turn}"
        );
        assert_eq!(counts[1][1..3], [0, 0], "{case}, {turn}");
        resent.push(counts[0][3]);
        if program == released {
            [&mut stayer, &mut changer][buyer].tell(&ask);
        }
    }
    // No connection ends to tell it of the rollback, so it must have taken runs back.
    assert!(
        scheme != "udp" || resent[1] > resent[0],
        "{case}: {resent:?}"
    );
}

#[test]
#[ignore = "builds a crate"]
fn todays_agent_deals_with_a_released_one_through_a_rollback_and_an_upgrade() {
    let source = Crate::named("released-source").0;
    released::unpack(&source);
    let released = build("released-trader", Some(&source));
    let today = build("todays-trader", None);
    for scheme in ["udp", "tcp"] {
        for names in [["bob", "sally"], ["sally", "bob"]] {
            change_version([&today, &released], scheme, names);
        }
    }
}
