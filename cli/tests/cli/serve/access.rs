//! Who reaches a gateway, and how it starts and stops.

use std::net::TcpListener;
use std::process::Command;

use rcgen::{CertificateParams, KeyPair};
use serde_json::json;
use tempfile::TempDir;

use super::gateway::{Gateway, PURCHASE, assert_refused, beside_a_socket, serve};
use crate::support::{Finished, purchase, write};

const AUTHORIZATION: &str = "Authorization";

fn finish(command: &mut Command) -> Finished {
    command.output().unwrap().into()
}

#[test]
fn a_request_needs_the_token_and_must_be_for_this_host_from_no_other_site() {
    let (folder, (config, _sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let mut command = serve(&folder, &purchase(), &[&config]);
    let gateway = Gateway::start(
        command
            .env("ENACT_TOKEN", "k1")
            .args(["--host", "shop.test"]),
    );
    let (stranger, fig) = (gateway.client(), json!({"item": "fig"}));
    let bob = stranger.with(AUTHORIZATION, "Bearer k1");
    for path in ["/v1/forms", "/openapi.json", "/", "/mcp"] {
        assert_refused(stranger.request("GET", path, ""), 401, "Bearer");
    }
    for (name, value, status, says) in [
        (AUTHORIZATION, "Bearer k2", 401, "token is wrong"),
        (AUTHORIZATION, "k1", 401, "Bearer TOKEN"),
        ("Host", "other.test", 403, "`--host`"),
        ("Origin", "https://other.test", 403, "another site"),
        ("Origin", "null", 403, "another site"),
    ] {
        assert_refused(bob.with(name, value).try_send("RFQ", &fig), status, says);
    }
    assert_eq!(bob.get("/v1/events"), json!({"events": []}));
    bob.with("Origin", &gateway.url).send("RFQ", &fig);
    bob.with("Host", "shop.test:443").send("RFQ", &fig);
}

#[test]
fn each_token_reaches_only_its_own_party() {
    let folder = TempDir::new().unwrap();
    let [(bob, _a), (sally, _b)] = ["bob", "sally"].map(|it| beside_a_socket(it, ""));
    let mut command = serve(&folder, &purchase(), &[&bob, &sally]);
    command.env("ENACT_TOKEN_BOB", "b");
    for (token, says) in [(None, "ENACT_TOKEN_SALLY"), (Some("b"), "the same token")] {
        let mut command = serve(&folder, &purchase(), &[&bob, &sally]);
        command
            .envs([("ENACT_TOKEN_BOB", "b")])
            .envs(token.map(|it| ("ENACT_TOKEN_SALLY", it)));
        finish(command.args(["--listen", "127.0.0.1:0"])).assert_fault(says);
    }
    let gateway = Gateway::start(command.env("ENACT_TOKEN_SALLY", "s"));
    let party = |token| (gateway.client().with(AUTHORIZATION, token)).with("Idempotency-Key", "1");
    let (bob, sally, fig) = (party("Bearer b"), party("Bearer s"), json!({"item": "fig"}));
    assert_eq!(gateway.client().request("GET", "/v1/forms", "").0, 401);
    bob.send("RFQ", &fig);
    assert_refused(sally.try_send("RFQ", &fig), 409, "only the `Buyer`");
    assert_eq!(sally.get("/v1/events"), json!({"events": []}));
    assert_eq!(sally.get("/v1/systems")["agent"], "sally");
}

/// The port is taken, so one that passes the checks fails to listen, and none leaves loopback.
#[test]
fn off_loopback_it_needs_a_token_and_tls_or_insecure() {
    let (folder, taken) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0"));
    let port = taken.as_ref().unwrap().local_addr().unwrap().port();
    let [certificate, key] = certify(&folder, "bob");
    let tls = format!(
        "tls = {{ certificate = '{certificate}', key = '{key}', authority = '{certificate}' }}"
    );
    let (all, own) = (format!("0.0.0.0:{port}"), format!("127.0.0.1:{port}"));
    let passed = "already in use";
    for (token, settings, flags, says) in [
        (None, "", format!("{all} --insecure"), "needs a token"),
        (None, "", format!("{own} --host shop.test"), "needs a token"),
        (Some("k"), "", all.clone(), "needs TLS or `insecure`"),
        (Some("k"), "", format!("{all} --insecure"), passed),
        (Some("k"), "insecure = true", all.clone(), passed),
        (Some("k"), &tls, all.clone(), passed),
        (Some(""), "", own.clone(), "cannot be empty"),
        (None, "", port.to_string(), "HOST:PORT"),
        (
            None,
            "",
            format!("{own} --certificate none --key none"),
            "cannot read a certificate",
        ),
    ] {
        let mut command = serve(&folder, &purchase(), &[&beside_a_socket("bob", settings).0]);
        command
            .envs(token.map(|it| ("ENACT_TOKEN", it)))
            .arg("--listen");
        finish(command.args(flags.split(' '))).assert_fault(says);
    }
}

/// The files of a certificate for this name, and of its key.
fn certify(folder: &TempDir, name: &str) -> [String; 2] {
    let (key, subject) = (
        KeyPair::generate().unwrap(),
        CertificateParams::new([name.to_owned()]),
    );
    let certificate = subject.unwrap().self_signed(&key).unwrap();
    [
        ("cert.pem", certificate.pem()),
        ("key.pem", key.serialize_pem()),
    ]
    .map(|(file, text)| write(&folder.path().join(file), text))
}

#[test]
#[ignore = "needs curl"]
fn it_serves_https() {
    let (folder, (config, _sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let [certificate, key] = certify(&folder, "127.0.0.1");
    let mut command = serve(&folder, &purchase(), &[&config]);
    let gateway = Gateway::start(command.args(["--certificate", &certificate, "--key", &key]));
    assert!(gateway.url.starts_with("https://"));
    let forms = super::polling::curl(&["--cacert", &certificate], &gateway, "/v1/forms");
    assert_eq!(forms["forms"][0]["message"], "RFQ");
}

#[test]
#[ignore = "needs curl"]
fn it_serves_https_with_the_agents_own_certificate_and_asks_for_none() {
    let folder = TempDir::new().unwrap();
    let [certificate, key] = certify(&folder, "bob");
    let sally = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!(
        "name = 'bob'\nagents = {{ bob = 'tcp://127.0.0.1:0', sally = 'tcp://{}' }}\n{PURCHASE}\n\
         tls = {{ certificate = '{certificate}', key = '{key}', authority = '{certificate}' }}",
        sally.local_addr().unwrap()
    );
    let start = |host| {
        let mut command = serve(&folder, &purchase(), &[&config]);
        Gateway::start(command.env("ENACT_TOKEN", "k").args(["--host", host]))
    };
    assert!(start("proxy.test").url.starts_with("http://"));

    let mut gateway = start("bob");
    let port = gateway.url.strip_prefix("https://127.0.0.1:").unwrap();
    let resolve = format!("bob:{port}:127.0.0.1");
    gateway.url = format!("https://bob:{port}");
    let flags = [
        "--cacert",
        &certificate,
        "--resolve",
        &resolve,
        "--oauth2-bearer",
        "k",
    ];
    let forms = super::polling::curl(&flags, &gateway, "/v1/forms");
    assert_eq!(forms["forms"][0]["message"], "RFQ");
}

#[test]
fn each_line_of_its_log_has_the_time() {
    let folder = TempDir::new().unwrap();
    let [(bob, _a), (sally, _b)] = ["bob", "sally"].map(|it| beside_a_socket(it, ""));
    let mut command = serve(&folder, &purchase(), &[&bob, &sally]);
    // It warns that the first is not used, and then exits, since there is no such message.
    command.envs([
        ("ENACT_TOKEN", "k"),
        ("ENACT_TOKEN_BOB", "b"),
        ("ENACT_TOKEN_SALLY", "s"),
    ]);
    let log = finish(command.args(["--listen", "127.0.0.1:0", "--allow-send", "Nothing"])).stderr;
    let (time, rest) = log.split_once(' ').unwrap();
    assert!(
        time.parse::<enact::Timestamp>().is_ok() && rest.contains("WARN"),
        "{log}"
    );
}

#[test]
#[cfg(unix)]
fn it_ends_at_a_signal_or_when_its_parent_closes_its_input() {
    let (folder, (config, _sally)) = (TempDir::new().unwrap(), beside_a_socket("bob", ""));
    let mut gateway = Gateway::start(&mut serve(&folder, &purchase(), &[&config]));
    drop(gateway.child.stdin.take());
    gateway.client().get("/v1/forms");
    crate::support::signal(&gateway.child, "TERM");
    assert!(gateway.child.wait().unwrap().success());

    let mut command = serve(&folder, &purchase(), &[&config]);
    let mut gateway = Gateway::start(command.arg("--exit-with-stdin"));
    gateway.client().get("/v1/forms");
    drop(gateway.child.stdin.take());
    assert!(gateway.child.wait().unwrap().success());
}
