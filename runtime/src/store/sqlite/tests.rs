//! The file against the store in memory, however its commits and rounds of settling fall.

use fastrand::Rng;
use tempfile::TempDir;

use super::*;
use crate::store::{EnactmentName, Entry, MemoryStore, NoteRange};

fn pick<'a>(rng: &mut Rng, texts: &[&'a str]) -> &'a str {
    texts[rng.usize(..texts.len())]
}

const KEYS: &[&str] = &["", "a", "b\0", "é", "è", "z"];
const MESSAGES: &[&str] = &["M", "N", "(mark)"];
const NOTES: &[&str] = &["peer/a", "tally/P", "task/1", "task/2", "task/3", "tz"];

fn name(rng: &mut Rng) -> EnactmentName {
    EnactmentName {
        protocol: pick(rng, &["P", "P", "Q"]).into(),
        role: "A".into(),
        system: pick(rng, &["s", "t"]).into(),
        keys: pick(rng, KEYS).into(),
    }
}

fn entry(rng: &mut Rng) -> Entry {
    Entry {
        enactment: name(rng),
        message: pick(rng, MESSAGES).to_owned(),
        bindings: rng.u32(..).to_string(),
        time: rng.i64(..),
    }
}

fn write(rng: &mut Rng) -> Write {
    let identity = pick(rng, &["x", "y"]).to_owned();
    match rng.u8(..200) {
        0 => Write::RemoveForms("P".into()),
        1..4 => Write::Forget(name(rng)),
        4..40 => Write::AddMessage(entry(rng)),
        40..90 => Write::AddForm(entry(rng), identity),
        90..140 => Write::RemoveForm(name(rng), identity),
        140..170 => Write::Put(pick(rng, NOTES).to_owned(), rng.u8(..).to_string()),
        _ => Write::Delete(pick(rng, NOTES).to_owned()),
    }
}

fn search(rng: &mut Rng) -> Search {
    let name = name(rng);
    Search {
        forms: rng.bool(),
        protocol: rng.bool().then_some(name.protocol),
        role: rng.bool().then_some(name.role),
        system: rng.bool().then_some(name.system),
        keys: rng.bool().then_some(name.keys),
        message: rng.bool().then(|| pick(rng, MESSAGES).to_owned()),
        containing: Vec::from_iter((rng.u8(..4) == 0).then(|| "7".to_owned())),
        ..Search::default()
    }
}

async fn find(store: &dyn Store, search: &Search) -> Result<Vec<Row>> {
    crate::store::walk::search(store, search.clone()).await
}

async fn assert_agree(file: &SqliteStore, memory: &MemoryStore, rng: &mut Rng) -> Result<()> {
    for _ in 0..4 {
        let mut search = search(rng);
        let (rows, expected) = (find(file, &search).await?, find(memory, &search).await?);
        let entries = |rows: &[Row]| rows.iter().map(|it| it.1.clone()).collect::<Vec<_>>();
        assert_eq!(entries(&rows), entries(&expected), "{search:?}");
        assert!(rows.is_sorted_by(|a, b| a.0 < b.0));

        let (skipped, limit) = (rng.usize(..=rows.len()), rng.usize(..4));
        search.after = rows[..skipped].last().map_or(0, |it| it.0);
        search.limit = Some(limit);
        let page = rows.into_iter().skip(skipped).take(limit);
        assert_eq!(find(file, &search).await?, page.collect::<Vec<_>>());
    }
    let prefix = pick(rng, &["", "ta", "task/", "task/2", "peer/"]);
    let mut notes = memory.notes(prefix.into()).await?;
    assert_eq!(file.notes(prefix.into()).await?, notes);
    let keys = NOTES.iter().filter(|it| it.starts_with(prefix));
    let keys = keys.map(|it| (*it).to_owned()).collect();
    assert_eq!(file.notes_at(keys).await?, notes);

    let range = NoteRange {
        prefix: prefix.into(),
        after: pick(rng, NOTES).into(),
        containing: pick(rng, &["", "1"]),
        limit: rng.u32(..3),
    };
    notes.retain(|(key, note)| *key > range.after && note.contains(range.containing));
    notes.truncate(range.limit as usize);
    assert_eq!(file.note_page(range).await?, notes);
    Ok(())
}

/// No test here needs its commits to outlast the machine.
fn open(folder: &TempDir) -> Result<SqliteStore> {
    let store = SqliteStore::open(folder.path().join("store.db"))?;
    lock(&store.0.writer).execute_batch("PRAGMA synchronous = OFF")?;
    Ok(store)
}

fn count(store: &SqliteStore, what: &str) -> Result<i64> {
    let sql = format!("SELECT count(*) FROM {what}");
    Ok(lock(&store.0.reader).query_row(&sql, [], |row| row.get(0))?)
}

#[tokio::test]
async fn its_owner_and_a_visitor_see_every_commit_and_settling_changes_no_position() -> Result<()> {
    let (folder, memory, rng) = (
        TempDir::new()?,
        MemoryStore::default(),
        &mut Rng::with_seed(1),
    );
    let mut file = open(&folder)?;
    let visitor = SqliteStore::connect(&file.0.path, false)?;
    for _ in 0..300 {
        let most: usize = if rng.u8(..8) == 0 { 200 } else { 12 };
        let writes: Arc<[Write]> = (0..rng.usize(..most)).map(|_| write(rng)).collect();
        file.commit(writes.clone()).await?;
        memory.commit(writes).await?;
        match rng.u8(..24) {
            0..3 => {
                let all = Vec::from([false, true].map(|forms| Search {
                    forms,
                    ..Search::default()
                }));
                let before = file.search(all.clone()).await?;
                file.settle().await?;
                assert_eq!(file.search(all).await?, before);
                assert_eq!(count(&file, "enact_pending")?, 0);
            }
            3 => {
                drop(file);
                file = open(&folder)?;
            }
            _ => {}
        }
        assert_agree(if rng.bool() { &file } else { &visitor }, &memory, rng).await?;
    }

    let all = find(&file, &Search::default()).await?;
    let last = file.last_position().await?;
    let forget = all.into_iter().map(|it| Write::Forget(it.1.enactment));
    file.commit(forget.collect()).await?;
    for table in ["messages", "enact_by_keys", "enact_by_message"] {
        assert_eq!(count(&file, table)?, 0, "{table}");
    }
    file.commit([Write::AddMessage(entry(rng))].into()).await?;
    assert_eq!(find(&file, &Search::default()).await?[0].0, last + 1);
    Ok(())
}

#[tokio::test]
async fn commits_settle_the_file_before_much_is_left_undone() -> Result<()> {
    let (folder, rng) = (TempDir::new()?, &mut Rng::with_seed(2));
    let file = open(&folder)?;
    let unindexed = "messages WHERE position > (SELECT position FROM enact_settled)";
    for expected in [9_000, 0] {
        let writes = (0..9_000).map(|_| Write::AddMessage(entry(rng)));
        file.commit(writes.collect()).await?;
        assert_eq!(count(&file, unindexed)?, expected);
    }
    for expected in [1, 0] {
        let write = Write::Put("task/1".into(), "x".repeat(1 << 20));
        file.commit([write].into()).await?;
        assert_eq!(count(&file, "enact_pending")?, expected);
    }
    Ok(())
}

#[tokio::test]
async fn pending_changes_that_are_damaged_are_an_error_and_not_an_empty_outbox() -> Result<()> {
    let folder = TempDir::new()?;
    let (file, task) = (open(&folder)?, Write::Put("task/1".into(), "{}".into()));
    file.commit([task].into()).await?;
    lock(&file.0.writer).execute_batch("UPDATE enact_pending SET changes = zeroblob(9)")?;
    drop(file);
    let error = open(&folder).unwrap_err().to_string();
    assert!(error.contains("it is damaged"), "{error}");
    Ok(())
}
