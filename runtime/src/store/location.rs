//! Where a store is, as a user names it.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Store;
use crate::SetupError;

#[derive(Clone)]
pub(crate) enum Location {
    File(PathBuf),
    Url(String),
    /// Text that was plainly not meant as the name of a file, with what to write instead.
    Mistake(&'static str),
}

/// Why a store is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To be an agent's. It is made if there is none.
    Own,
    /// To look at one that exists, and that an agent may be using.
    Visit,
}

impl Location {
    /// A relative path starts from `folder`.
    pub(crate) fn new(path_or_url: &OsStr, folder: &Path) -> Self {
        match path_or_url.to_str() {
            Some(url) if url.contains("://") => Self::Url(url.trim().to_owned()),
            text => {
                let path = folder.join(path_or_url);
                // A store that was once made under such a name is still its agent's.
                let mistake = text.and_then(mistake).filter(|_| !path.is_file());
                mistake.map_or(Self::File(path), Self::Mistake)
            }
        }
    }

    /// The error does not repeat the text, which may hold a password.
    pub(crate) fn checked(&self) -> Result<&Self, SetupError> {
        match self {
            Self::Mistake(mend) => Err(Self::refusal(mend)),
            _ => Ok(self),
        }
    }

    fn refusal(mend: &str) -> SetupError {
        SetupError::new(format!(
            "the store is neither a file's name nor a URL: {mend}"
        ))
        .with_help("if it is meant as the name of a file, begin it with `./`")
    }

    #[cfg_attr(
        not(feature = "postgres"),
        allow(clippy::unused_async, unused_variables)
    )]
    pub(crate) async fn open(&self, purpose: Purpose) -> Result<Arc<dyn Store>, SetupError> {
        let is_owner = purpose == Purpose::Own;
        match self {
            Self::Mistake(mend) => Err(Self::refusal(mend)),
            Self::Url(url)
                if !url.starts_with("postgres://") && !url.starts_with("postgresql://") =>
            {
                Err(SetupError::new("no store takes a URL of that scheme")
                    .with_help("give the path of a SQLite file, or a `postgres://` URL"))
            }
            #[cfg(feature = "postgres")]
            Self::Url(url) => Ok(Arc::new(
                super::PostgresStore::connect(url, is_owner).await?,
            )),
            #[cfg(not(feature = "postgres"))]
            Self::Url(_) => Err(SetupError::new(
                "a PostgreSQL store needs the feature `postgres` of enact",
            )
            .with_help("add it to the `features` of enact in Cargo.toml")),
            #[cfg(feature = "sqlite")]
            Self::File(path) => Ok(Arc::new(super::SqliteStore::connect(path, is_owner)?)),
            #[cfg(not(feature = "sqlite"))]
            Self::File(path) => Err(SetupError::new(format!(
                "the store {} needs the feature `sqlite` of enact",
                path.display()
            ))
            .with_help("add it to the `features` of enact in Cargo.toml")),
        }
    }

    /// Whether showing it, or the line that names it, could give a password away.
    pub(crate) fn may_hold_secret(&self) -> bool {
        match self {
            Self::File(_) => false,
            Self::Url(url) => url.contains('@') || url.contains("password"),
            Self::Mistake(_) => true,
        }
    }
}

/// What to write instead, if the text is plainly not meant as the name of a file.
fn mistake(text: &str) -> Option<&'static str> {
    const SETTINGS: &[&str] = &[
        "host", "hostaddr", "port", "dbname", "user", "password", "sslmode", "service", "server",
        "database", "source", "uid", "pwd",
    ];
    const AS_URL: &str = "write a database as `postgres://user@host:5432/database`";
    let lower = text.trim().to_lowercase();
    let first = lower.split(['/', '\\']).next().unwrap_or_default();
    let (scheme, rest) = first.split_once(':').unwrap_or_default();
    let names = lower.split('=').rev().skip(1);
    let mut settings = names.filter_map(|it| it.trim_end().rsplit([' ', ';', '&', '?']).next());
    let is_name = |it: char| it.is_ascii_uppercase() || it == '_';
    let is_variable = |after: &str| after.starts_with(['{', '(']) || after.starts_with(is_name);
    Some(match scheme {
        _ if text.starts_with("./") => return None,
        _ if lower.is_empty() => "it is empty",
        _ if text.contains(char::is_control) => {
            "it has a line break or a control character; if that comes from a `\\` in TOML, put the path between single quotes"
        }
        _ if text.split('$').skip(1).any(is_variable)
            || text.contains("{{")
            || (text.starts_with('%') && text[1..].contains('%'))
            || ["env", "database_url"].contains(&scheme)
            || lower == "database_url" =>
        {
            "to take it from the environment, write `store = { env = \"NAME\" }`"
        }
        _ if first == "~" => "nothing expands `~` here, so write the whole path",
        "sqlite" | "sqlite3" | "file" => "write the path of a SQLite file by itself",
        "" | "memory" if rest.starts_with("memory") || scheme == "memory" => {
            "leave `store` out to keep the history in memory"
        }
        "postgres" | "postgresql" | "pg" | "jdbc" => AS_URL,
        _ if lower.starts_with("postgres//") || lower.starts_with("postgresql//") => AS_URL,
        _ if settings.any(|it| SETTINGS.contains(&it)) => AS_URL,
        _ if rest.contains('@') || rest.parse::<u16>().is_ok() => AS_URL,
        _ if first.contains('@') && first != lower && Path::new(text).extension().is_none() => {
            AS_URL
        }
        _ => return None,
    })
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.fmt(f),
            Self::Url(_) => f.write_str("a URL"),
            Self::Mistake(_) => f.write_str("neither a file nor a URL"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_plainly_no_file_is_told_what_to_write() {
        let urls = [
            "host=db dbname=shop password=hunter2",
            "dbname = shop",
            "Server=db;Database=shop",
            "postgres:/db/shop",
            "postgres//db/shop",
            "sally:hunter2@db/shop",
            "sally@db.example/shop",
            "db.example:5432/shop",
        ];
        let variables = [
            "$DATABASE_URL",
            "/data/${NAME}.db",
            "%STORE%",
            "{{ store }}",
            "env:STORE",
        ];
        for (texts, says) in [
            (&urls[..], "postgres://"),
            (&variables, "environment"),
            (&["sqlite:sally.db", "file:sally.db?mode=rwc"], "by itself"),
            (&[":memory:"], "in memory"),
            (&["~/sally.db"], "whole path"),
            (&["", " "], "empty"),
        ] {
            for text in texts {
                assert!(mistake(text).is_some_and(|it| it.contains(says)), "{text}");
            }
        }
    }

    #[test]
    fn odd_names_of_files_are_files() {
        for text in [
            "sally.db",
            "my store.db",
            "day=1/sally.db",
            "C:\\data\\sally.db",
            "sally@2.db",
            "10:30.db",
            "/srv/user=sally/a.db",
            "./host=db",
            "postgres.db",
            "~sally.db",
            "100%.db",
            "$5.db",
        ] {
            assert_eq!(mistake(text), None, "{text}");
        }
    }
}
