//! A mail system in this process, with as much of SMTP and IMAP as the transport uses.

use std::collections::VecDeque;
use std::io;

use enact::transport::MailOptions;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;

use crate::nats::conformance::soon;

/// It has a runtime of its own, so that its tasks do not count as a transport's.
pub(super) struct Post {
    state: watch::Sender<State>,
    ports: [u16; 2],
    runtime: Option<Runtime>,
}

#[derive(Default)]
pub(super) struct State {
    /// What SMTP has taken, whether or not it was delivered.
    pub(super) submitted: Vec<Stored>,
    /// What has reached a mailbox. A mail's number is its position, from 1.
    pub(super) delivered: Vec<Stored>,
    /// Whether what is submitted goes no further.
    pub(super) is_losing: bool,
    /// The answers to the next `RCPT` commands, in place of a success.
    pub(super) refusals: VecDeque<&'static str>,
    /// Whether IMAP lacks `IDLE` and `UIDPLUS`.
    pub(super) is_basic: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stored {
    pub(super) user: String,
    pub(super) text: String,
    /// How often its body has been fetched.
    pub(super) fetches: usize,
    pub(super) is_marked: bool,
    pub(super) is_expunged: bool,
}

impl State {
    fn inbox(&self, user: &str) -> impl Iterator<Item = (usize, &Stored)> {
        (1..)
            .zip(&self.delivered)
            .filter(move |(_, it)| it.user == user && !it.is_expunged)
    }

    pub(super) fn count(&self, user: &str) -> usize {
        self.inbox(user).count()
    }
}

impl Post {
    pub(super) fn start() -> Self {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let state = watch::Sender::new(State::default());
        let ports = [true, false].map(|is_smtp| {
            let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            listener.set_nonblocking(true).unwrap();
            let (port, state) = (listener.local_addr().unwrap().port(), state.clone());
            runtime.spawn(async move {
                let listener = TcpListener::from_std(listener).unwrap();
                while let Ok((stream, _)) = listener.accept().await {
                    let session = Session::new(stream, state.clone());
                    if is_smtp {
                        tokio::spawn(session.smtp());
                    } else {
                        tokio::spawn(session.imap());
                    }
                }
            });
            port
        });
        Self {
            state,
            ports,
            runtime: Some(runtime),
        }
    }

    pub(super) fn options(&self, user: &str) -> MailOptions {
        let [smtp, imap] = self.ports;
        MailOptions::new(format!("smtp://:{smtp}"), format!("imap://:{imap}"))
            .password(user, "hunter2")
    }

    pub(super) fn state(&self) -> watch::Ref<'_, State> {
        self.state.borrow()
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(change);
    }

    pub(super) async fn until(&self, is_so: impl FnMut(&State) -> bool) {
        soon(self.state.subscribe().wait_for(is_so)).await.unwrap();
    }

    /// Puts a mail in a mailbox.
    pub(super) fn deliver(&self, user: &str, text: &str) {
        self.change(|it| it.delivered.push(stored(user, text)));
    }
}

impl Drop for Post {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

fn stored(user: &str, text: &str) -> Stored {
    Stored {
        user: user.to_owned(),
        text: text.to_owned(),
        ..Stored::default()
    }
}

struct Session {
    lines: Lines<BufReader<OwnedReadHalf>>,
    writer: OwnedWriteHalf,
    state: watch::Sender<State>,
    /// The recipient, or the one who has logged in.
    user: String,
}

impl Session {
    fn new(stream: TcpStream, state: watch::Sender<State>) -> Self {
        stream.set_nodelay(true).unwrap();
        let (reader, writer) = stream.into_split();
        Self {
            lines: BufReader::new(reader).lines(),
            writer,
            state,
            user: String::new(),
        }
    }

    async fn say(&mut self, text: &str) -> io::Result<()> {
        self.writer
            .write_all(format!("{text}\r\n").as_bytes())
            .await
    }

    async fn hear(&mut self) -> io::Result<String> {
        let line = self.lines.next_line().await?;
        line.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }

    async fn smtp(mut self) -> io::Result<()> {
        self.say("220 mock").await?;
        loop {
            let (line, mut answer) = (self.hear().await?, "250 ok");
            if let Some(recipient) = line.strip_prefix("RCPT TO:<") {
                recipient
                    .split('@')
                    .next()
                    .unwrap()
                    .clone_into(&mut self.user);
                (self.state).send_modify(|it| answer = it.refusals.pop_front().unwrap_or(answer));
            } else if line == "DATA" {
                self.say("354 go on").await?;
                let mut mail = stored(&self.user, "");
                loop {
                    match &*self.hear().await? {
                        "." => break,
                        line => mail.text.extend([line, "\r\n"]),
                    }
                }
                self.state.send_modify(|it| {
                    it.delivered.extend((!it.is_losing).then(|| mail.clone()));
                    it.submitted.push(mail);
                });
            } else if line == "STARTTLS" {
                answer = "502 not here";
            }
            self.say(answer).await?;
        }
    }

    async fn imap(mut self) -> io::Result<()> {
        self.say("* OK mock").await?;
        // How many mails there were at the last search.
        let mut searched = 0;
        loop {
            let line = self.hear().await?;
            let (words, mut answers) = (line.split(' ').collect::<Vec<_>>(), Vec::new());
            let mut status = "OK";
            match words[1..] {
                ["LOGIN", user, "\"hunter2\""] => user.trim_matches('"').clone_into(&mut self.user),
                ["CAPABILITY"] if self.state.borrow().is_basic => {
                    answers.push("* CAPABILITY IMAP4rev1".to_owned());
                }
                ["CAPABILITY"] => answers.push("* CAPABILITY IMAP4rev1 IDLE UIDPLUS".to_owned()),
                ["SELECT", "\"INBOX\""] => answers.push("* OK [UIDVALIDITY 1] ok".to_owned()),
                ["UID", "SEARCH", "UID", range, "UNDELETED", "SINCE", _] => {
                    let first: usize = range.trim_end_matches(":*").parse().unwrap();
                    let state = self.state.borrow();
                    let found = state
                        .inbox(&self.user)
                        .filter(|(uid, it)| *uid >= first && !it.is_marked);
                    let uids: Vec<_> = found.map(|it| format!(" {}", it.0)).collect();
                    answers.push(format!("* SEARCH{}", uids.concat()));
                    searched = state.delivered.len();
                }
                ["UID", command, uids, ..] => self.state.send_modify(|state| {
                    for uid in uids.split(',').map(|it| it.parse::<usize>().unwrap()) {
                        answers.extend(state.delivered[uid - 1].obey(uid, command, &line));
                    }
                }),
                ["IDLE"] if !self.state.borrow().is_basic => self.idle(searched).await?,
                ["NOOP" | "LOGOUT"] => {}
                _ => status = "NO",
            }
            answers.push(format!("{} {status} done", words[0]));
            self.say(&answers.join("\r\n")).await?;
        }
    }

    /// It counts everybody's mail, which only makes for more searches.
    async fn idle(&mut self, searched: usize) -> io::Result<()> {
        self.say("+ idling").await?;
        let mut state = self.state.subscribe();
        let news = async {
            state
                .wait_for(|it| it.delivered.len() > searched)
                .await
                .unwrap()
                .delivered
                .len()
        };
        let count = tokio::select! {
            done = self.hear() => return done.map(drop),
            count = news => count,
        };
        self.say(&format!("* {count} EXISTS")).await?;
        self.hear().await.map(drop)
    }
}

impl Stored {
    fn obey(&mut self, uid: usize, command: &str, line: &str) -> Option<String> {
        self.is_marked |= command == "STORE";
        self.is_expunged |= command == "EXPUNGE" && self.is_marked;
        if command != "FETCH" {
            return None;
        }
        assert!(line.contains("BODY.PEEK["), "this would mark it as read");
        let (name, text) = if line.contains("[HEADER]") {
            (
                "BODY[HEADER]<0>",
                self.text.split_inclusive("\r\n\r\n").next().unwrap(),
            )
        } else {
            self.fetches += 1;
            ("BODY[]", &*self.text)
        };
        let (size, length) = (self.text.len(), text.len());
        Some(format!(
            "* {uid} FETCH (UID {uid} RFC822.SIZE {size} {name} {{{length}}}\r\n{text})"
        ))
    }
}
