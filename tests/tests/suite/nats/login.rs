//! Credentials and TLS, from a configuration file.

use std::fs;
use std::path::Path;

use enact::transport::{self, NatsOptions, Security, Transport};
use enact::{Agent, Config, SetupError};
use enact_tests::log::Log;
use enact_tests::nats::Nats;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use super::conformance::{message, receive};

/// Starts sally with this under `[nats]`, and sees that the server took her in.
async fn start(server: &Nats, folder: &Path, settings: &str) -> Result<(), SetupError> {
    let text = format!(
        "name = 'sally'\nagents.sally = '{}'\n[nats]\n{settings}",
        server.url()
    );
    let config = Config::from_toml(&text, folder.join("sally.toml"))?;
    assert!(!format!("{config:?}").contains("hunter"));
    let log = Log::capture();
    Agent::builder(config).start().await?.shutdown().await;
    assert!(
        !log.text().contains("WARN") && !log.text().contains("hunter"),
        "{}",
        log.text()
    );
    Ok(())
}

async fn is_refused(server: &Nats, folder: &Path, settings: &str, reason: &str) {
    let refusal = format!("{:?}", start(server, folder, settings).await.unwrap_err());
    assert!(
        refusal.contains(reason) && !refusal.contains("hunter"),
        "{refusal}"
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_password_comes_from_the_text_a_file_or_the_environment() {
    let password = env!("CARGO_PKG_NAME");
    let server = Nats::start_with(&format!(
        "authorization {{ users = [{{ user: a, password: hunter2 }}, {{ user: b, password: {password} }}] }}"
    ));
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("secret"), "\u{feff}hunter2\r\n").unwrap();
    for settings in [
        "user = 'a'\npassword = 'hunter2'",
        "user = 'a'\npassword = { file = 'secret' }",
        "user = 'b'\npassword = { env = 'CARGO_PKG_NAME' }",
    ] {
        start(&server, folder, settings).await.unwrap();
    }
    let wrong = "user = 'a'\npassword = 'hunter3'";
    is_refused(&server, folder, wrong, "refused the credentials").await;
    is_refused(&server, folder, "", "wants credentials").await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_agent_with_no_queue_is_refused_at_the_start_too() {
    let server = Nats::start_with("authorization { token: hunter2 }");
    let start = async |token| {
        let url = server.url();
        let text = format!(
            "name = 'bob'\nnats.token = '{token}'\n[agents]\nbob = 'local://'\nsally = '{url}'"
        );
        Agent::builder(Config::from_toml(&text, "bob.toml")?)
            .start()
            .await
    };
    start("hunter2").await.unwrap().shutdown().await;
    let refusal = start("hunter3").await.err().unwrap().to_string();
    assert!(refusal.contains("refused the credentials"), "{refusal}");
}

/// The keys in these fixtures were made for this test, and guard nothing.
#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_nkey_or_a_credentials_file_logs_in() {
    let folder = enact_tests::here("tests/suite/nats/keys");
    let server = |file| Nats::start_with(&fs::read_to_string(folder.join(file)).unwrap());
    let by_nkey = server("nkey.conf");
    start(&by_nkey, &folder, "nkey = { file = 'sally.nk' }")
        .await
        .unwrap();
    is_refused(&by_nkey, &folder, "nkey = 'hunter2'", "not a user's seed").await;
    let by_jwt = server("operator.conf");
    start(&by_jwt, &folder, "credentials = 'sally.creds'")
        .await
        .unwrap();
    is_refused(
        &by_jwt,
        &folder,
        "credentials = 'sally.nk'",
        "cannot take the credentials",
    )
    .await;
}

/// Writes `STEM-authority.pem`, and `STEM.pem` and `STEM.key` for loopback.
pub(crate) fn certify(folder: &Path, stem: &str) {
    let (mut root, root_key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(DnType::CommonName, stem);
    let write = |ending, text| fs::write(folder.join(format!("{stem}{ending}")), text).unwrap();
    write("-authority.pem", root.self_signed(&root_key).unwrap().pem());
    let key = KeyPair::generate().unwrap();
    let subject = CertificateParams::new(["127.0.0.1".into(), "sally".into()]).unwrap();
    write(
        ".pem",
        subject
            .signed_by(&key, &Issuer::new(root, root_key))
            .unwrap()
            .pem(),
    );
    write(".key", key.serialize_pem());
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn tls_checks_the_server_and_shows_a_certificate() {
    const TRUST: &str = "authority = 'server-authority.pem'\n";
    const SHOW: &str = "certificate = 'client.pem'\nkey = 'client.key'\n";
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    certify(folder, "server");
    certify(folder, "client");
    let server = Nats::start_with(&format!(
        "tls {{ cert_file: '{0}/server.pem', key_file: '{0}/server.key', \
         ca_file: '{0}/client-authority.pem', verify: true, timeout: 30 }}",
        folder.display()
    ));
    start(&server, folder, &format!("{TRUST}{SHOW}"))
        .await
        .unwrap();
    let mutual = format!("{TRUST}{SHOW}[tls]\n{SHOW}{TRUST}");
    start(&server, folder, &mutual).await.unwrap();
    for (settings, reason) in [
        ("", "the server wants TLS"),
        (TRUST, "TLS failed"),
        (&format!("tls = true\n{SHOW}"), "UnknownIssuer"),
        (
            &format!("authority = 'client-authority.pem'\n{SHOW}"),
            "UnknownIssuer",
        ),
        ("authority = 'client.key'", "cannot take the authority"),
        (
            "certificate = 'client.pem'\nkey = 'server.key'",
            "cannot take the key",
        ),
        (
            &format!("{TRUST}[tls]\n{SHOW}{TRUST}"),
            "with `[tls]` it needs TLS and credentials",
        ),
    ] {
        is_refused(&server, folder, settings, reason).await;
    }
    is_refused(&Nats::start(), folder, TRUST, "does not offer it").await;

    let options = NatsOptions::default()
        .authority(folder.join("server-authority.pem"))
        .certificate(folder.join("client.pem"), folder.join("client.key"));
    let security = Security::default().nats(options);
    let at = format!("{}/sally", server.url()).parse().unwrap();
    let sally = transport::Nats::bind(&at, &security).await.unwrap();
    sally.send(&at, b"(secret)").unwrap();
    assert_eq!(receive(&sally, 1).await.1, [message("(secret)")]);
}
