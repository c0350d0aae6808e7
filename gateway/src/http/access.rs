//! Decides whether a request may reach an agent, and which one.

use std::collections::HashMap;
use std::env::VarError;
use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use enact::__private::excerpt;
use sha2::{Digest, Sha256};
use tower::ServiceExt;

use super::console;
use super::extract::refuse;

/// A bearer token. Only its digest is kept, so the time that a comparison takes tells nothing.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Token([u8; 32]);

/// The names under which a gateway answers, besides those of loopback. Checking them stops a page
/// whose site has pointed its own name at the gateway's address.
#[derive(Clone, Debug, Default)]
pub struct Hosts {
    pub names: Vec<String>,
    /// Whether every IP address is one, as for a gateway that listens on all of its machine's.
    pub any_address: bool,
}

impl Token {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        match text.trim() {
            "" => Err("a token cannot be empty"),
            text if text.bytes().all(|it| it.is_ascii_graphic()) => Ok(Self::of(text.as_bytes())),
            _ => Err("a token can have only ASCII letters, digits and punctuation"),
        }
    }

    /// The token in an environment variable, if that is set.
    pub fn from_variable(name: &str) -> Result<Option<Self>, String> {
        let token = match std::env::var(name) {
            Ok(text) => Self::new(&text),
            Err(VarError::NotPresent) => return Ok(None),
            Err(VarError::NotUnicode(text)) => Self::new(&text.to_string_lossy()),
        };
        (token.map(Some)).map_err(|why| format!("{name} cannot be used: {why}"))
    }

    fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    fn presented(headers: &HeaderMap) -> Option<Self> {
        let value = headers.get(header::AUTHORIZATION)?.as_bytes();
        let (scheme, token) = value.split_at_checked("bearer ".len())?;
        (scheme.eq_ignore_ascii_case(b"bearer ")).then(|| Self::of(token.trim_ascii()))
    }
}

impl Hosts {
    fn has(&self, host: &str) -> bool {
        let bare = |it: &str| it.trim_matches(['[', ']']).to_ascii_lowercase();
        let host = bare(host.trim_end_matches('.'));
        let address = host.parse::<IpAddr>();
        host == "localhost"
            || address.is_ok_and(|it| self.any_address || it.is_loopback())
            || self.names.iter().any(|it| bare(it) == host)
    }

    /// Why a request is not from one of the gateway's own clients or pages, if it is not.
    fn objection(&self, request: &Request) -> Option<String> {
        let text = |name| {
            Some(String::from_utf8_lossy(
                request.headers().get(name)?.as_bytes(),
            ))
        };
        // HTTP/2 has the host in the URI.
        let in_uri = request.uri().authority().map(|it| it.as_str().into());
        let host = in_uri.or_else(|| text("host")).unwrap_or_default();
        let is_ours = |it: Authority| !host.contains('@') && self.has(it.host());
        if !host.parse().is_ok_and(is_ours) {
            return Some(format!(
                "this gateway does not answer for the host `{}`; if that is one of its names, start it with `--host` or `Gateway::host`",
                excerpt(&host)
            ));
        }
        let is_own_page = |origin: &str| {
            (origin.split_once("://")).is_some_and(|(_, it)| it.eq_ignore_ascii_case(&host))
        };
        // A browser sends no `Origin` for an image or a script.
        let is_foreign = text("origin").is_some_and(|it| !is_own_page(&it))
            || text("sec-fetch-site").is_some_and(|it| it != "same-origin" && it != "none");
        let reason = "requests from another site's pages are refused; to open the console, paste its address into your browser";
        is_foreign.then(|| reason.to_owned())
    }
}

/// Puts the checks in front of one party's routes, and leaves alone any that they are merged with.
pub fn guard(routes: Router, token: Option<Token>, hosts: Hosts) -> Router {
    let access = Arc::new((token, hosts));
    routes.route_layer(middleware::from_fn(move |request: Request, next: Next| {
        let (token, hosts) = &*access;
        let is_bearer = token.is_none() || *token == Token::presented(request.headers());
        let admitted = admit(hosts, &request, is_bearer.then_some(next));
        async move {
            match admitted {
                Ok(next) => private(next.run(request).await),
                Err(refusal) => *refusal,
            }
        }
    }))
}

/// Serves each request by the party whose token it bears. A party with none takes all the others.
pub fn host_parties(parties: Vec<(Option<Token>, Router)>, hosts: Hosts) -> Router {
    let not_found = async || super::api::not_found();
    let parties = (parties.into_iter()).map(|(token, routes)| (token, routes.fallback(not_found)));
    let access = Arc::new((parties.collect::<HashMap<_, _>>(), hosts));
    Router::new().fallback(move |request: Request| {
        let (parties, hosts) = &*access;
        let party = parties.get(&Token::presented(request.headers()));
        let admitted = admit(hosts, &request, party.or(parties.get(&None)).cloned());
        async move {
            match admitted {
                Ok(party) => private(party.oneshot(request).await.into_response()),
                Err(refusal) => *refusal,
            }
        }
    })
}

fn admit<T>(hosts: &Hosts, request: &Request, party: Option<T>) -> Result<T, Box<Response>> {
    // The request's body is left unread, so a client must not use the connection again.
    let close = [(header::CONNECTION, "close")];
    if let Some(objection) = hosts.objection(request) {
        let refusal = refuse(StatusCode::FORBIDDEN, objection);
        return Err(Box::new((close, refusal).into_response()));
    }
    party.ok_or_else(|| {
        let reason = match Token::presented(request.headers()) {
            Some(_) => "the bearer token is wrong; give the one that the gateway was started with for this agent",
            None => "this needs the agent's token, as `Authorization: Bearer TOKEN`",
        };
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        let refusal = || refuse(StatusCode::UNAUTHORIZED, reason);
        let answer = console::for_signing_in(request).unwrap_or_else(refusal);
        Box::new(private((close, challenge, answer).into_response()))
    })
}

/// Keeps a party's values out of caches, and a browser from taking a peer's text for a page.
fn private(mut response: Response) -> Response {
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        (response.headers_mut().entry(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_admitted(hosts: &Hosts, headers: &[(&str, &str)]) -> bool {
        let request = (headers.iter()).fold(Request::builder(), |it, h| it.header(h.0, h.1));
        let request = request.body(axum::body::Body::empty()).unwrap();
        hosts.objection(&request).is_none()
    }

    #[test]
    fn only_its_own_hosts_are_answered() {
        let mut hosts = Hosts::default();
        hosts.names.push("API.example".to_owned());
        for host in ["localhost", "127.0.0.1:80", "[::1]:8", "api.Example.:443"] {
            assert!(is_admitted(&hosts, &[("host", host)]), "{host}");
        }
        for host in ["", "localhost.example", "192.0.2.1", "a@localhost", "a b"] {
            assert!(!is_admitted(&hosts, &[("host", host)]), "{host}");
        }
        assert!(!is_admitted(&hosts, &[]));
        hosts.any_address = true;
        assert!(is_admitted(&hosts, &[("host", "192.0.2.1:80")]));
        assert!(!is_admitted(&hosts, &[("host", "other.example")]));
    }

    #[test]
    fn only_its_own_pages_are_answered() {
        let from = |header| is_admitted(&Hosts::default(), &[("host", "localhost:80"), header]);
        assert!(from(("origin", "http://localhost:80")));
        assert!(from(("sec-fetch-site", "same-origin")));
        for origin in ["null", "http://localhost:81", "https://other.example"] {
            assert!(!from(("origin", origin)), "{origin}");
        }
        assert!(!from(("sec-fetch-site", "cross-site")));
    }

    #[test]
    fn a_token_is_what_a_header_can_carry() {
        let header = (header::AUTHORIZATION, HeaderValue::from_static("bearer  k"));
        let presented = Token::presented(&HeaderMap::from_iter([header]));
        assert!(presented == Token::new("k\r\n").ok() && presented.is_some());
        assert!(
            ["", " ", "a b", "é"]
                .iter()
                .all(|it| Token::new(it).is_err())
        );
    }
}
