//! A SQLite file of format 1: who may change it, and its upgrade.

use std::fs;
use std::path::{Path, PathBuf};

use enact::__private::archive::back_up;
use enact::history::{Cursor, Filter, History};
use enact::store::{Row, Search, SqliteStore, Store, Write};
use enact::{Agent, Config, Result, Uuid};
use enact_tests::here;
use enact_tests::purchase::role;
use tempfile::TempDir;

use super::config;

fn first_format(folder: &TempDir) -> Result<PathBuf> {
    let path = folder.path().join("sally.db");
    fs::copy(here("fixtures/store-1.db"), &path)?;
    Ok(path)
}

pub(super) fn number(path: &Path, sql: &str) -> Result<i64> {
    Ok(rusqlite::Connection::open(path)?.query_row(sql, [], |row| row.get(0))?)
}

fn format(path: &Path) -> Result<i64> {
    number(path, "PRAGMA user_version")
}

/// Its rows, by every way of finding them, and its notes.
async fn contents(store: &SqliteStore) -> Result<(Vec<Vec<Row>>, Vec<(String, String)>)> {
    let mut searches = vec![Search::default()];
    for (_, entry) in store.search(searches.clone()).await?.concat() {
        let mut named = Search::default();
        named.message = Some(entry.message);
        searches.extend([named, Search::enactment(&entry.enactment)]);
    }
    for mut search in searches.clone() {
        search.forms = true;
        searches.push(search);
    }
    let notes = store.notes(String::new()).await?;
    Ok((store.search(searches).await?, notes))
}

/// Has the file upgraded, and changes nothing else.
async fn upgrade(store: &SqliteStore) -> Result<()> {
    let nothing = Write::RemoveForms("None".into());
    store.commit([nothing].into()).await
}

#[tokio::test]
async fn only_its_own_agent_upgrades_it_and_a_reader_follows() -> Result<()> {
    let folder = TempDir::new()?;
    let (path, copy) = (first_format(&folder)?, folder.path().join("copy.db"));
    let mut second = Filter::default();
    second.keys = vec![("ID".into(), Uuid::from_u128(2).to_string().into())];
    let (bytes, history) = (fs::read(&path)?, History::open(&path).await?);
    let messages = async || -> Result<usize> {
        let page = history.enactments(&second, Cursor::default(), 9).await?;
        Ok(page.enactments[0].messages.len())
    };
    assert_eq!(messages().await?, 2);
    back_up(path.as_ref(), copy.as_ref())?;
    let stranger = Agent::builder(Config::new("sam").store(&path)).role(role::Seller, ());
    assert!(stranger.start().await.is_err());
    assert!(fs::read(&path)? == bytes);
    assert_eq!((format(&path)?, format(&copy)?), (1, 1));

    // The first release's agent may be running, and must be able to read a request.
    let request = Write::Put("retry/0".into(), "{}".into());
    SqliteStore::open(&path)?.commit([request].into()).await?;
    assert_eq!(format(&path)?, 1);

    let sally = config("sally").agent("bob", "local://bob").store(&path);
    let sally = Agent::builder(sally).role(role::Seller, ()).start().await?;
    assert_eq!((format(&path)?, messages().await?), (2, 2));
    sally.shutdown().await;
    Ok(())
}

#[tokio::test]
async fn columns_and_triggers_that_a_user_has_added_do_not_stop_commits() -> Result<()> {
    let folder = TempDir::new()?;
    let path = first_format(&folder)?;
    rusqlite::Connection::open(&path)?.execute_batch(
        "ALTER TABLE messages ADD COLUMN exported INTEGER;
        ALTER TABLE forms ADD COLUMN exported INTEGER;
        CREATE TABLE seen (message TEXT PRIMARY KEY);
        CREATE TRIGGER see AFTER INSERT ON messages
            BEGIN INSERT OR IGNORE INTO seen VALUES (new.message); END",
    )?;
    let store = SqliteStore::open(&path)?;
    let rows = store.search(vec![Search::default()]).await?.concat();
    let message = || Write::AddMessage(rows[0].1.clone());
    let form = Write::AddForm(rows[0].1.clone(), "added".into());
    store.commit([message(), message(), form].into()).await?;
    upgrade(&store).await?;
    for (what, count) in [
        ("messages WHERE position > 7", 2),
        ("forms WHERE identity = 'added'", 1),
        ("seen", 1),
    ] {
        let sql = format!("SELECT count(*) FROM {what}");
        assert_eq!(number(&path, &sql)?, count, "{what}");
    }
    Ok(())
}

/// A process that is killed leaves the log with some of the upgrade's pages.
#[tokio::test]
async fn an_upgrade_that_is_killed_anywhere_loses_nothing_and_is_made_again() -> Result<()> {
    let folder = TempDir::new()?;
    let path = first_format(&folder)?;
    let (store, file) = (SqliteStore::open(&path)?, fs::read(&path)?);
    let expected = contents(&store).await?;
    upgrade(&store).await?;
    let log = fs::read(folder.path().join("sally.db-wal"))?;
    assert!(log.len() > 5 * 4096 && fs::read(&path)? == file);

    for end in (0..log.len())
        .step_by(6000)
        .chain([log.len() - 1, log.len()])
    {
        let folder = TempDir::new()?;
        let path = first_format(&folder)?;
        fs::write(folder.path().join("sally.db-wal"), &log[..end])?;
        let store = SqliteStore::open(&path)?;
        assert_eq!(format(&path)?, if end < log.len() { 1 } else { 2 });
        assert_eq!(contents(&store).await?, expected);
        upgrade(&store).await?;
        assert_eq!(
            (format(&path)?, contents(&store).await?),
            (2, expected.clone())
        );
    }
    Ok(())
}
