//! Opens and accepts connections, with TLS if there is any, and gives up on those that stall.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use smol_str::SmolStr;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep, timeout};

use crate::transport::{Address, Security};

/// For connecting and for a TLS handshake, unless the idle time is shorter.
const OPENING_TIME: Duration = Duration::from_secs(10);
/// A peer that has been quiet for this long is probed.
const PROBE_TIME: Duration = Duration::from_mins(1);

trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// A connection whose writes fail once the peer has taken nothing for the idle time.
pub(in crate::transport) struct Stream {
    inner: Box<dyn Duplex>,
    patience: Duration,
    stall: Option<Pin<Box<Sleep>>>,
}

impl Stream {
    fn new(inner: impl Duplex + 'static, security: &Security) -> Self {
        Self {
            inner: Box::new(inner),
            patience: security.idle,
            stall: None,
        }
    }

    /// Connects to a peer, which has then proved the name that its address asks for.
    pub(in crate::transport) async fn dial(
        peer: &Address,
        security: &Security,
    ) -> io::Result<Self> {
        let opening = async {
            let stream = TcpStream::connect(&*peer.resolve().await?).await?;
            tune(&stream)?;
            #[cfg(feature = "tls")]
            if let Some(tls) = &security.tls {
                let unnamed = || io::Error::other("it is not known whose certificate to expect");
                if let Some(name) = peer.meant().ok_or_else(unnamed)?.name() {
                    return Ok(Self::new(tls.connect(stream, name).await?, security));
                }
            }
            Ok(Self::new(stream, security))
        };
        timeout(OPENING_TIME.min(security.idle), opening).await?
    }

    /// Takes a peer's connection, and tells the names that the peer proved.
    pub(super) async fn accept(
        stream: TcpStream,
        security: &Security,
    ) -> io::Result<(Self, Arc<[SmolStr]>)> {
        let opening = async {
            tune(&stream)?;
            #[cfg(feature = "tls")]
            if let Some(tls) = &security.tls
                && (security.plain.is_empty() || starts_tls(&stream).await?)
            {
                let (stream, names) = tls.accept(stream).await?;
                return Ok((Self::new(stream, security), names));
            }
            Ok((Self::new(stream, security), Arc::default()))
        };
        timeout(OPENING_TIME.min(security.idle), opening).await?
    }

    fn watch<T>(
        &mut self,
        cx: &mut Context<'_>,
        write: impl FnOnce(Pin<&mut Box<dyn Duplex>>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let written = write(Pin::new(&mut self.inner), cx);
        if written.is_ready() {
            self.stall = None;
            return written;
        }
        let patience = self.patience;
        let stall = self.stall.get_or_insert_with(|| Box::pin(sleep(patience)));
        ready!(stall.as_mut().poll(cx));
        let stalled = io::Error::new(io::ErrorKind::TimedOut, "the peer takes no bytes");
        Poll::Ready(Err(stalled))
    }
}

/// Makes a stream send small messages at once, and notice a peer that has vanished.
fn tune(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    SockRef::from(stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE_TIME))
}

/// No KQML, JSON or HTTP starts as a handshake does.
#[cfg(feature = "tls")]
async fn starts_tls(stream: &TcpStream) -> io::Result<bool> {
    let mut first = [0];
    stream.peek(&mut first).await?;
    Ok(first[0] == u8::from(rustls::ContentType::Handshake))
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.watch(cx, |inner, cx| inner.poll_write(cx, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch(cx, AsyncWrite::poll_flush)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.watch(cx, AsyncWrite::poll_shutdown)
    }
}
