//! The file against the store in memory, however its commits and rounds of settling fall.

use fastrand::Rng;
use tempfile::TempDir;

use super::*;
use crate::store::buffer::BufferedEntry;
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

/// Adds a message, with a task that quotes it.
fn send(buffer: &mut WriteBuffer, entry: &Entry, task: &str) {
    let (name, keys) = (&entry.enactment, buffer.copy(&entry.enactment.keys));
    let entry = BufferedEntry {
        enactment: buffer.name([&name.protocol, &name.role, &name.system], keys),
        message: buffer.copy(&entry.message),
        bindings: buffer.copy(&entry.bindings),
        time: entry.time,
    };
    let message = buffer.add_message(entry);
    let [key, before, after] = [task, "é[", "]"].map(|it| buffer.copy(it));
    buffer.push(Buffered::PutTask(key, message, [before, after]));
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
        let mut buffer = WriteBuffer::from(&*writes);
        if rng.bool() {
            send(&mut buffer, &entry(rng), pick(rng, &["task/1", "task/3"]));
        }
        let buffer = Arc::new(buffer);
        // The owner's writer must notice what another has written.
        let author = if rng.u8(..8) == 0 { &visitor } else { &file };
        file.0.note_keys(&buffer);
        author.commit_buffer(buffer.clone()).await?;
        memory.commit_buffer(buffer).await?;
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
    for expected in [17_000, 0] {
        let writes = (0..17_000).map(|_| Write::AddMessage(entry(rng)));
        file.commit(writes.collect()).await?;
        assert_eq!(count(&file, unindexed)?, expected);
    }
    for expected in [1, 0] {
        let write = Write::Put("task/1".into(), "x".repeat(2 << 20));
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

#[tokio::test]
async fn a_file_whose_numbers_are_out_of_range_or_that_lacks_a_quoted_message_is_damaged()
-> Result<()> {
    for sql in [
        "UPDATE enact_settled SET position = 9223372036854775807",
        "UPDATE enact_settled SET position = -9223372036854775807",
        "UPDATE messages SET position = 9223372036854775807",
        "UPDATE enact_pending SET through = 9223372036854775807",
        "INSERT INTO forms VALUES (9223372036854775807, 1, '', '', '', 0, '')",
        "DELETE FROM messages",
    ] {
        let (folder, mut buffer) = (TempDir::new()?, WriteBuffer::default());
        let file = open(&folder)?;
        send(&mut buffer, &entry(&mut Rng::with_seed(3)), "task/1");
        file.commit_buffer(Arc::new(buffer)).await?;
        lock(&file.0.writer).execute_batch(sql)?;
        drop(file);
        let error = open(&folder).unwrap_err().to_string();
        assert!(error.contains("it is damaged"), "{sql}: {error}");
    }
    Ok(())
}

#[tokio::test]
async fn a_commit_that_fails_leaves_nothing_for_settling_to_do() -> Result<()> {
    let (folder, rng) = (TempDir::new()?, &mut Rng::with_seed(4));
    let (file, memory) = (open(&folder)?, MemoryStore::default());
    // It refuses the last thing that a commit writes.
    let jam =
        "CREATE TRIGGER jam BEFORE INSERT ON enact_pending BEGIN SELECT raise(ABORT, 'no'); END";
    for is_jammed in [false, true, false, true, false] {
        let writes = [
            Write::AddMessage(entry(rng)),
            Write::AddForm(entry(rng), "x".into()),
        ];
        let sql = if is_jammed {
            jam
        } else {
            "DROP TRIGGER IF EXISTS jam"
        };
        lock(&file.0.writer).execute_batch(sql)?;
        assert_eq!(file.commit(writes.clone().into()).await.is_err(), is_jammed);
        if !is_jammed {
            memory.commit(writes.into()).await?;
        }
    }
    file.settle().await?;
    assert_eq!(count(&file, "forms")?, 3);
    for _ in 0..20 {
        assert_agree(&file, &memory, rng).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_search_by_name_reads_the_index_only_from_its_cursor_to_its_limit() -> Result<()> {
    let (folder, rng) = (TempDir::new()?, &mut Rng::with_seed(5));
    let (file, message) = (open(&folder)?, entry(rng));
    for _ in 0..300 {
        file.commit([Write::AddMessage(message.clone())].into())
            .await?;
        file.settle().await?;
    }
    let steps = Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let counter = steps.clone();
    let count = move || counter.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == usize::MAX;
    let search = Search {
        message: Some(message.message),
        after: 150,
        limit: Some(1),
        ..Search::default()
    };
    // The first search also reads the schema.
    find(&file, &search).await?;
    lock(&file.0.reader).progress_handler(1, Some(count))?;
    assert_eq!(find(&file, &search).await?[0].0, 151);
    assert!(steps.load(std::sync::atomic::Ordering::Relaxed) < 300);
    Ok(())
}

#[tokio::test]
async fn an_index_that_has_changed_is_an_error_and_not_an_empty_history() -> Result<()> {
    let other_keys = "UPDATE messages SET keys = 'other'";
    for sql in [
        "UPDATE enact_by_keys SET postings = CAST(replace(postings, 'fig', 'fog') AS BLOB)",
        "UPDATE enact_by_keys SET keys = 'fog'",
        "UPDATE enact_by_message SET through = 2",
        other_keys,
    ] {
        let (folder, mut message) = (TempDir::new()?, entry(&mut Rng::with_seed(6)));
        message.enactment.keys = "fig".into();
        let by_name = Search {
            message: Some(message.message.clone()),
            ..Search::default()
        };
        let (file, searches) = (
            open(&folder)?,
            [Search::enactment(&message.enactment), by_name],
        );
        file.commit([Write::AddMessage(message)].into()).await?;
        file.settle().await?;
        lock(&file.0.writer).execute_batch(sql)?;
        let error = file.search(searches.into()).await.unwrap_err().to_string();
        assert!(error.contains("it is damaged"), "{sql}: {error}");
        drop(file);
        assert_eq!(open(&folder).is_err(), sql != other_keys, "{sql}");
    }
    Ok(())
}
