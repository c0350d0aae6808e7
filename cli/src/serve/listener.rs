//! Accepts connections, and ends those that are too slow.

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use enact_gateway::internal::READ_PATIENCE;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use miette::{IntoDiagnostic, miette};
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Sleep, sleep, timeout};
use tokio_rustls::TlsAcceptor;

/// Further connections wait in the system's queue.
const MAX_CONNECTIONS: usize = 4096;
/// How long a client may leave an answer unread.
const WRITE_PATIENCE: Duration = Duration::from_secs(30);
/// How long the rest of a refused request is read, and dropped.
const LINGER: Duration = Duration::from_secs(10);

pub(super) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub(super) async fn bind(
        address: SocketAddr,
        tls: Option<ServerConfig>,
    ) -> miette::Result<Self> {
        let socket = TcpListener::bind(address).await.map_err(|error| {
            miette!(
                help = "give --listen a free address of this machine; port 0 picks a free port",
                "cannot listen on {address}: {error}"
            )
        })?;
        Ok(Self {
            address: socket.local_addr().into_diagnostic()?,
            socket,
            tls: tls.map(|it| Arc::new(it).into()),
        })
    }

    pub(super) fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.address)
    }

    /// Connections outlive this, so that what is being sent at a shutdown is still answered.
    pub(super) async fn serve(self, routes: Router) {
        let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(place) = places.clone().acquire_owned().await {
            match self.socket.accept().await {
                Ok((stream, peer)) => {
                    let (tls, routes) = (self.tls.clone(), routes.clone());
                    tokio::spawn(async move {
                        if let Err(error) = converse(stream, tls, routes).await {
                            tracing::debug!(%peer, %error, "an HTTP connection failed");
                        }
                        drop(place);
                    });
                }
                Err(error) => {
                    tracing::warn!(%error, "the gateway cannot accept a connection");
                    sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }
}

async fn converse(stream: TcpStream, tls: Option<TlsAcceptor>, routes: Router) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let stream = Impatient {
        stream,
        stalled: None,
    };
    match tls {
        Some(tls) => answer(timeout(READ_PATIENCE, tls.accept(stream)).await??, routes).await,
        None => answer(stream, routes).await,
    }
}

async fn answer(mut stream: impl AsyncRead + AsyncWrite + Unpin, routes: Router) -> io::Result<()> {
    let mut builder = http1::Builder::new();
    (builder.timer(TokioTimer::new())).header_read_timeout(READ_PATIENCE);
    let service = TowerToHyperService::new(routes);
    let outcome = (builder.serve_connection(TokioIo::new(&mut stream), service)).await;
    if !outcome.as_ref().is_err_and(hyper::Error::is_timeout) {
        // A client that is still sending what has been refused would otherwise never see why.
        _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    }
    outcome.map_err(io::Error::other)
}

/// A stream on which a write fails once it has made no progress for too long.
struct Impatient {
    stream: TcpStream,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for Impatient {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(context, bytes);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let stalled = (self.stalled).get_or_insert_with(|| Box::pin(sleep(WRITE_PATIENCE)));
        ready!(stalled.as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
