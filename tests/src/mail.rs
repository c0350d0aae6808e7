//! Postfix and Dovecot, for one test. Postfix runs only for root.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use tempfile::TempDir;

/// Every user has it.
pub const PASSWORD: &str = "hunter2 \"é\\";

const START_TIME: Duration = Duration::from_mins(1);
/// Runs a server, and kills all its processes when standard input ends: also if the test is killed.
const KEEPER: &str = r#"setsid "$@" & read -r _; kill -s KILL -- "-$!" "$!"; wait"#;

const DOVECOT: &str = "
base_dir = FOLDER/run
state_dir = FOLDER/run
log_path = FOLDER/dovecot.log
protocols = imap lmtp
listen = 127.0.0.1
default_internal_user = nobody
default_internal_group = nogroup
default_login_user = nobody
ssl = required
ssl_cert = <FOLDER/server.pem
ssl_key = <FOLDER/server.key
mail_location = maildir:FOLDER/mail/%n
auth_failure_delay = 0
passdb {
  driver = passwd-file
  args = FOLDER/users
}
userdb {
  driver = static
  args = uid=nobody gid=nogroup
}
service anvil {
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service auth {
  unix_listener auth-postfix {
    user = postfix
  }
}
service imap-login {
  inet_listener imap {
    port = IMAP_PORT
  }
  inet_listener imaps {
    port = IMAPS_PORT
  }
}
";

/// It takes mail only from those who log in, and only for `example.test`. It has no SMTP client.
const POSTFIX: &str = "
compatibility_level = 3.6
queue_directory = FOLDER/queue
data_directory = FOLDER/data
maillog_file = FOLDER/postfix.log
maillog_file_prefixes = FOLDER
myhostname = mail.example.test
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks =
relay_domains =
alias_maps =
default_transport = error:relaying is off
smtpd_relay_restrictions = reject_unauth_destination
smtpd_client_restrictions = permit_sasl_authenticated, reject
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
virtual_mailbox_domains = example.test
virtual_transport = lmtp:unix:FOLDER/run/lmtp
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = FOLDER/run/auth-postfix
smtpd_tls_security_level = encrypt
smtpd_tls_chain_files = FOLDER/server.key, FOLDER/server.pem
";

const SERVICES: &str = "
127.0.0.1:SMTP_PORT inet n - n - - smtpd
127.0.0.1:SMTPS_PORT inet n - n - - smtpd -o smtpd_tls_wrappermode=yes
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
tlsmgr unix - - n - 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
error unix - - n - - error
retry unix - - n - - error
lmtp unix - - n - - lmtp
postlog unix-dgram n - n - 1 postlogd
";

const QUEUES: &str =
    "pid private public incoming active deferred defer bounce trace corrupt hold flush";
const SCHEMES: [&str; 4] = ["smtp", "smtps", "imap", "imaps"];

/// The two servers, on free loopback ports and in a temporary folder. Dropping stops them.
pub struct MailServers {
    keepers: Vec<Child>,
    /// One for each of `SCHEMES`.
    ports: [u16; 4],
    folder: TempDir,
}

impl MailServers {
    /// With a mailbox at `example.test` for each user. `certify` writes `server.pem` and
    /// `server.key` into the folder that it is given.
    pub fn start(users: &[&str], certify: impl FnOnce(&Path)) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path();
        assert_eq!(path.metadata().unwrap().uid(), 0, "Postfix needs root");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        certify(path);
        // Below the ports that are lent to connections, so that they stay free across a restart.
        let mut free = std::iter::repeat_with(|| fastrand::u16(20_000..32_000))
            .filter_map(|port| TcpListener::bind(("127.0.0.1", port)).ok());
        let ports =
            (SCHEMES.map(|_| free.next().unwrap())).map(|it| it.local_addr().unwrap().port());

        let users = users
            .iter()
            .map(|it| [it, "@example.test:{PLAIN}", PASSWORD, "\n"].concat());
        let users: String = users.collect();
        for (name, text) in [
            ("dovecot.conf", DOVECOT),
            ("main.cf", POSTFIX),
            ("master.cf", SERVICES),
            ("users", &users),
        ] {
            let mut text = text.replace("FOLDER", path.to_str().unwrap());
            for (scheme, port) in SCHEMES.iter().zip(ports) {
                text = text.replace(
                    &format!("{}_PORT", scheme.to_uppercase()),
                    &port.to_string(),
                );
            }
            fs::write(path.join(name), text).unwrap();
            // Postfix waits for a file that has only just been written.
            let file = File::open(path.join(name)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_mins(1))
                .unwrap();
        }
        let queues = QUEUES
            .split(' ')
            .map(|it| (format!("queue/{it}"), "postfix"));
        for (name, owner) in queues.chain([("data".into(), "postfix"), ("mail".into(), "nobody")]) {
            let mut install = Command::new("install");
            install.args(["-d", "-o", owner]).arg(path.join(name));
            assert!(install.status().unwrap().success());
        }
        let mut servers = Self {
            keepers: Vec::new(),
            ports,
            folder,
        };
        servers.resume();
        servers
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self, scheme: &str) -> String {
        let position = SCHEMES.iter().position(|it| *it == scheme).unwrap();
        format!("{scheme}://127.0.0.1:{}", self.ports[position])
    }

    /// The names of the files in a user's inbox, which end with their flags.
    pub fn inbox(&self, user: &str) -> Vec<String> {
        let inbox = self.folder().join("mail").join(user);
        let folders = ["new", "cur"]
            .into_iter()
            .flat_map(|it| fs::read_dir(inbox.join(it)));
        let files = folders.flatten().flatten();
        files
            .map(|it| it.file_name().into_string().unwrap())
            .collect()
    }

    /// Kills them with SIGKILL.
    pub fn stop(&mut self) {
        for mut keeper in self.keepers.drain(..).rev() {
            // Waiting closes its standard input.
            keeper.wait().unwrap();
        }
        for port in self.ports {
            self.wait_until(|| TcpListener::bind(("127.0.0.1", port)).is_ok());
        }
    }

    /// Starts them, and returns once each greets a client.
    pub fn resume(&mut self) {
        let folder = self.folder().to_str().unwrap().to_owned();
        self.spawn(
            &["/usr/sbin/dovecot", "-F", "-c", "dovecot.conf"],
            self.ports[2],
        );
        self.spawn(
            &["/usr/lib/postfix/sbin/master", "-c", &folder],
            self.ports[0],
        );
    }

    fn spawn(&mut self, command: &[&str], port: u16) {
        let mut log = File::options();
        let log = log
            .create(true)
            .append(true)
            .open(self.folder().join("start.log"));
        let mut keeper = Command::new("sh");
        keeper.args(["-c", KEEPER, "keeper"]).args(command);
        keeper.current_dir(self.folder()).process_group(0);
        keeper
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log.unwrap());
        self.keepers.push(keeper.spawn().unwrap());
        self.wait_until(|| {
            TcpStream::connect(("127.0.0.1", port)).is_ok_and(|stream| {
                stream.set_read_timeout(Some(START_TIME)).unwrap();
                BufReader::new(stream)
                    .lines()
                    .next()
                    .is_some_and(|it| it.is_ok())
            })
        });
    }

    fn wait_until(&self, is_so: impl Fn() -> bool) {
        let deadline = Instant::now() + START_TIME;
        while !is_so() {
            assert!(
                Instant::now() < deadline,
                "a mail server hangs:\n{}",
                self.logs()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn logs(&self) -> String {
        let read = |name| fs::read_to_string(self.folder().join(name)).unwrap_or_default();
        ["start.log", "postfix.log", "dovecot.log"]
            .map(read)
            .concat()
    }
}

impl Drop for MailServers {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.logs());
        }
        self.stop();
    }
}
