//! The TLS flags of `enact facilitator` and `enact send`.

use rcgen::{CertificateParams, Issuer, KeyPair};

use crate::facilitator::Running;
use crate::support::{enact, write};

#[test]
fn the_facilitator_and_a_sender_prove_their_names() {
    let folder = tempfile::tempdir().unwrap();
    let (root, root_key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    let authority = root.self_signed(&root_key).unwrap().pem();
    let authority = write(&folder.path().join("authority.pem"), authority);
    let issuer = Issuer::new(root, root_key);
    let [hub, ann] = ["facilitator", "ann"].map(|name| {
        let key = KeyPair::generate().unwrap();
        let subject = CertificateParams::new([name.to_owned()]).unwrap();
        let certificate = subject.signed_by(&key, &issuer).unwrap().pem();
        let file = write(
            &folder.path().join(name),
            certificate + &key.serialize_pem(),
        );
        [
            ("certificate", &file),
            ("key", &file),
            ("authority", &authority),
        ]
        .map(|(flag, path)| format!("--{flag}={path}"))
    });
    let facilitator = Running::with(&hub.each_ref().map(String::as_str));
    let register = |name: &str, flags: &[&str]| {
        let message = format!("(register :name {name} :reply-with r)");
        enact(&[&["send", "--wait=60", &facilitator.socket, &message], flags].concat())
    };
    let ann = ann.each_ref().map(String::as_str);

    assert!(register("ann", &ann).success().stdout.starts_with("(reply"));
    let taken = register("bob", &ann);
    assert!(taken.status == 1 && taken.stdout.contains("not proved the name `bob`"));
    register("ann", &[&ann[..], &["--peer=sally"]].concat()).assert_fault("not valid for name");
    register("ann", &[]).assert_fault("takes only TLS");
    assert_eq!(register("ann", &ann[..1]).status, 2);
}
