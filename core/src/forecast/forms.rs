//! Checks a move against the rules of enactment. A situation has no values, so by itself it cannot
//! tell that a message would mix those of several lines or rounds.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Keys, keys_of, sorted};
use crate::adapter::{Adapter, Change, Instance};
use crate::schema::{Message, Protocol};

/// The keys of a role's enabled forms, by message.
pub(super) struct Forms(HashMap<usize, HashSet<Keys>>);

impl Forms {
    pub(super) fn new(protocol: &Protocol, forms: &[Instance]) -> Self {
        let mut all = HashMap::<_, HashSet<_>>::default();
        for form in forms {
            let keys = all.entry(form.message()).or_default();
            keys.insert(sorted(keys_of(protocol, form)));
        }
        Self(all)
    }

    /// Whether one has these keys, and perhaps more.
    pub(super) fn has(&self, message: usize, keys: &Keys) -> bool {
        let fits = |form: &Keys| keys.iter().all(|it| form.contains(it));
        let forms = self.0.get(&message);
        forms.is_some_and(|it| it.contains(&sorted(keys.clone())) || it.iter().any(fits))
    }
}

/// Works out a peer's forms, from the messages of the role's own that the peer has too.
#[derive(Default)]
pub(super) struct Peers(HashMap<usize, Adapter>);

impl Peers {
    pub(super) fn forms(&mut self, protocol: &Arc<Protocol>, peer: usize, own: &Change) -> Forms {
        let adapter = (self.0.entry(peer)).or_insert_with(|| Adapter::new(protocol.clone(), peer));
        let instances = own.instances.iter().map(|it| &it.1);
        let shared = instances.filter(|it| protocol.messages[it.message()].involves(peer));
        let mut forms = adapter.load(shared.cloned()).added;
        forms.retain(|it| adapter.is_enabled(it, None));
        adapter.clear();
        Forms::new(protocol, &forms)
    }
}

/// Whether a peer's message could mix values, and the role sees every message that the peer could
/// have those from. `common` are the keys that name an enactment.
pub(super) fn can_check(
    protocol: &Protocol,
    role: usize,
    common: &[usize],
    message: &Message,
) -> bool {
    let is_inner = |it: &&usize| !common.contains(it);
    let mut needs = message.ins.iter().filter(is_inner).peekable();
    let unseen =
        (protocol.messages.iter()).filter(|it| it.involves(message.sender) && !it.involves(role));
    !protocol.is_many(role)
        && !protocol.is_many(message.sender)
        && (protocol.messages.iter().flat_map(|it| &it.keys)).any(|it| is_inner(&it))
        && !message.ins.is_empty()
        && (needs.peek().is_some() || unseen.clone().next().is_none())
        && needs.all(|&need| !unseen.clone().any(|it| it.carries(need)))
}
