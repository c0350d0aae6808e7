//! The task that reads and writes one connection.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;

use crate::transport::framing::{Frame, Framer};
use crate::transport::outbox::Outbox;
use crate::transport::{Address, Event, Packet};

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A peer that takes no bytes for this long is dropped, and a quiet one is probed.
const STALL_TIME: Duration = Duration::from_mins(1);
/// How long a closing connection waits for the peer to close too. Closing with unread input
/// resets a connection, which can lose what was written last.
const LINGER_TIME: Duration = Duration::from_millis(250);
const READ_BUFFER: usize = 16 << 10;

pub(super) struct Connection {
    pub(super) peer: Address,
    pub(super) outbox: Arc<Outbox>,
    pub(super) report: mpsc::Sender<Event>,
}

impl Connection {
    /// Reports `Closed` exactly once, after every packet.
    pub(super) async fn run(self, accepted: Option<TcpStream>) {
        let mut has_reported = false;
        let outcome = tokio::select! {
            biased;
            () = self.outbox.abandoned() => Ok(()),
            outcome = self.serve(accepted, &mut has_reported) => outcome,
        };
        if let Err(error) = outcome {
            tracing::info!(peer = %self.peer, %error, "a connection failed");
        }
        if !has_reported {
            self.report(Event::Closed(self.peer.clone())).await;
        }
    }

    async fn serve(&self, accepted: Option<TcpStream>, has_reported: &mut bool) -> io::Result<()> {
        let mut stream = match accepted {
            Some(stream) => stream,
            None => timeout(CONNECT_TIME, self.connect()).await??,
        };
        stream.set_nodelay(true)?;
        SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(STALL_TIME))?;
        let (input, output) = stream.split();
        let mut reading = std::pin::pin!(async {
            let outcome = self.read(input).await;
            self.report(Event::Closed(self.peer.clone())).await;
            *has_reported = true;
            outcome
        });
        let mut writing = std::pin::pin!(self.write(output));
        tokio::select! {
            biased;
            read = &mut reading => {
                read?;
                writing.await
            }
            // What the peer sent before the end is still delivered.
            written = &mut writing => written.and(timeout(LINGER_TIME, reading).await.unwrap_or(Ok(()))),
        }
    }

    async fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect(&*self.peer.resolve().await?).await
    }

    async fn read(&self, input: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut input = BufReader::with_capacity(READ_BUFFER, input);
        let mut framer = Framer::with_json();
        loop {
            let mut bytes = input.fill_buf().await?;
            let length = bytes.len();
            if length == 0 {
                self.deliver(framer.finish()).await;
                return Ok(());
            }
            let mut held: Option<Frame> = None;
            while let Some(frame) = framer.next_frame(&mut bytes) {
                match &mut held {
                    Some(held) if held.joins && frame.joins => held.bytes.extend(frame.bytes),
                    _ => self.deliver(held.replace(frame)).await,
                }
            }
            self.deliver(held).await;
            input.consume(length);
        }
    }

    async fn write(&self, mut output: impl AsyncWrite + Unpin) -> io::Result<()> {
        while let Some(bytes) = self.outbox.take().await {
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                if timeout(STALL_TIME, output.write_buf(&mut rest)).await?? == 0 {
                    return Err(io::ErrorKind::WriteZero.into());
                }
            }
        }
        output.shutdown().await
    }

    async fn deliver(&self, frame: Option<Frame>) {
        if let Some(frame) = frame {
            let packet = Packet::new(self.peer.clone(), frame.bytes);
            self.report(Event::Packet(packet)).await;
        }
    }

    async fn report(&self, event: Event) {
        // This fails only while the transport closes, when nobody wants events.
        let _ = self.report.send(event).await;
    }
}
