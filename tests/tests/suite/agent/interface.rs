//! What programs rely on in the public types, beyond their methods.

use std::fmt::Debug;
use std::sync::Arc;

use enact::history::{CommitmentPage, Cursor, Filter, History, Page, Waiting};
use enact::kqml::Replies;
use enact::store::{BoxFuture, MemoryStore, Row, Search, Store, Write};
use enact::transport::MailOptions;
use enact::{CommitmentState, Committed, Leaving, Owed, Result, Sql};

const _: () = {
    const fn travels<T: Clone + Debug + Send + Sync>() {}

    travels::<(History, Filter, Cursor, Page, CommitmentPage, Waiting)>();
    travels::<(Committed, Owed<()>, CommitmentState, Leaving)>();
    travels::<(Sql<'static>, MailOptions)>();
};

/// A `next` of its own would leave a program's import unused, which some programs deny.
#[deny(unused_imports)]
const _: fn(&mut Replies) = |replies| {
    use futures_util::StreamExt;

    drop(replies.next());
};

/// A store with methods of its own, as one over a database would have.
struct Database(MemoryStore);

#[expect(clippy::unused_self, reason = "only their names matter")]
impl Database {
    fn begin(&self) -> &'static str {
        "begun"
    }

    fn is_shared(&self) -> bool {
        true
    }
}

impl Store for Database {
    fn commit(&self, writes: Arc<[Write]>) -> BoxFuture<'_, Result<()>> {
        self.0.commit(writes)
    }

    fn search(&self, searches: Vec<Search>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        self.0.search(searches)
    }

    fn notes(&self, prefix: String) -> BoxFuture<'_, Result<Vec<(String, String)>>> {
        self.0.notes(prefix)
    }
}

#[test]
fn a_store_in_an_arc_keeps_its_own_methods() {
    let store = Arc::new(Database(MemoryStore::default()));
    assert_eq!((store.begin(), store.is_shared()), ("begun", true));
}

/// The names that a store or a transport is likely to import from its library.
mod library {
    pub(super) struct Answer;
    pub(super) struct Response;
    pub(super) struct Statement;
    pub(super) struct Status;
    pub(super) struct Transaction;
}

#[allow(
    unused_imports,
    clippy::wildcard_imports,
    reason = "they are what is tested"
)]
const _: () = {
    use enact::store::*;
    use enact::transport::*;
    use futures_util::future::*;
    use library::*;

    let _ = (Answer, Response, Statement, Status, Transaction);
    let _: Option<&(Answer, Response, Statement, Status, Transaction)> = None;
    let _: Option<&BoxFuture<'static, ()>> = None;
};
