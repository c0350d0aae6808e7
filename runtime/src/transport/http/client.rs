//! Posts what is queued for one peer, and reads the responses.

use std::io;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper::{Request, header};
use hyper_util::rt::TokioIo;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::{CONTENT_TYPE, read};
use crate::transport::Hold;
use crate::transport::links::{Link, Stream};

/// The most responses that one peer may keep open, each on a connection of its own.
const MAX_OPEN: usize = 256;

type Connection = SendRequest<Full<Bytes>>;

pub(super) async fn post_all(link: Link) {
    let mut poster = Poster {
        link: link.clone(),
        idle: Vec::new(),
        drivers: JoinSet::new(),
        responses: JoinSet::new(),
    };
    link.run(poster.run()).await;
    poster.responses.shutdown().await;
    poster.drivers.shutdown().await;
}

struct Poster {
    link: Link,
    idle: Vec<Connection>,
    drivers: JoinSet<hyper::Result<()>>,
    responses: JoinSet<io::Result<Connection>>,
}

impl Poster {
    /// Posts each body only when the one before has been taken in, which keeps them in order.
    async fn run(&mut self) -> io::Result<()> {
        loop {
            tokio::select! {
                biased;
                Some(_) = self.drivers.join_next() => {}
                Some(read) = self.responses.join_next() => self.idle.push(read??),
                body = self.link.outbox.take(), if self.responses.len() < MAX_OPEN => {
                    let Some(body) = body else { return Ok(()) };
                    let (connection, response) = timeout(self.link.terms.security.idle, self.post(body)).await??;
                    let link = self.link.clone();
                    self.responses.spawn(async move {
                        read(&link, response, &Hold::default()).await?;
                        Ok(connection)
                    });
                }
            }
        }
    }

    async fn post(&mut self, body: Vec<u8>) -> io::Result<(Connection, Incoming)> {
        let mut connection = self.connection().await?;
        let uri: hyper::Uri = self
            .link
            .peer
            .to_string()
            .parse()
            .map_err(io::Error::other)?;
        let request = Request::post(uri.path_and_query().map_or("/", |path| path.as_str()))
            .header(
                header::HOST,
                uri.authority().map_or("", |host| host.as_str()),
            )
            .header(header::CONTENT_TYPE, CONTENT_TYPE)
            .body(Full::from(body))
            .map_err(io::Error::other)?;
        let response = connection
            .send_request(request)
            .await
            .map_err(io::Error::other)?;
        match response.status() {
            status if status.is_success() => Ok((connection, response.into_body())),
            status => Err(io::Error::other(format!("the server answered {status}"))),
        }
    }

    async fn connection(&mut self) -> io::Result<Connection> {
        while let Some(mut connection) = self.idle.pop() {
            if connection.ready().await.is_ok() {
                return Ok(connection);
            }
        }
        let stream = Stream::dial(&self.link.peer, &self.link.terms.security).await?;
        let (connection, driver) = handshake(TokioIo::new(stream))
            .await
            .map_err(io::Error::other)?;
        self.drivers.spawn(driver);
        Ok(connection)
    }
}
