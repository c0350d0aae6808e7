//! Opens, makes and copies a store's file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB};

use super::claim::{Claim, FileLock};
use super::connection::{Access, connect, has_log, uri};
use super::damage::{self, damaged};
use super::format::{self, VERSION};
use crate::{Error, Result};

/// "enac", in the header's field for the application.
const APPLICATION: i32 = 0x656E_6163;
const OTHER_FILE: &str = "name the file that an agent has made as its `store`. An agent makes one only where there is no file yet";

pub(super) struct Opened {
    pub(super) reader: Connection,
    pub(super) writer: Connection,
    pub(super) claim: Option<(Claim, FileLock)>,
}

impl Opened {
    fn new(
        path: &Path,
        access: Access,
        writer: Connection,
        claim: Option<(Claim, FileLock)>,
    ) -> Result<Self> {
        let reader = connect(path, access).map_err(explain)?;
        if matches!(access, Access::Existing) {
            for connection in [&reader, &writer] {
                connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
            }
        }
        Ok(Self {
            reader,
            writer,
            claim,
        })
    }
}

/// Opens a file for its agent, and makes it if there is none. A file that is refused is left as it is.
pub(super) fn own(path: &Path) -> Result<Opened> {
    let path = &real(path)?;
    let had_log = has_log(path);
    let is_new = || !path.exists() || Claim::is_being_made(path);
    let claim = is_new()
        .then(|| Claim::new(path))
        .transpose()
        .map_err(|error| match path.parent() {
            Some(folder) if !folder.exists() => Error::with_help(error, "make its folder first"),
            _ => error,
        })?;
    // It is kept open, so that the tables stay in the log: a copy of the file that lacks its log
    // is then seen to have lost something.
    let _maker = (claim.as_ref().filter(|_| is_new()))
        .map(|it| create(path, it))
        .transpose()?;
    let lock = FileLock::new(path)?;
    let writer = look(path, Access::Existing)?;
    if writer.is_readonly(MAIN_DB)? {
        return Err(Error::new("it is read-only"));
    }
    // Only now, so that nothing is left beside a file that is not a store.
    let claim = claim.map_or_else(|| Claim::new(path), Ok)?;
    damage::check(&writer, path, had_log)?;
    // A copy may be in another mode, in which any reader would hold up commits.
    use_log(&writer)?;
    writer
        .execute_batch("BEGIN IMMEDIATE; ROLLBACK")
        .map_err(explain)?;
    Opened::new(path, Access::Existing, writer, Some((claim, lock)))
}

/// Opens a file that exists, and that an agent may be using.
pub(super) fn visit(path: &Path) -> Result<Opened> {
    let path = &path.canonicalize()?;
    let had_log = has_log(path);
    // Reading usually makes files beside the store. Where that is refused, no agent has it open.
    refuse_empty(path)?;
    let refusal = connect(path, Access::Existing)
        .err()
        .and_then(|it| it.sqlite_error_code());
    let access = match refusal {
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) if had_log => Access::Unlocked,
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) => Access::Frozen,
        _ => Access::Existing,
    };
    let writer = look(path, access)?;
    damage::check(&writer, path, had_log)?;
    Opened::new(path, access, writer, None)
}

/// Writes what the store has at one moment to a new file, which appears only once it is whole.
pub(super) fn back_up(path: &Path, copy: &Path) -> Result<()> {
    let connection = visit(path)?.reader;
    if copy.exists() || has_log(copy) {
        return Err(Error::new("there is a file of that name already"));
    }
    let partial = copy.with_added_extension(format!("{}.partial", std::process::id()));
    let file = File::create_new(&partial)?;
    let write = || {
        let mut permissions = path.metadata()?.permissions();
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            permissions.set_mode(permissions.mode() | 0o200);
        }
        file.set_permissions(permissions)?;
        connection
            .execute("VACUUM INTO ?", [uri(&partial)])
            .map_err(explain)?;
        file.sync_all()?;
        Ok(fs::rename(&partial, copy)?)
    };
    write().inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// The name that the files beside a store go by.
fn real(path: &Path) -> Result<PathBuf> {
    if path.is_symlink() && !path.exists() {
        return Err(Error::new("it is a link to a file that is not there"));
    }
    Ok(path.canonicalize().or_else(|_| std::path::absolute(path))?)
}

/// Connects to a store whose format this release reads.
fn look(path: &Path, access: Access) -> Result<Connection> {
    refuse_empty(path)?;
    let connection = connect(path, access).map_err(explain)?;
    match header(&connection)? {
        (APPLICATION, VERSION, _) if !format::has_tables(&connection).map_err(explain)? => {
            Err(damaged(&format!(
                "its format is version {VERSION}, but it lacks that format's tables"
            )))
        }
        (APPLICATION, 1..=VERSION, _) => Ok(connection),
        (APPLICATION, version, _) if version > VERSION => Err(Error::with_help(
            format!(
                "its format is version {version}, and this release of enact reads up to {VERSION}"
            ),
            "a later release has written it, so upgrade enact",
        )),
        (0, 0, 0) => Err(damaged("it has no tables")),
        _ => Err(Error::with_help(
            "it is not the store of an agent",
            OTHER_FILE,
        )),
    }
}

/// SQLite would take it for a new database, and delete its log.
fn refuse_empty(path: &Path) -> Result<()> {
    match path.metadata()? {
        metadata if metadata.is_dir() => Err(Error::new("it is a folder")),
        metadata if metadata.len() <= 1 => Err(damaged("it is empty")),
        _ => Ok(()),
    }
}

/// The application, the version and the number of tables and indexes.
fn header(connection: &Connection) -> Result<(i32, i32, i64)> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    connection
        .query_row(sql, [], |row| row.try_into())
        .map_err(explain)
}

/// An agent that is killed on the way leaves a mark, by which the next knows that nothing is lost.
fn create(path: &Path, claim: &Claim) -> Result<Connection> {
    claim.set_being_made(true)?;
    let mut connection = connect(path, Access::Create).map_err(explain)?;
    if header(&connection)? == (0, 0, 0) {
        use_log(&connection)?;
        let transaction = connection.transaction()?;
        format::create(&transaction)?;
        transaction.pragma_update(None, "application_id", APPLICATION)?;
        transaction.commit()?;
        tracing::info!(store = %path.display(), "made a new store, with no history");
    }
    claim.set_being_made(false)?;
    Ok(connection)
}

fn use_log(connection: &Connection) -> Result<()> {
    let read = |row: &rusqlite::Row<'_>| row.get::<_, String>(0);
    let mode = connection.pragma_update_and_check(None, "journal_mode", "WAL", read);
    match mode.map_err(explain)?.as_str() {
        "wal" => Ok(()),
        _ => Err(Error::new("its file system cannot keep a write-ahead log")),
    }
}

fn explain(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt) => damaged("SQLite finds it malformed"),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
            Error::new("it is read-only or cannot be read, or its folder is")
        }
        Some(ErrorCode::NotADatabase) => Error::with_help(error, OTHER_FILE),
        // Its cause would only say the same again.
        _ => Error::new(error.to_string()),
    }
}
