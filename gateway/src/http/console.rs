//! Serves the console's files, which are in `console/` and say nothing of any agent.

use axum::Router;
use axum::extract::{NestedPath, Request};
use axum::http::{Method, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;

/// Only the console's own files run, and no string can become markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const PAGE: &str = include_str!("../../console/index.html");

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../console/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files! {
    "icon.svg" "style/base.css" "style/diagrams.css" "style/forms.css" "style/screens.css"
    "style/widgets.css"
    "main.js" "actions.js" "api.js" "dialog.js" "dom.js" "json.js" "route.js" "shell.js" "time.js"
    "token.js" "values.js" "widgets.js"
    "diagrams/flow.js" "diagrams/layout.js" "diagrams/sequence.js"
    "forms/draft.js" "forms/fields.js" "forms/form.js"
    "screens/commitments.js" "screens/enactment.js" "screens/enactments.js" "screens/overview.js"
    "screens/parked.js" "screens/play.js"
};

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let file = async |request: Request| file(&request).unwrap_or_else(super::api::not_found);
    Router::new()
        .route("/", get(async |request: Request| page(&request)))
        .route("/console/{*file}", get(file))
}

/// What a browser needs in order to ask for the token, since a link cannot bear one. The page comes
/// with the status 401.
pub(super) fn for_signing_in(request: &Request) -> Option<Response> {
    if request.method() != Method::GET {
        return None;
    }
    file(request).or_else(|| {
        let accepted = request.headers().get(header::ACCEPT)?.to_str().ok()?;
        (request.uri().path() == "/" && accepted.contains("text/html"))
            .then(|| (StatusCode::UNAUTHORIZED, page(request)).into_response())
    })
}

fn page(request: &Request) -> Response {
    // The path of a nested page has no slash at its end, so a relative link would miss the prefix.
    let base = request.extensions().get().map_or(".", NestedPath::as_str);
    let base = (base.trim_end_matches('/').replace('&', "&amp;")).replace('"', "&quot;");
    let page = PAGE.replace("\"./console/", &format!("\"{base}/console/"));
    ([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(page)).into_response()
}

fn file(request: &Request) -> Option<Response> {
    let wanted = request.uri().path().strip_prefix("/console/")?;
    let &(name, text) = FILES.iter().find(|it| it.0 == wanted)?;
    let kind = match name.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Some(([(header::CONTENT_TYPE, kind)], text).into_response())
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use super::*;

    fn files_in(path: PathBuf) -> Vec<PathBuf> {
        match std::fs::read_dir(&path) {
            Ok(entries) => entries
                .flat_map(|it| files_in(it.unwrap().path()))
                .collect(),
            Err(_) => vec![path],
        }
    }

    #[test]
    fn every_script_and_style_is_served() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("console");
        let mut files = files_in(folder.clone());
        files.retain(|it| it.extension().is_some_and(|it| it == "js" || it == "css"));
        assert!(!files.is_empty());
        files.retain(|file| FILES.iter().all(|it| folder.join(it.0) != *file));
        assert_eq!(files, [] as [PathBuf; 0]);
    }
}
