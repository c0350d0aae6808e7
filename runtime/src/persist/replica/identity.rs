//! What tells the replicas of one store from another agent that has the same name.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::store::notes::Note;
use crate::store::{Store, Write};

/// Under no name.
#[derive(Serialize, Deserialize)]
struct IdentityNote {
    id: String,
}

impl Note for IdentityNote {
    const PREFIX: &str = "identity/";
}

/// The store's id, and the note to write if it had none. It needs the roster's lock.
pub(super) async fn read(store: &dyn Store) -> Result<(String, Option<Write>)> {
    if let Some(note) = IdentityNote::get(store, "").await? {
        return Ok((note.id, None));
    }
    let note = IdentityNote { id: crate::fresh() };
    let write = note.put("");
    Ok((note.id, Some(write)))
}
