//! The commands that read or fill a PostgreSQL store.

use enact_tests::postgres::Postgres;

use crate::support::{enact, root, text};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_history_reads_the_same_after_it_has_moved() {
    let (postgres, folder) = (Postgres::start().await, tempfile::tempdir().unwrap());
    let (file, url) = (text(&folder.path().join("sally.db")), postgres.url());
    std::fs::copy(root("tests/fixtures/store-1.db"), &file).unwrap();
    enact(&["history", &url]).assert_fault("it is not the store of an agent");

    enact(&["history", &file, "--move-to", &url]).success();
    for flags in [&[][..], &["--format", "json"], &["--parked"], &["--export"]] {
        let [before, after] = [&file, &url].map(|store| {
            enact(&[&["history", store], flags].concat())
                .success()
                .stdout
        });
        assert!(
            !before.is_empty() && before == after,
            "{flags:?}:\n{before}\n{after}"
        );
    }
    crate::console::shows_and_mends_the_fixture(&url);
    enact(&["history", &file, "--move-to", &url]).assert_fault("has an agent's store already");
}
