//! What an operator asks of a store, and does to it.

mod commitments;
mod ending;
mod listing;
mod moves;
mod retention;

use std::path::Path;

use enact::history::{Cursor, Filter, History, Report};
use enact::{Config, Uuid};
use enact_tests::peer::{RawPeer, tell};
use enact_tests::purchase_system;

/// Sally's, whose buyer is that socket.
fn sally(bob: &RawPeer) -> Config {
    let config = Config::new("sally").agent("bob", bob.address());
    config.system("main", purchase_system("bob", "sally"))
}

/// No two have a part in common, so that a search of a file for one finds no other.
fn id(number: u8) -> Uuid {
    Uuid::from_bytes([number; 16])
}

fn item(number: u8) -> String {
    format!("secret-{number:03}")
}

fn rfq(number: u8) -> String {
    let content = format!(r#"RFQ :ID "{}" :item "{}""#, id(number), item(number));
    tell("bob", "x", &content)
}

fn reject(number: u8) -> String {
    let content = format!(r#"Reject :ID "{}" :price 4 :done true"#, id(number));
    tell("bob", "x", &content)
}

fn filter(change: impl FnOnce(&mut Filter)) -> Filter {
    let mut filter = Filter::default();
    change(&mut filter);
    filter
}

fn keyed(number: u8) -> Filter {
    filter(|it| it.keys = vec![("ID".into(), id(number).to_string().into())])
}

/// All that match, by small pages.
async fn reports(history: &History, filter: &Filter) -> Vec<Report> {
    let (mut all, mut next) = (Vec::new(), Some(Cursor::default()));
    while let Some(after) = next {
        let page = history.enactments(filter, after, 7).await.unwrap();
        all.extend(page.enactments);
        next = page.next;
    }
    all
}

/// The numbers of the purchases that match.
async fn numbers(history: &History, filter: &Filter) -> Vec<u8> {
    let reports = reports(history, filter).await.into_iter();
    let id = |it: Report| it.keys["ID"].as_str().unwrap().parse::<Uuid>().unwrap();
    reports.map(|it| id(it).as_bytes()[0]).collect()
}

/// Whether any file in a folder has a purchase's key or item. Another process reads them, since
/// closing a file would cancel the locks that SQLite holds on it in this one.
fn has_bytes(folder: &Path, number: u8) -> bool {
    let mut grep = std::process::Command::new("grep");
    grep.args(["-rqF", "-e", &id(number).to_string(), "-e", &item(number)]);
    let status = grep.arg(folder).status().unwrap().code();
    assert!(matches!(status, Some(0 | 1)));
    status == Some(0)
}
