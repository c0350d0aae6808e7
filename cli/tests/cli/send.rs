//! `enact send`.

use std::io::{Seek, Write};
use std::process::Command;

use enact::kqml::{FactBase, Router, Topic};
use enact::transport::{NatsOptions, Security};
use enact_tests::nats::Nats;

use crate::facilitator::Running;
use crate::support::{Finished, command, root, write};

/// The status, standard output and standard error.
fn send(args: &[&str], input: &str) -> (Option<i32>, String, String) {
    let mut stdin = tempfile::tempfile().expect("there is room");
    stdin
        .write_all(input.as_bytes())
        .and_then(|()| stdin.rewind())
        .expect("there is room");
    let mut command = Command::new(env!("CARGO_BIN_EXE_enact"));
    let output = command
        .arg("send")
        .args(args)
        .stdin(stdin)
        .output()
        .expect("the binary runs");
    let text = |bytes| String::from_utf8(bytes).expect("it is UTF-8");
    (
        output.status.code(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[tokio::test]
async fn it_prints_a_stream_over_each_transport() {
    for listen in ["tcp://:0", "udp://:0", "http://:0/kqml"] {
        let depot = Router::builder("depot").listen(listen.parse().unwrap());
        let depot = depot
            .serve(Topic::any(), FactBase::new())
            .start()
            .await
            .unwrap();
        let to = depot.address().to_string();
        let input = "(tell :content\n  (a \"b\"))\n(stream-all :reply-with s :content ?s)";
        let sent = tokio::task::spawn_blocking(move || send(&[&to, "--wait", "60"], input));
        let printed = "(tell :content (a \"b\") :in-reply-to s :sender depot)\n\
                       (eos :in-reply-to s :sender depot)\n";
        assert_eq!(
            sent.await.unwrap(),
            (Some(0), printed.to_owned(), String::new())
        );
    }
}

#[test]
fn the_status_tells_what_came_of_it() {
    let facilitator = Running::start();
    let to = facilitator.socket.clone();
    for (wait, message, status, said) in [
        ("60", "(recommend :content (ask-one))", 0, "(sorry "),
        ("60", "(tell :receiver nobody)", 1, "(error "),
        ("60", "(tell :content)", 1, "line 1, column 7"),
        (
            "0.1",
            "(monitor :reply-with m :content x)",
            1,
            "no answer came",
        ),
        ("0.1", "(tell :content x)", 0, ""),
    ] {
        let (code, stdout, stderr) = send(&[&to, message, "--wait", wait], "");
        assert_eq!(code, Some(status), "{message}: {stdout}{stderr}");
        assert!((stdout + &stderr).contains(said), "{message}");
    }
    drop(facilitator);
    let (code, _, stderr) = send(&[&to, "(tell)", "--follow"], "");
    assert!(
        code == Some(1) && stderr.contains("could not be made"),
        "{stderr}"
    );
}

#[test]
fn a_byte_order_mark_is_not_part_of_the_messages() {
    let facilitator = Running::start();
    let ping = "\u{feff}(ping :receiver facilitator :reply-with p)\r\n";
    for (arguments, input) in [(&[][..], ping), (&["\u{feff}(tell)", ping], "")] {
        let arguments = [&[&facilitator.socket, "--wait", "60"], arguments].concat();
        let (code, stdout, stderr) = send(&arguments, input);
        assert_eq!(code, Some(0), "{stderr}");
        assert!(stdout.starts_with("(reply :content ok"), "{stdout}");
    }
}

#[tokio::test]
async fn it_reports_the_status_of_an_http_server() {
    let depot = Router::builder("depot").listen("http://:0/kqml".parse().unwrap());
    let depot = depot.start().await.unwrap();
    let to = format!("{}/elsewhere", depot.address());
    let sent = tokio::task::spawn_blocking(move || send(&[&to, "(tell)", "--wait", "60"], ""));
    let (code, _, stderr) = sent.await.unwrap();
    assert!(code == Some(1) && stderr.contains("404"), "{stderr}");
}

#[test]
fn a_login_needs_its_secret_and_a_nats_address() {
    // Each fails before it connects.
    let run = |flags: &[&str]| {
        let mut command = command(&[&["send", "--wait=60"], flags, &["(tell)"]].concat());
        Finished::from(command.env_remove("NATS_PASSWORD").output().unwrap())
    };
    run(&["nats://127.0.0.1:1/sally", "--user=bob"]).assert_fault("`NATS_PASSWORD` is not set");
    run(&["127.0.0.1:1", "--token"]).assert_fault("need a `nats://` address");
    assert_eq!(run(&["127.0.0.1:1", "--authority=a.pem"]).status, 2);
    assert_eq!(
        run(&["nats://127.0.0.1:1/sally", "--token", "--nkey"]).status,
        2
    );
}

/// Asks a router on a server with these settings, which is given the same login.
async fn ask_over_nats(settings: &str, login: NatsOptions, tries: &[(&[&str], &str, &str)]) {
    let server = Nats::start_with(settings);
    let sally = Router::builder("sally").security(Security::default().nats(login));
    let sally = sally
        .listen(server.url().parse().unwrap())
        .serve(Topic::any(), FactBase::new());
    let _sally = sally.start().await.unwrap();
    let to = format!("{}/sally?from=bob", server.url());
    for &(flags, secret, said) in tries {
        let mut asking = command(
            &[
                &[
                    "send",
                    &to,
                    "(ask-if :reply-with q :content x)",
                    "--wait=60",
                ],
                flags,
            ]
            .concat(),
        );
        asking.envs(["NATS_PASSWORD", "NATS_TOKEN", "NATS_NKEY"].map(|it| (it, secret)));
        let sent = tokio::task::spawn_blocking(move || asking.output().unwrap());
        let sent = Finished::from(sent.await.unwrap());
        let printed = sent.stdout + &sent.stderr;
        assert!(
            printed.contains(said) && !printed.contains(secret),
            "{flags:?}: {printed}"
        );
        assert_eq!(sent.status, i32::from(said != ANSWER), "{flags:?}");
    }
}

const ANSWER: &str = "(reply :content false";

#[tokio::test]
#[ignore = "needs nats-server"]
async fn it_logs_in_to_nats() {
    let (none, keys) = (NatsOptions::default, root("tests/tests/suite/nats/keys"));
    let read = |file| std::fs::read_to_string(format!("{keys}/{file}")).unwrap();
    let settings = "authorization { user: u, password: hunter2 }";
    let tries: [(&[&str], _, _); 3] = [
        (&["--user=u"], "hunter2", ANSWER),
        (&["--user=u"], "hunter3", "refused the credentials"),
        (&[], "hunter2", "wants credentials"),
    ];
    ask_over_nats(settings, none().password("u", "hunter2"), &tries).await;
    let settings = "authorization { token: hunter2 }";
    ask_over_nats(
        settings,
        none().token("hunter2"),
        &[(&["--token"], "hunter2", ANSWER)],
    )
    .await;
    let (seed, file) = (read("sally.nk"), format!("{keys}/sally.creds"));
    ask_over_nats(
        &read("nkey.conf"),
        none().nkey(seed.trim()),
        &[(&["--nkey"], seed.trim(), ANSWER)],
    )
    .await;
    ask_over_nats(
        &read("operator.conf"),
        none().credentials(&file),
        &[(&["--credentials", &file], "unused", ANSWER)],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn it_checks_the_certificate_of_a_nats_server() {
    let folder = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let certificate = write(&folder.path().join("server.pem"), made.cert.pem());
    let key = write(
        &folder.path().join("server.key"),
        made.signing_key.serialize_pem(),
    );
    let settings = format!("tls {{ cert_file: '{certificate}', key_file: '{key}', timeout: 30 }}");
    let tries: [(&[&str], _, _); 2] = [
        (&["--authority", &certificate], "unused", ANSWER),
        (&["--tls"], "unused", "UnknownIssuer"),
    ];
    ask_over_nats(
        &settings,
        NatsOptions::default().authority(&certificate),
        &tries,
    )
    .await;
}
