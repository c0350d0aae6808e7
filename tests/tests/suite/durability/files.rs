//! What is particular to SQLite's file: its name, its lock, damage to it, and copies of it.

use std::fs;
use std::path::{Path, PathBuf};

use enact::__private::archive::back_up;
use enact::store::{SqliteStore, Store, Write};
use enact::{Agent, Config};
use tempfile::TempDir;

#[test]
fn a_file_has_one_agent_at_a_time_by_whatever_path() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let first = SqliteStore::open(folder.path().join("store.db"))?;
    let error = SqliteStore::open(folder.path().join("./store.db")).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("store.db: another agent is using it"),
        "{error}"
    );
    drop(first);
    SqliteStore::open(folder.path().join("store.db"))?;
    Ok(())
}

#[test]
fn a_newer_format_or_another_kind_of_file_is_refused_and_left_alone() -> enact::Result<()> {
    let fixture = std::fs::read(enact_tests::here("fixtures/store-1.db"))?;
    let with_byte = |at: usize, byte| [&fixture[..at], &[byte], &fixture[at + 1..]].concat();
    // The header has the version in bytes 60 to 63, and the application in 68 to 71.
    for (contents, says) in [
        (with_byte(63, 2), "lacks that format's tables"),
        (with_byte(63, 3), "its format is version 3"),
        (with_byte(71, 0), "not the store of an agent"),
        (b"my notes".repeat(99), "not a database"),
    ] {
        let folder = TempDir::new()?;
        let path = folder.path().join("store.db");
        std::fs::write(&path, &contents)?;
        let error = SqliteStore::open(&path).unwrap_err();
        assert!(error.to_string().contains(says), "{error}");
        assert!(std::fs::read(&path)? == contents && std::fs::read_dir(&folder)?.count() == 1);
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn the_lock_goes_by_the_file_and_not_by_its_name() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let [first, linked, moved] =
        ["first.db", "linked.db", "moved.db"].map(|it| folder.path().join(it));
    let _store = SqliteStore::open(&first)?;
    fs::hard_link(&first, &linked)?;
    fs::remove_file(folder.path().join("first.db.lock"))?;
    assert!(refusal(&first).contains("another agent"));
    fs::rename(&first, &moved)?;
    for path in [linked, moved] {
        assert!(refusal(&path).contains("another agent"));
    }
    Ok(())
}

fn refusal(path: &Path) -> String {
    SqliteStore::open(path).unwrap_err().to_string()
}

async fn write_notes(store: &SqliteStore, numbers: std::ops::Range<usize>) -> enact::Result<()> {
    let notes = numbers.map(|it| Write::Put(format!("note/{it:06}"), "x".repeat(900)));
    store.commit(notes.collect()).await
}

async fn count_notes(path: &Path) -> enact::Result<usize> {
    Ok(SqliteStore::open(path)?.notes("note/".into()).await?.len())
}

/// A stopped store with so many notes.
async fn stopped(folder: &TempDir, notes: usize) -> enact::Result<PathBuf> {
    let path = folder.path().join("store.db");
    write_notes(&SqliteStore::open(&path)?, 0..notes).await?;
    Ok(path)
}

#[tokio::test]
async fn a_file_that_has_lost_something_is_refused_and_left_alone() -> enact::Result<()> {
    // The larger is past the size up to which every file is checked whole.
    for notes in [400, 10_000] {
        let folder = TempDir::new()?;
        let path = stopped(&folder, notes).await?;
        let whole = fs::read(&path)?;
        let cuts = [
            1,
            3_000,
            4_096,
            whole.len() / 2,
            whole.len() - 4_096,
            whole.len() - 1,
            whole.len(),
        ];
        let mut damaged = cuts.map(|cut| whole[..whole.len() - cut].to_vec()).to_vec();
        if notes == 400 {
            damaged.push([&whole[..whole.len() - 3_000], &[0; 3_000]].concat());
        }
        for contents in damaged {
            fs::write(&path, &contents)?;
            assert!(
                refusal(&path).contains("it is damaged"),
                "{}",
                refusal(&path)
            );
            assert!(fs::read(&path)? == contents);
        }
        fs::write(&path, whole)?;
        assert_eq!(count_notes(&path).await?, notes);
    }
    Ok(())
}

#[tokio::test]
async fn what_a_crash_leaves_opens_unless_part_of_it_is_missing() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let path = stopped(&folder, 10_000).await?;
    let store = SqliteStore::open(&path)?;
    write_notes(&store, 10_000..10_100).await?;
    let (file, log) = (
        fs::read(&path)?,
        fs::read(folder.path().join("store.db-wal"))?,
    );
    for cut in [0, 3_000, 40_960] {
        let copy = TempDir::new()?;
        let (path, log_path) = (
            copy.path().join("store.db"),
            copy.path().join("store.db-wal"),
        );
        fs::write(
            &path,
            &file[..file.len() - 100 * 4_096 * usize::from(cut > 0) - cut],
        )?;
        fs::write(&log_path, &log)?;
        if cut == 0 {
            assert_eq!(count_notes(&path).await?, 10_100);
        } else {
            assert!(refusal(&path).contains("it is damaged"));
            assert!(fs::read(&log_path)? == log);
        }
    }

    let (young, copy) = (
        folder.path().join("young.db"),
        folder.path().join("copy.db"),
    );
    let store = SqliteStore::open(&young)?;
    write_notes(&store, 0..1).await?;
    fs::copy(&young, &copy)?;
    assert!(refusal(&copy).contains("its `-wal` file"));
    Ok(())
}

#[tokio::test]
async fn an_agent_that_was_killed_while_making_its_store_starts() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("a ?#%41.db");
    fs::write(&path, "")?;
    fs::write(path.with_added_extension("lock"), [0])?;
    assert_eq!(count_notes(&path).await?, 0);
    fs::write(&path, "")?;
    assert!(refusal(&path).contains("it is empty"));
    Ok(())
}

#[tokio::test]
async fn a_backup_is_of_one_moment_and_serves_as_a_store() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let (path, copy) = (
        stopped(&folder, 1_000).await?,
        folder.path().join("copy.db"),
    );
    let (store, target) = (SqliteStore::open(&path)?, copy.clone());
    let backup = tokio::task::spawn_blocking(move || back_up(path.as_ref(), target.as_ref()));
    let mut written = 1_000;
    while !backup.is_finished() {
        write_notes(&store, written..written + 10).await?;
        written += 10;
    }
    backup.await??;
    let copied = count_notes(&copy).await?;
    assert!((1_000..=written).contains(&copied) && copied % 10 == 0);
    // Bytes 18 and 19 of the header are 2 in WAL mode.
    assert_eq!(fs::read(&copy)?[18..20], [2, 2]);

    let again = back_up(folder.path().join("store.db").as_ref(), copy.as_ref());
    assert!(
        again
            .unwrap_err()
            .to_string()
            .contains("a file of that name already")
    );
    Ok(())
}

#[tokio::test]
async fn a_connection_string_is_no_file_and_is_not_shown() -> enact::Result<()> {
    let (folder, text) = (TempDir::new()?, "host=db dbname=shop password=hunter2");
    let load = |store: &str| {
        let toml =
            format!("name = 'sally'\nstore = {store}\n[agents]\nsally = 'udp://127.0.0.1:0'");
        Config::from_toml(&toml, folder.path().join("sally.toml"))
    };
    let in_code = Agent::builder(load("'sally.db'")?.store(text))
        .start()
        .await
        .unwrap_err();
    for error in [
        format!("{in_code:?}"),
        format!("{:?}", load(&format!("'{text}'")).unwrap_err()),
    ] {
        assert!(
            error.contains("postgres://") && !error.contains("hunter2"),
            "{error}"
        );
    }
    assert_eq!(fs::read_dir(&folder)?.count(), 0);

    let unset = load("{ env = 'ENACT_NO_SUCH_VARIABLE' }")
        .unwrap_err()
        .to_string();
    assert!(
        unset.contains("sally.toml:2") && unset.contains("is not set"),
        "{unset}"
    );
    // Cargo sets this variable to the package's name.
    Agent::builder(load("{ env = 'CARGO_PKG_NAME' }")?)
        .start()
        .await?
        .shutdown()
        .await;
    assert!(folder.path().join(env!("CARGO_PKG_NAME")).is_file());
    Ok(())
}

#[test]
fn a_store_that_cannot_be_opened_says_what_to_do() -> enact::Result<()> {
    let folder = TempDir::new()?;
    let _open = SqliteStore::open(folder.path().join("taken.db"))?;
    fs::write(folder.path().join("notes.txt"), "my notes".repeat(99))?;
    for (name, help) in [
        ("taken.db", "help: stop that agent first"),
        ("notes.txt", "help: name the file that an agent has made"),
        ("absent/store.db", "help: make its folder first"),
    ] {
        let error = SqliteStore::open(folder.path().join(name)).unwrap_err();
        assert!(format!("{error:?}").contains(help), "{error:?}");
    }
    Ok(())
}
