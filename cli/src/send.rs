//! `enact send`: KQML messages from the shell, and whatever comes back.

use std::future::poll_fn;
use std::io::{self, Read};
use std::process::ExitCode;
use std::time::Duration;

use enact::__private::Status;
use enact::kqml::{Message, Reader};
use enact::transport::{self, Address, Event, Transport};
use miette::{IntoDiagnostic, WrapErr, bail, ensure};
use tokio::time::{sleep, timeout};

use crate::{network, output};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const BUSY_PAUSE: Duration = Duration::from_millis(5);
/// The first byte of what a TLS server answers to plain text.
const TLS_ALERT: u8 = 21;

/// Send KQML messages, and print the answers one to a line
#[derive(clap::Args)]
#[command(after_help = "\
It stops at a reply, eos, sorry or error for the last message, or when nothing more comes. It exits
with 1 if any answer is an error, or if the last message has a :reply-with and gets no answer.

Example:
  enact send 127.0.0.1:6200 '(broker-one :reply-with q :content (ask-one :content (price ibm ?p)))'")]
pub(crate) struct Args {
    /// A facilitator or an agent: HOST:PORT for TCP, or a udp://, tcp://, http:// or nats:// address
    #[arg(value_name = "ADDR", value_parser = network::address)]
    to: Address,
    /// The messages, which are sent as they are; without any, standard input is read
    #[arg(value_name = "MESSAGE")]
    messages: Vec<String>,
    /// How long to wait for each further answer
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    wait: Duration,
    /// Print answers until interrupted, as for a monitor
    #[arg(long, conflicts_with = "wait")]
    follow: bool,
    #[command(flatten)]
    tls: network::TlsArgs,
    /// The name that the other side's certificate must have
    #[arg(
        long,
        value_name = "NAME",
        default_value = "facilitator",
        requires = "certificate"
    )]
    peer: String,
    #[command(flatten)]
    nats: network::NatsArgs,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let mut input = Vec::new();
    if args.messages.is_empty() {
        io::stdin().read_to_end(&mut input).into_diagnostic()?;
    }
    // An argument may be a file's text too, as in "$(cat ask.kqml)".
    let texts = args.messages.iter().map(String::as_bytes).chain([&*input]);
    let texts = texts.map(|it| it.strip_prefix(BYTE_ORDER_MARK).unwrap_or(it));
    let text = texts.collect::<Vec<_>>().join(&b'\n');
    let messages = read(&text).wrap_err("nothing was sent, since this is not KQML")?;
    ensure!(!messages.is_empty(), "there is no message to send");
    network::block_on(async {
        let security = args.nats.security(&args.tls, &args.to)?;
        let (transport, to) = enact::__private::client(&security, &args.peer, &args.to)?;
        let sending = send(&*transport, &to, &messages);
        let printing = print_answers(&*transport, args, &messages);
        let outcome = tokio::try_join!(sending, printing);
        transport.close().await;
        outcome.map(|((), status)| status)
    })
}

fn read(bytes: &[u8]) -> miette::Result<Vec<Message>> {
    let mut reader = Reader::new();
    reader.push(bytes);
    reader.finish();
    Ok(std::iter::from_fn(|| reader.read()).collect::<Result<_, _>>()?)
}

async fn send(transport: &dyn Transport, to: &Address, messages: &[Message]) -> miette::Result<()> {
    for message in messages {
        let line = format!("{message}\n");
        while let Err(error) = transport.send(to, line.as_bytes()) {
            if !matches!(error, transport::Error::Busy(_)) {
                return Err(error.into());
            }
            sleep(BUSY_PAUSE).await;
        }
    }
    Ok(())
}

async fn print_answers(
    transport: &dyn Transport,
    args: &Args,
    sent: &[Message],
) -> miette::Result<ExitCode> {
    let wait = if args.follow {
        Duration::MAX
    } else {
        args.wait
    };
    let label = sent
        .last()
        .and_then(|last| last.get("reply-with"))
        .filter(|it| !it.is("nil"));
    let is_for_many = sent
        .last()
        .is_some_and(|last| last.is("recruit-all") || last.is("broadcast"));
    let (mut status, mut is_answered) = (ExitCode::SUCCESS, false);
    while let Ok(event) = timeout(wait, poll_fn(|cx| transport.poll_receive(cx))).await {
        let packet = match event {
            Event::Packet(packet) => packet,
            Event::Response(response) => match response.status {
                Status::Accepted => continue,
                Status::Unavailable(cause) | Status::Refused(cause) => {
                    bail!("{} did not take the messages: {cause}", args.to)
                }
            },
            Event::TooLarge(_, _, cause) => {
                bail!("a message is too large for {}: {cause}", args.to)
            }
            _ if args.to.scheme() == "nats" => bail!(
                help = "`enact send --help` lists the flags for a login and for TLS",
                "the connection with {} could not be made, or has ended",
                args.to
            ),
            _ => bail!(
                help = "check that an agent or a facilitator is listening there",
                "the connection with {} could not be made, or has ended",
                args.to
            ),
        };
        ensure!(
            packet.bytes.first() != Some(&TLS_ALERT),
            help = "give `--certificate`, `--key` and `--authority`",
            "{} takes only TLS",
            args.to
        );
        for answer in read(&packet.bytes).wrap_err("the answer is not KQML")? {
            if answer.is("error") {
                status = ExitCode::FAILURE;
            }
            output::line(&answer)?;
            if output::is_closed() {
                return Ok(status);
            }
            let cited = answer.get("in-reply-to").map(ToString::to_string);
            let is_for_last = match label {
                Some(label) => cited.is_some_and(|it| it.eq_ignore_ascii_case(&label.to_string())),
                None => sent.len() == 1,
            };
            is_answered |= is_for_last;
            let is_final = ["reply", "eos", "sorry", "error"]
                .iter()
                .any(|it| answer.is(it));
            if is_for_last && is_final && !is_for_many && !args.follow {
                return Ok(status);
            }
        }
    }
    ensure!(
        is_answered || label.is_none(),
        help = "`--wait` allows longer",
        "no answer came within {wait:?}"
    );
    Ok(status)
}
