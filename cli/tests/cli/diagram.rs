//! `enact diagram`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::history::fixture;
use crate::support::{Finished, enact, enact_with_input, files, purchase, root, text, write};

const DISPATCH: &str = "Dispatch { roles Shop, Depot  parameters out id key, out shipped
  private picked, held
  Shop -> Depot: Open[out id]
  Shop -> Depot: Pick[in id, out picked]
  Depot -> Shop: Hold[in id, nil picked, out held]
  Shop -> Depot: Ship[in id, in picked, nil held, out shipped] }";

const RACE: &str = "Race { roles A, B, Idle  parameters out id key, out x
  A -> B: Start[out id]
  A -> B: Left[in id, out x]
  B -> A: Right[in id, out x]
  Idle -> A: Never[in id] }";

fn draw(protocol: &str, options: &[&str]) -> Finished {
    enact_with_input(&[&["diagram", "-"], options].concat(), protocol.as_bytes())
}

#[track_caller]
fn assert_lines(diagram: &str, marker: &str, expected: &[&str]) {
    let lines = diagram.lines().map(str::trim);
    let found: Vec<_> = lines.filter(|line| line.contains(marker)).collect();
    assert_eq!(found, expected, "{diagram}");
}

#[test]
fn the_manual_shows_what_it_prints() {
    let manual = std::fs::read_to_string(root("docs/diagrams.md")).unwrap();
    for drawn in [
        enact(&["diagram", &purchase()]),
        draw(DISPATCH, &["--run", "stuck"]),
    ] {
        let block = format!("```mermaid\n{}```", drawn.success().stdout);
        assert!(manual.contains(&block), "{block}");
    }
}

#[test]
fn an_edge_is_left_out_only_if_every_alternative_implies_it() {
    let protocol = |second: &str| {
        format!(
            "P {{ roles A, B  parameters out id key, out z  private a, b
              A -> B: Open[out id]
              A -> B: Early[in id, out a]
              A -> B: First[in id, in a, out b]
              A -> B: Second[in id, {second} out b]
              B -> A: Last[in id, in a, in b, out z] }}"
        )
    };
    let implied = draw(&protocol("in a,"), &[]).success().stdout;
    let into_last = |flow: &str| flow.matches(" n4\n").count();
    assert!(
        into_last(&implied) == 1 && implied.contains("n5 --> n4"),
        "{implied}"
    );
    let needed = draw(&protocol(""), &[]).success().stdout;
    assert!(
        into_last(&needed) == 2 && needed.contains("n1 -->|\"a\"| n4"),
        "{needed}"
    );
}

#[test]
fn a_cycle_and_what_a_fragment_is_given_are_drawn() {
    let fragment = "F { roles A, B  parameters in id key, out a, out b
      A -> B: One[in id, in b, out a]
      B -> A: Two[in id, in a, out b]
      A -> B: Free[in id] }";
    let flow = draw(fragment, &[]).success().stdout;
    assert_lines(&flow, "-->|", &["n1 -->|\"b\"| n0", "n0 -->|\"a\"| n1"]);
    assert_lines(&flow, "outside", &["n3([\"<b>id</b><br>from outside\"])"]);
    assert_eq!(flow.matches("never sent").count(), 2);
}

#[test]
fn a_race_is_marked_in_the_flow_and_drawn_with_its_messages_in_transit() {
    let flow = draw(RACE, &[]).success().stdout;
    assert!(flow.contains("Left and Right can both"), "{flow}");
    let run = |format| {
        draw(RACE, &["--run", "unsafe", "--format", format])
            .success()
            .stdout
    };
    insta::assert_snapshot!(run("mermaid") + &run("dot"));
}

#[test]
fn the_protocol_and_the_run_must_be_there() {
    draw(RACE, &["--run", "stuck"]).assert_fault("`Race` is live, so it has no stuck run");
    draw(RACE, &["--protocol", "Rase"]).assert_fault("no protocol `Rase`");
    draw("P { roles", &[]).assert_fault("<stdin> has errors");
    let both = format!("{RACE}\n{DISPATCH}");
    draw(&both, &[]).assert_fault("choose with --protocol: Race, Dispatch");
    let stuck = draw(&both, &["--run", "stuck"]).success().stdout;
    assert!(stuck.contains("title Dispatch is not live"));
    for options in [
        ["--key", "id=1"].as_slice(),
        &["--run", "stuck", "--store", "a.db"],
    ] {
        assert_eq!(draw(RACE, options).status, 2);
    }
}

#[test]
fn a_stored_enactment_is_chosen_as_in_history() {
    let folder = TempDir::new().unwrap();
    let (store, source) = (
        fixture(&folder),
        std::fs::read_to_string(purchase()).unwrap(),
    );
    draw(&source, &["--store", &store]).assert_fault("4 enactments match");
    draw(RACE, &["--store", &store]).assert_fault("no enactment");
    let one = ["--store", &store, "--incomplete", "--key", "price=4"];
    insta::assert_snapshot!(draw(&source, &one).success().stdout);
    draw(&source.replace("Quote", "Offer"), &one).assert_fault("the store has `Quote`");

    let with_no_file = enact(&[&["diagram"], &one[..]].concat()).success();
    assert_eq!(with_no_file.stdout, draw(&source, &one).stdout);
    enact(&["diagram", "--store", &store]).assert_fault("4 enactments match");
    assert_eq!(enact(&["diagram"]).status, 2);
}

/// The store of an agent that has sent these messages of [`ODD`] to itself.
fn odd_store(folder: &TempDir, emissions: &[(&str, Value)]) -> String {
    let file = write(&folder.path().join("p.bspl"), ODD);
    let config = r#"name = "me"
store = "me.db"
agents.me = "udp://:0"
systems."a;b\n<i>" = { protocol = "P", roles = { end = "me" } }"#;
    let config = write(&folder.path().join("me.toml"), config);
    let lines = emissions.iter().map(|(message, bindings)| {
        json!({"emit": [{"message": message, "bindings": bindings}]}).to_string() + "\n"
    });
    let input = lines.collect::<String>();
    let played = enact_with_input(&["play", &file, "--config", &config], input.as_bytes());
    let played = played.success().stdout;
    assert_eq!(
        played.matches("\"accepted\"").count(),
        emissions.len(),
        "{played}"
    );
    text(&folder.path().join("me.db"))
}

const ODD: &str = "P { roles end  parameters out id key, out n key, out __text__
  end -> end: graph[out id]
  end -> end: note[in id, out n, out __text__] }";

const ODD_VALUES: [&str; 4] = [
    "\"q\"; #35; %%{init: {}}%% $$x$$",
    "<b>b</b><br>&amp; ]]> `t` \\N",
    "a\nb\r\u{7f}\u{2028}\u{ffff} é 买家",
    "long long long long long long long long long long long long long long",
];

fn odd_enactment(format: &str) -> String {
    let folder = TempDir::new().unwrap();
    let notes = (ODD_VALUES.iter().zip(0..))
        .map(|(text, n)| ("note", json!({"id": 1, "n": n, "__text__": text})));
    let emissions: Vec<_> = [("graph", json!({"id": 1}))]
        .into_iter()
        .chain(notes)
        .collect();
    let store = odd_store(&folder, &emissions);
    draw(ODD, &["--store", &store, "--format", format])
        .success()
        .stdout
}

#[test]
fn odd_names_and_values_stay_text_in_mermaid() {
    let names = "direction TB { roles a, b  parameters in k key, out z  a -> b: _x_[in k, out z] }
      graph { roles end, a@b  parameters out subgraph key, out z
        end -> a@b: -1-[out subgraph]
        direction TB(end, a@b, subgraph, z) }";
    insta::assert_snapshot!(draw(names, &[]).success().stdout + &odd_enactment("mermaid"));
}

/// Each piece of text that Graphviz draws.
fn rendered(dot: &str) -> Vec<String> {
    fn gather(json: &Value, texts: &mut Vec<String>) {
        match json {
            Value::Object(it) if json["op"] == "T" => {
                texts.extend(it["text"].as_str().map(From::from));
            }
            Value::Object(it) => it.values().for_each(|it| gather(it, texts)),
            Value::Array(it) => it.iter().for_each(|it| gather(it, texts)),
            _ => {}
        }
    }
    let mut command = Command::new("dot");
    command
        .arg("-Tjson")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(dot.as_bytes())
        .unwrap();
    let drawn = Finished::from(child.wait_with_output().unwrap()).success();
    let mut texts = Vec::new();
    gather(&drawn.stdout.parse().unwrap(), &mut texts);
    texts
}

#[test]
#[ignore = "needs Graphviz"]
fn odd_names_and_values_stay_text_in_graphviz() {
    let texts = rendered(&odd_enactment("dot")).join(" ");
    for shown in [
        r"P in a;b\n<i>, as end saw it",
        r#"__text__ = "\"q\"; #35; %%{init: {}}%% $$x$$""#,
        r#""<b>b</b><br>&amp; ]]> `t` \\N""#,
        r#""a\nb\r\u{7f}\u{2028}\u{ffff} é 买家""#,
        "long long…",
    ] {
        assert!(texts.contains(shown), "{shown} in {texts}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_corpus_protocol_is_drawn_with_its_counterexamples() {
    let mut runs = 0;
    for file in files("../shared/corpus/reference", ".bspl") {
        let file = text(&file);
        let checked = enact(&["check", &file, "--format", "json"]).json_lines();
        for protocol in checked[0]["protocols"].as_array().unwrap() {
            let command = [
                "diagram",
                &file,
                "--protocol",
                protocol["name"].as_str().unwrap(),
            ];
            let flow = enact(&command).success().stdout;
            assert_eq!(
                flow.contains("unsafe: ") || flow.contains("unsafe#58;"),
                protocol["safe"] == false,
                "{flow}"
            );
            for (run, says) in [("unsafe", "two values"), ("stuck", "stuck with")] {
                if let Some(events) = protocol[format!("{run}_run")].as_array() {
                    let drawn = enact(&[&command[..], &["--run", run]].concat())
                        .success()
                        .stdout;
                    let arrivals =
                        drawn.matches("->>").count() + drawn.matches(" arrives\n").count();
                    let receptions = events.iter().filter(|it| it.get("receives").is_some());
                    assert_eq!(arrivals, receptions.count(), "{drawn}");
                    assert!(drawn.replace("<br>", " ").contains(says), "{drawn}");
                    runs += 1;
                }
            }
        }
    }
    assert!(runs > 10);
}

/// Plays an agent of the review with a store, and draws what it has then stored.
fn draw_review(name: &str, sets: &[Value]) -> String {
    let (folder, peer) = (TempDir::new().unwrap(), crate::support::socket());
    let address = |it: &str| {
        if it == name {
            "udp://:0".to_owned()
        } else {
            format!("udp://{}", peer.local_addr().unwrap())
        }
    };
    let agents = ["ed", "ann", "ben"].map(|it| format!("{it} = {:?}\n", address(it)));
    let store = text(&folder.path().join("review.db"));
    let config = format!(
        "name = {name:?}\nstore = {store:?}\n[agents]\n{}[systems.main]\nprotocol = \"Review\"
        roles = {{ Editor = \"ed\", Scholar = [\"ann\", \"ben\"] }}",
        agents.concat()
    );
    let config = write(&folder.path().join("agent.toml"), config);
    let file = write(
        &folder.path().join("review.bspl"),
        "Review { roles Editor, many Scholar  parameters out paper key  private reviewer: Scholar, author: Scholar, other: Scholar
          Editor -> Editor: Open[out paper]
          Editor -> reviewer: Assign[in paper, out reviewer key]
          author -> other: Share[out paper, out author, out other] }",
    );
    let lines: Vec<_> = sets
        .iter()
        .map(|it| json!({ "emit": it }).to_string() + "\n")
        .collect();
    enact_with_input(
        &["play", &file, "--config", &config],
        lines.concat().as_bytes(),
    )
    .success();
    let drawn = enact(&["diagram", &file, "--store", &store]).success();
    assert_eq!(enact(&["diagram", "--store", &store]).stdout, drawn.stdout);
    drawn.stdout
}

#[test]
fn each_member_in_a_stored_enactment_has_its_own_line() {
    let assign = |it| json!({"message": "Assign", "bindings": {"paper": 1, "reviewer": it}});
    let open = json!([{"message": "Open", "bindings": {"paper": 1}}]);
    let drawn = draw_review("ed", &[open, json!([assign("ben"), assign("ann")])]);
    let lines = [
        "participant r0 as Editor",
        "participant r1 as Scholar ben",
        "participant r2 as Scholar ann",
    ];
    assert_lines(&drawn, "participant", &lines);
    assert!(drawn.contains("r0->>r2: Assign"), "{drawn}");

    let share =
        json!([{"message": "Share", "bindings": {"paper": 1, "author": "ann", "other": "ben"}}]);
    let drawn = draw_review("ann", &[share]);
    assert_lines(
        &drawn,
        "participant",
        &[
            "participant r0 as Scholar ann",
            "participant r1 as Scholar ben",
        ],
    );
    assert!(drawn.contains("r0->>r1: Share"), "{drawn}");
}
