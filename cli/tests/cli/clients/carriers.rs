//! The `tender` example's shipper, with the four carriers of `examples/carriers`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{Project, Running, command_in, free_udp_port};
use crate::support::{enact, files, root, text};

const CARRIERS: [&str; 4] = ["acme", "bolt", "cargo", "dora"];

/// A copy of the example that is ready to run, on ports that are free.
fn set_up() -> Project {
    let project = Project::new();
    let ports = [(); 5].map(|()| free_udp_port());
    for file in [".toml", ".py", ".ts", ".sh"]
        .iter()
        .flat_map(|it| files("examples/carriers", it))
    {
        let moved = (7100..)
            .zip(ports)
            .fold(fs::read_to_string(&file).unwrap(), |it, (usual, free)| {
                it.replace(&format!(":{usual}\""), &format!(":{free}\""))
            });
        project.write(
            &format!("carriers/{}", file.file_name().unwrap().display()),
            moved,
        );
    }
    let protocol = project.write(
        "protocols/tender.bspl",
        fs::read(root("examples/protocols/tender.bspl")).unwrap(),
    );
    for (language, file) in [
        ("python", "carriers/tender.py"),
        ("typescript", "carriers/tender.ts"),
    ] {
        project.write(
            file,
            enact(&["gen", &protocol, "--lang", language])
                .success()
                .stdout,
        );
    }
    project.run("python -m mypy --strict carriers").success();
    project
        .run("tsc --strict --module nodenext --types node carriers/bolt.ts")
        .success();
    project
}

/// The carriers' processes. Dropping it kills them all.
struct Carriers {
    running: Vec<Running>,
    folder: PathBuf,
}

impl Carriers {
    fn start(folder: &Path) -> Self {
        let start = |line: &str| Running::new(command_in(folder, line));
        let mut gateway =
            start("enact serve ../protocols/tender.bspl --config cargo.toml --listen 127.0.0.1:0");
        let serving: serde_json::Value = gateway.line().parse().unwrap();
        let curl = start(&format!(
            "bash cargo.sh {}",
            serving["url"].as_str().unwrap()
        ));

        // An MCP client gives its server a process group of its own, so the server has to say who it is.
        let server = folder.join("server");
        let script = concat!(
            "#!/bin/sh\necho $$ >server.pid\nexec '",
            env!("CARGO_BIN_EXE_enact"),
            "' \"$@\"\n"
        );
        fs::write(&server, script).unwrap();
        fs::set_permissions(&server, fs::Permissions::from_mode(0o755)).unwrap();
        let mut model = command_in(folder, "python dora.py");
        model.env("ENACT_COMMAND", server);

        let running = vec![
            Running::new(model),
            start("python acme.py"),
            start("node bolt.js"),
            curl,
            gateway,
        ];
        Self {
            running,
            folder: folder.to_owned(),
        }
    }
}

impl Drop for Carriers {
    fn drop(&mut self) {
        // While its client lives, so does the server, and the number is still the server's.
        if self.running[0].is_running() {
            let mut kill = command_in(&self.folder, "bash -c");
            let _ = kill
                .arg("kill -KILL $(<server.pid) && rm server.pid")
                .status();
        }
    }
}

/// What the shipper has printed so far.
struct Conversation(Running, Vec<String>);

impl Conversation {
    fn count(&self, part: &str) -> usize {
        self.1.iter().filter(|line| line.contains(part)).count()
    }

    fn wait_for(&mut self, count: usize, part: &str) {
        while self.count(part) < count {
            self.1.push(self.0.line());
        }
    }
}

#[test]
#[ignore = "needs Python, Node, curl, jq and the built `tender` example"]
fn four_carriers_are_each_killed_once_and_there_is_one_award() {
    let project = set_up();
    let folder = project.path("carriers");
    let mut carriers = Carriers::start(&folder);
    let example = Path::new(env!("CARGO_BIN_EXE_enact")).with_file_name("examples/tender");
    let mut shipper = std::process::Command::new(example);
    shipper
        .args(["shipper.toml", "timber", "Oslo", "Bergen"])
        .current_dir(&folder);
    let mut shipper = Conversation(Running::new(shipper), Vec::new());

    // Once they have bid, each is killed, and misses the second round's invitation.
    for name in CARRIERS {
        shipper.wait_for(1, &format!("{name} -> shipper: Bid("));
    }
    assert!(carriers.running.iter_mut().all(Running::is_running));
    drop(carriers);
    shipper.wait_for(8, ": Invite(");
    let _carriers = Carriers::start(&folder);
    shipper.wait_for(8, ": Bid(");
    shipper.wait_for(1, ": Delivered(");

    let bids = CARRIERS.map(|name| shipper.count(&format!("{name} -> shipper: Bid(")));
    assert_eq!((bids, shipper.count(": Award(")), ([2; 4], 1));
    let awards = CARRIERS.map(|name| {
        let history = enact(&[
            "history",
            &text(&folder.join(format!("{name}.db"))),
            "--format",
            "json",
        ]);
        let messages = history.success().json_lines()[0]["messages"].clone();
        messages
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["message"] == "Award")
            .count()
    });
    let delivered = CARRIERS.map(|name| shipper.count(&format!("{name} -> shipper: Delivered(")));
    assert_eq!((awards.iter().sum::<usize>(), awards), (1, delivered));
}
