//! Configuration files, and the reports of their mistakes.

use enact::{Agent, Config, SetupError};
use enact_tests::purchase::role;
use enact_tests::purchase_system;
use miette::Diagnostic;

const GOOD: &str = r#"name = "sally"

[agents]
sally = "udp://127.0.0.1:0"
bob = { address = "udp://127.0.0.1:7002", codec = "json" }

[systems.main]
protocol = "Purchase"
roles = { Buyer = "bob", Seller = "sally" }
"#;

async fn start(text: &str) -> Result<Agent, SetupError> {
    Agent::builder(Config::from_toml(text, "sally.toml")?)
        .role(role::Seller, ())
        .start()
        .await
}

#[tokio::test]
async fn a_file_as_windows_saves_it_is_read() -> enact::Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, format!("\u{feff}{}", GOOD.replace('\n', "\r\n")))?;
    let agent = Agent::builder(Config::load(&file)?)
        .role(role::Seller, ())
        .start()
        .await?;
    assert_eq!(agent.name(), "sally");
    Ok(())
}

#[tokio::test]
#[allow(clippy::too_many_lines, reason = "a table")]
async fn each_mistake_is_reported_at_its_line() {
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (right, wrong, line, marked, says) in [
        ("name = \"sally\"", "name = sally", 1, "sally", "quoted"),
        (
            "name = \"sally\"",
            "name = \"saly\"",
            1,
            "\"saly\"",
            "did you mean `sally`?",
        ),
        (
            "[agents]",
            "stor = 1\n[agents]",
            3,
            "stor",
            "unknown field `stor`",
        ),
        (
            "\"udp://127.0.0.1:0\"",
            "\"127.0.0.1:0\"",
            4,
            "\"127.0.0.1:0\"",
            "udp://",
        ),
        (
            "\"udp://127.0.0.1:0\"",
            "7001",
            4,
            "7001",
            "expected an address",
        ),
        (
            "127.0.0.1:0",
            &taken,
            4,
            &format!("\"udp://{taken}\""),
            "port 0 picks a free port",
        ),
        (
            "\"udp://127.0.0.1:7002\"",
            "\"udp://127.0.0.1:70002\"",
            5,
            "\"udp://127.0.0.1:70002\"",
            "port",
        ),
        (
            "\"udp://127.0.0.1:7002\"",
            "\"upd://127.0.0.1:7002\"",
            5,
            "\"upd://127.0.0.1:7002\"",
            "any other scheme needs a `Transport`",
        ),
        ("codec", "codex", 5, "codex", "did you mean `codec`?"),
        (
            "\"json\"",
            "\"xml\"",
            5,
            "\"xml\"",
            "expected `kqml` or `json`",
        ),
        (
            "\"Purchase\"",
            "\"Purchse\"",
            8,
            "\"Purchse\"",
            "did you mean `Purchase`?",
        ),
        (
            "Buyer = \"bob\", ",
            "",
            8,
            "\"Purchase\"",
            "no agent for the role `Buyer`",
        ),
        ("Buyer =", "Byer =", 9, "Byer", "did you mean `Buyer`?"),
        (
            "Seller = \"sally\"",
            "Seller = \"salli\"",
            9,
            "\"salli\"",
            "did you mean `sally`?",
        ),
        (
            "Buyer = \"bob\"",
            "Buyer = \"sally\"",
            9,
            "\"sally\"",
            "has no handlers for that role",
        ),
    ] {
        let text = GOOD.replace(right, wrong);
        let error = start(&text).await.expect_err(wrong);
        let report = format!("{error:?}");
        assert!(
            report.starts_with(&format!("sally.toml:{line}: ")) && report.contains(says),
            "{report}"
        );
        assert!(
            report.contains(text.lines().nth(line - 1).unwrap()),
            "{report}"
        );
        let label = error.labels().unwrap().next().unwrap();
        assert_eq!(&text[label.offset()..][..label.len()], marked, "{report}");
    }
}

#[tokio::test]
async fn a_system_never_changes() -> enact::Result<()> {
    let sally = start(GOOD).await?;
    sally.add_system("main", &purchase_system("bob", "sally"))?;
    sally.add_peer("eve", "udp://127.0.0.1:7003")?;
    let error = sally
        .add_system("main", &purchase_system("eve", "sally"))
        .unwrap_err();
    assert!(error.to_string().contains("never changes"));
    Ok(())
}

#[test]
fn a_missing_file_is_named() {
    assert!(
        Config::load("nowhere.toml")
            .unwrap_err()
            .to_string()
            .starts_with("cannot read nowhere.toml: ")
    );
}
