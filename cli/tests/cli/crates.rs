//! Builds and runs crates as users have them. They share the workspace's target folder and lock
//! file, so that little is compiled twice.

mod released;

use std::collections::HashSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Finished, enact, files, purchase, root, text, write};

struct Crate(PathBuf);

impl Crate {
    /// An empty folder that is the same in each run, so that Cargo's output does not pile up.
    fn named(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ = fs::remove_dir_all(&folder);
        Self(folder)
    }

    fn from_new(name: &str, protocol: &str) -> Self {
        let made = Self::named(name);
        enact(&["new", &text(&made.0), "--protocol", protocol]).success();
        made
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        write(&self.0.join(path), contents);
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).unwrap()
    }

    fn cargo(&self, arguments: &str) -> Finished {
        if !self.0.join("Cargo.lock").exists() {
            self.write("Cargo.lock", fs::read(root("Cargo.lock")).unwrap());
        }
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(arguments.split(' ')).current_dir(&self.0).env(
            "CARGO_TARGET_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap(),
        );
        cargo
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("RUSTDOCFLAGS", "-D warnings")
            .env("CARGO_TERM_COLOR", "never");
        cargo.output().unwrap().into()
    }

    fn is_rebuilt(&self) -> bool {
        let name = self.0.file_name().unwrap().to_str().unwrap();
        self.cargo("build")
            .success()
            .stderr
            .contains(&format!("Compiling {name} "))
    }
}

const PEDANTIC: &str = "clippy -- -D warnings -D clippy::pedantic";

/// The name of each message in a conversation.
fn sent(conversation: &str) -> Vec<&str> {
    conversation
        .lines()
        .filter_map(|line| Some(line.split_once(": ")?.1.split_once('(')?.0))
        .collect()
}

#[test]
#[ignore = "builds a crate"]
fn a_new_crate_enacts_its_protocol_once() {
    let shop = Crate::from_new("shop", &purchase());
    let conversation = shop.cargo("run").success().stdout;
    let names = sent(&conversation);
    assert_eq!(names[..2], ["RFQ", "Quote"]);
    assert_eq!(
        names
            .iter()
            .filter(|name| ["Buy", "Reject"].contains(name))
            .count(),
        1,
        "{conversation}"
    );
    shop.cargo("fmt --check").success();
}

#[test]
#[ignore = "runs Cargo"]
fn a_new_crate_compiles_no_generator_regex_engine_or_second_syn() {
    let shop = Crate::from_new("lean-shop", &purchase());
    let tree = shop
        .cargo("tree --prefix none --format {p}:{f}")
        .success()
        .stdout;
    assert!(tree.contains("\nenact-compiler v"), "{tree}");
    for line in tree.lines() {
        let costly = ["lalrpop v", "logos-", "regex", "syn v2"];
        let has_tools = line.starts_with("enact-compiler ") && line.contains(":tools");
        assert!(
            !has_tools && !costly.iter().any(|it| line.starts_with(it)),
            "{line}"
        );
    }
}

#[test]
#[ignore = "builds a crate"]
fn a_crate_with_the_default_features_can_use_sqlx_too() {
    let app = Crate::from_new("beside-sqlx", &purchase());
    let sqlx =
        r#"sqlx = { version = "0.9", default-features = false, features = ["json", "postgres"] }"#;
    let manifest = app.read("Cargo.toml");
    app.write(
        "Cargo.toml",
        manifest.replace("[dependencies]", &format!("[dependencies]\n{sqlx}")),
    );
    // Cargo resolves both. Only enact is compiled, with the rusqlite that leaves room for sqlx.
    app.cargo("check --package enact").success();
    assert!(app.read("Cargo.lock").contains("name = \"sqlx-sqlite\""));
}

#[test]
#[ignore = "builds a crate"]
fn a_new_crate_has_two_members_of_a_many_role_and_placeholders_for_records() {
    let folder = tempfile::tempdir().unwrap();
    let [tender, review, freight, money] = ["tender", "peer-review", "freight", "money"]
        .map(|it| fs::read_to_string(root(&format!("tests/protocols/{it}.bspl"))).unwrap());
    let tender =
        tender.replace("stops: json", "stops: Leg") + "record Leg { to: Stop, sum: Money }";
    let all = write(
        &folder.path().join("all.bspl"),
        [tender, review, freight, money].join("\n"),
    );
    let made = Crate::from_new("members", &all);
    let conversation = made.cargo("run").success().stdout;
    let names = sent(&conversation);
    let count = |name| names.iter().filter(|it| **it == name).count();
    let counts = [
        "Invite",
        "Award",
        "Delivered",
        "Submit",
        "Decide",
        "Quote",
        "Bill",
    ]
    .map(count);
    assert_eq!(counts, [2, 1, 1, 2, 2, 1, 1], "{conversation}");
    let deployment = made.read("deploy/tender_carrier_2.toml");
    assert!(deployment.contains(r#"Carrier = ["tender_carrier_1", "tender_carrier_2"]"#));
    made.cargo(PEDANTIC).success();
}

#[test]
#[cfg(unix)]
#[ignore = "builds a crate"]
fn a_new_crates_agent_shuts_down_at_a_signal() {
    let shop = Crate::from_new("stopped", &purchase());
    let config = shop.read("deploy/seller.toml");
    shop.write("deploy/seller.toml", config.replace(":7002", ":0"));
    let built = shop.cargo("build --message-format json").success();
    let mut built = built.json_lines().into_iter();
    let program = built.find_map(|it| Some(it["executable"].as_str()?.to_owned()));
    let mut run = Command::new(program.unwrap());
    run.arg(shop.0.join("deploy/seller.toml"));
    for name in ["TERM", "INT"] {
        let mut seller = run.stdout(std::process::Stdio::piped()).spawn().unwrap();
        let mut output = std::io::BufReader::new(seller.stdout.take().unwrap());
        crate::support::read_until(&mut output, "\n");
        crate::support::signal(&seller, name);
        assert!(seller.wait().unwrap().success());
    }
}

#[test]
#[ignore = "builds a crate"]
fn a_crate_that_renames_enact_is_rebuilt_for_the_files_that_were_read_and_no_others() {
    let app = Crate::from_new("rebuilt", &purchase());
    let manifest = app
        .read("Cargo.toml")
        .replace("\nenact = {", "\nrenamed = { package = \"enact\",");
    app.write(
        "Cargo.toml",
        format!(
            "{manifest}\n[build-dependencies]\nenact-compiler = {{ path = {:?} }}\n",
            root("compiler")
        ),
    );
    let outer =
        |name: &str| format!("{name} {{ roles X, Y  parameters out n key  Inner(X, Y, out n) }}");
    let inner = "Inner { roles A, B  parameters out id key  A -> B: Hello[out id] }".to_owned();
    let protocols = [
        ("macro.bspl", outer("ByMacro")),
        ("macro-import.bspl", inner.clone()),
        ("script.bspl", outer("ByScript")),
        ("script-import.bspl", inner),
    ];
    for (name, protocol) in &protocols {
        app.write(name, protocol);
    }
    let builder = r#"Builder::new().import("script-import.bspl").map_type("n", "u8").derive("Copy").runtime("::renamed")"#;
    app.write("build.rs", format!("fn main() -> Result<(), enact_compiler::Error> {{ enact_compiler::{builder}.compile(\"script.bspl\") }}"));
    app.write(
        "src/main.rs",
        r#"renamed::include_protocol!("macro.bspl", import = ["macro-import.bspl"]);
        renamed::protocol! { Inline { roles A, B  parameters out id key  A -> B: Hello[out id] } }
        include!(concat!(env!("OUT_DIR"), "/script.rs"));
        fn main() { let _ = [by_script::msg::InnerHello { n: 1_u8 }; 2]; }"#,
    );
    assert!(app.is_rebuilt());
    app.write("protocols/purchase.bspl", "not read");
    app.write("notes.txt", "nor this");
    assert!(!app.is_rebuilt());
    for (name, protocol) in &protocols {
        app.write(name, format!("// Edited.\n{protocol}"));
        assert!(app.is_rebuilt(), "{name}");
    }

    // The command, the build script and the macro say the same.
    for (file, import) in [
        ("script.bspl", "script-import.bspl"),
        ("macro.bspl", "macro-import.bspl"),
    ] {
        let good = app.read(file);
        app.write(file, good.replace("Inner(X, Y", "Inner(X, Z"));
        let mut check = crate::support::command(&["check", file, "--import", import]);
        let said = Finished::from(check.current_dir(&app.0).output().unwrap()).stderr;
        let build = app.cargo("build").stderr;
        let (heading, excerpt) = said.split_once('\n').unwrap();
        assert!(
            excerpt
                .lines()
                .chain(heading.split_once("]: ").map(|parts| parts.1))
                .all(|line| build.contains(line.trim())),
            "{said}{build}"
        );
        app.write(file, good);
    }
}

pub(crate) fn well_formed(folders: &[&str]) -> Vec<String> {
    let all = folders
        .iter()
        .flat_map(|folder| files(folder, ".bspl"))
        .map(|path| text(&path));
    all.filter(|path| enact(&["check", path, "--allow", "unsafe,not-live"]).status == 0)
        // A file may have only types.
        .filter(|path| enact(&["describe", path]).status == 0)
        .collect()
}

/// A library of the modules that `enact gen` prints, in which lints apply as they do to any code.
fn library(name: &str, edition: &str, protocols: &[String]) -> Crate {
    let library = Crate::from_new(name, &purchase());
    fs::remove_dir_all(library.0.join("src")).unwrap();
    library.write(
        "Cargo.toml",
        library.read("Cargo.toml").replace("2024", edition),
    );
    let mut root = "//! Generated.\n#![warn(missing_docs)]\n".to_owned();
    for (number, protocol) in protocols.iter().enumerate() {
        library.write(
            &format!("src/p{number}.rs"),
            enact(&["gen", protocol]).success().stdout,
        );
        writeln!(root, "/// A file.\npub mod p{number};").unwrap();
    }
    library.write("src/lib.rs", root);
    library
}

#[test]
#[ignore = "needs ../shared"]
fn the_code_for_every_well_formed_file_is_clean_under_pedantic_clippy() {
    let all = well_formed(&[
        "../shared/cases",
        "../shared/corpus/reference",
        "tests/protocols",
    ]);
    assert!(all.len() > 130);
    library("corpus", "2024", &all).cargo(PEDANTIC).success();

    let cases = library(
        "cases",
        "2021",
        &well_formed(&["../shared/cases", "tests/protocols"]),
    );
    cases.cargo(PEDANTIC).success();
    cases.cargo("doc --no-deps").success();
    assert!(
        cases
            .cargo("test --doc")
            .success()
            .stdout
            .contains("running 0 tests")
    );
}

/// Each new crate becomes a module of one program, which saves a hundred runs of the linker.
#[test]
#[ignore = "needs ../shared"]
fn a_new_crate_runs_for_every_protocol_that_is_not_a_fragment() {
    let all = Crate::from_new("all-new", &purchase());
    let (mut modules, mut calls, mut count) = (String::new(), String::new(), 0);
    for (number, protocol) in well_formed(&[
        "../shared/cases",
        "../shared/corpus/reference",
        "../shared/conformance",
        "tests/protocols",
    ])
    .iter()
    .enumerate()
    {
        let folder = all.0.join(format!("p{number}"));
        let made = enact(&["new", &text(&folder), "--protocol", protocol]);
        if made.status != 0 {
            made.assert_fault("is a fragment");
            continue;
        }
        for file in files(&text(&folder.join("src")), ".rs")
            .into_iter()
            .chain(files(&text(&folder.join("src/agents")), ".rs"))
        {
            let code = fs::read_to_string(&file)
                .unwrap()
                .replace("crate::protocol", &format!("crate::p{number}::protocol"));
            write(
                &file,
                code.replace("\"protocols/", &format!("\"p{number}/protocols/"))
                    .replace("async fn enact_once", "pub async fn enact_once"),
            );
        }
        writeln!(
            modules,
            "#[allow(dead_code)] #[path = \"../p{number}/src/main.rs\"] mod p{number};"
        )
        .unwrap();
        writeln!(
            calls,
            "println!(\"== {{}}\", {protocol:?}); Box::pin(p{number}::enact_once()).await?;"
        )
        .unwrap();
        count += 1;
    }
    let logging = "tracing_subscriber::fmt().with_max_level(tracing_subscriber::filter::LevelFilter::WARN).init();";
    all.write("src/main.rs", format!("#![deny(warnings)]\n{modules}#[tokio::main] async fn main() -> enact::Result<()> {{ {logging} {calls} Ok(()) }}"));

    let output = all.cargo("run").success().stdout;
    assert!(!output.contains("a handler failed"), "{output}");
    let conversations: Vec<&str> = output.split("== ").skip(1).collect();
    assert!(conversations.len() == count && count > 120);
    for conversation in conversations {
        let messages: Vec<&str> = conversation
            .lines()
            .filter(|line| !line.contains("agent="))
            .filter_map(|line| Some(line.split_once('(')?.0))
            .collect();
        let is_each_once = messages.iter().collect::<HashSet<_>>().len() == messages.len();
        // Each member of a role may begin an enactment of its own.
        let protocol = fs::read_to_string(conversation.lines().next().unwrap()).unwrap();
        let has_members = protocol.contains(", many ");
        assert!(
            !messages.is_empty() && (is_each_once || has_members),
            "{conversation}"
        );
    }
}
