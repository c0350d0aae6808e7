//! The programs that `enact new` and `enact skeleton` write, as they run.

use std::fs;
use std::path::Path;

use super::{LANGUAGES, Project, Running, awkward, command_in, free_udp_port};
use crate::support::{Finished, enact, purchase, root, text};

impl Project {
    fn from_new(language: &str, arguments: &[&str]) -> Self {
        let project = Self::empty();
        let new = [
            "new",
            &text(&project.path("")),
            "--lang",
            language,
            "--protocol",
        ];
        enact(&[&new[..], arguments].concat()).success();
        project
    }

    /// Checks and builds a new program, and gives the command that runs it.
    fn build(&self, language: &str) -> &'static str {
        if language == "python" {
            self.run("python -m ruff check --no-cache").success();
            self.run("python -m mypy --strict .").success();
            return "python main.py";
        }
        self.link_node_modules();
        self.run("biome lint --error-on-warnings src").success();
        self.run("tsc").success();
        "node dist/main.js"
    }

    /// How often each of these messages is sent when it enacts its protocols once.
    fn counts<const N: usize>(&self, command: &str, names: [&str; N]) -> [usize; N] {
        let run = self.run(command).success();
        assert_eq!(run.stderr, "");
        let sent = || run.stdout.lines().filter_map(|line| line.split(' ').next());
        names.map(|name| sent().filter(|it| *it == name).count())
    }

    /// Moves the agents of a new purchase to ports that are free.
    fn use_free_ports(&self) {
        let (first, second) = (free_udp_port(), free_udp_port());
        for path in ["deploy/buyer.toml", "deploy/seller.toml"] {
            let config = fs::read_to_string(self.path(path)).unwrap();
            self.write(
                path,
                config
                    .replace(":7001\"", &format!(":{first}\""))
                    .replace(":7002\"", &format!(":{second}\"")),
            );
        }
    }
}

#[test]
#[ignore = "needs Python and Node"]
fn a_new_program_enacts_each_protocol_once() {
    let read = |name| fs::read_to_string(root(&format!("tests/protocols/{name}.bspl"))).unwrap();
    let choice = "Choice { roles Boss, many Hand  parameters out job: key int, out hand: Hand  Boss -> hand: Hire[out job, out hand] }";
    let all = ["tender", "peer-review", "freight"].map(read).join("\n")
        + choice
        + &fs::read_to_string(awkward()).unwrap();
    let sources = Project::empty();
    let (all, money) = (
        sources.write("all.bspl", all),
        root("tests/protocols/money.bspl"),
    );
    for language in LANGUAGES {
        let project = Project::from_new(language, &[&all, "--import", &money]);
        let names = [
            "Invite",
            "Award",
            "Delivered",
            "Decide",
            "Quote",
            "Bill",
            "Hire",
            "True",
            "offer.2",
            "报价",
            "Pay/Receipt",
        ];
        assert_eq!(
            project.counts(project.build(language), names),
            [1; 11],
            "{language}"
        );
    }
}

#[test]
#[ignore = "needs Python and Node"]
fn a_skeleton_deals_with_a_new_program_in_the_other_language() {
    for [language, other] in [["python", "typescript"], ["typescript", "python"]] {
        let shop = Project::from_new(other, &[&purchase()]);
        shop.use_free_ports();
        let mut buyer =
            Running::new(shop.command(&format!("{} deploy/buyer.toml", shop.build(other))));

        let (project, extension) = (
            Project::new(),
            if language == "python" { "py" } else { "ts" },
        );
        let print = |arguments: &[&str]| {
            enact(&[arguments, &[&purchase(), "--lang", language]].concat())
                .success()
                .stdout
        };
        project.write(&format!("purchase.{extension}"), print(&["gen"]));
        project.write(
            &format!("seller.{extension}"),
            print(&["skeleton", "--role", "Seller"]),
        );
        let mut seller = if language == "python" {
            project.command("python seller.py")
        } else {
            project
                .run("tsc --strict --module nodenext --types node seller.ts")
                .success();
            project.command("node seller.js")
        };
        seller.arg(shop.path("deploy/seller.toml"));
        let mut seller = Running::new(seller);

        // Neither prints anything, so only the store can tell.
        let (store, began) = (
            text(&shop.path("deploy/seller.db")),
            std::time::Instant::now(),
        );
        while !enact(&["history", &store, "--format", "json"])
            .stdout
            .contains("\"complete\":true")
        {
            assert!(began.elapsed().as_secs() < 120 && seller.is_running() && buyer.is_running());
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        assert!(seller.stop("TERM").success() && buyer.stop("INT").success());
    }
}

#[test]
#[ignore = "needs Node, and installs packages"]
fn a_new_typescript_program_installs_the_library_from_its_source_or_from_its_packed_file() {
    let packed = Project::empty();
    let mut pack = packed.command("npm pack --ignore-scripts --loglevel error");
    Finished::from(pack.arg(root("clients/typescript")).output().unwrap()).success();
    // The library has the command's version.
    let file = packed.path(concat!("enact-", env!("CARGO_PKG_VERSION"), ".tgz"));
    for options in [vec![], vec!["--enact-path", &text(&file)]] {
        let shop = Project::from_new("typescript", &[&[&*purchase()], &options[..]].concat());
        shop.run("npm install --prefer-offline --no-audit --no-fund")
            .success();
        let [rfq, quote, buy, reject] =
            shop.counts("npm start --silent", ["RFQ", "Quote", "Buy", "Reject"]);
        assert_eq!([rfq, quote, buy + reject], [1; 3]);
    }
}

#[test]
fn the_module_of_types_is_named_after_its_file_unless_that_would_hide_another() {
    let (sources, text) = (Project::empty(), fs::read(purchase()).unwrap());
    for (stem, python, typescript) in [
        ("purchase", "purchase", "purchase"),
        ("My Shop-2", "my_shop_2", "my_shop_2"),
        ("queue", "protocol_queue", "queue"),
        ("main", "protocol_main", "protocol_main"),
    ] {
        let file = sources.write(&format!("{stem}.bspl"), &text);
        for (language, module, user, import) in [
            (
                "python",
                format!("{python}.py"),
                "agents/buyer.py",
                format!("from {python} "),
            ),
            (
                "typescript",
                format!("src/{typescript}.ts"),
                "src/agents/buyer.ts",
                format!("/{typescript}.js"),
            ),
        ] {
            let shop = Project::from_new(language, &[&file]);
            let code = fs::read_to_string(shop.path(user)).unwrap();
            assert!(
                shop.path(&module).exists() && code.contains(&import),
                "{code}"
            );
            let skeleton = enact(&["skeleton", &file, "--role", "Buyer", "--lang", language]);
            assert!(skeleton.success().stdout.contains(&import), "{import}");
        }
    }
}

#[test]
fn a_new_python_program_needs_a_source_and_never_a_bare_name() {
    let folder = Project::empty();
    let wheel = folder.write("my wheels/enact-0.1.0-py3-none-any.whl", "");
    for (options, ending) in [
        (vec![], "/clients/python"),
        (
            vec!["--enact-path", &wheel],
            "/my%20wheels/enact-0.1.0-py3-none-any.whl",
        ),
        (
            vec!["--enact-git", "https://example.com/enact.git"],
            "git+https://example.com/enact.git#subdirectory=clients/python",
        ),
    ] {
        let shop = Project::from_new("python", &[&[&*purchase()], &options[..]].concat());
        let line = fs::read_to_string(shop.path("requirements.txt")).unwrap();
        assert!(
            line.starts_with("enact @ ") && line.trim_end().ends_with(ending),
            "{line}"
        );
    }
    let shop = text(&folder.path("shop"));
    for (language, option, fault) in [
        ("python", "--enact-path", "python library is not in"),
        ("typescript", "--enact-path", "typescript library is not in"),
        ("typescript", "--enact-git", "npm cannot install"),
    ] {
        enact(&[
            "new",
            &shop,
            "--protocol",
            &purchase(),
            "--lang",
            language,
            option,
            "nowhere",
        ])
        .assert_fault(fault);
    }
    assert!(!folder.path("shop").exists());
}

#[test]
#[ignore = "needs Node"]
fn the_typescript_librarys_own_tests_pass() {
    Finished::from(
        command_in(Path::new(&root("clients/typescript")), "bash test/run")
            .output()
            .unwrap(),
    )
    .success();
}
