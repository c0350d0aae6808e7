//! Works out the forms of stored enactments from their messages, where the stored forms may be
//! those of another version of the protocol.

use foldhash::HashSet;

use super::marks::{Abandoned, Mark};
use super::{records, rows};
use crate::Result;
use crate::adapter::{Adapter, Instance};
use crate::engine::{Directory, RoleId};
use crate::store::{Row, Search, Store};

/// For a role whose enactments are evictable.
pub(super) struct FormFinder<'a> {
    directory: &'a Directory,
    role: RoleId,
    adapter: Adapter,
    /// How many of the enactments so far are not complete, and how many this version cannot read.
    pub(super) open: i64,
    pub(super) set_aside: u64,
}

impl<'a> FormFinder<'a> {
    pub(super) fn new(directory: &'a Directory, role: RoleId) -> Self {
        Self {
            directory,
            role,
            adapter: directory[role].new_adapter(),
            open: 0,
            set_aside: 0,
        }
    }

    /// The forms of the enactment that has these rows. One that is set aside or abandoned has none.
    pub(super) fn forms(&mut self, rows: &[Row]) -> Result<Vec<Instance>> {
        let Some(instances) =
            rows::unless_set_aside(records::instances(self.directory, self.role, rows))?
        else {
            self.set_aside += 1;
            return Ok(Vec::new());
        };
        if Abandoned::is_among(rows) {
            return Ok(Vec::new());
        }
        let mut change = self.adapter.load(instances);
        change.added.retain(|it| self.adapter.is_enabled(it, None));
        self.open += change.opened;
        if let Some((enactment, _)) = change.instances.first() {
            self.adapter.evict(*enactment, |_| {});
        }
        Ok(change.added.into_iter().collect())
    }

    /// Keeps those of some stored forms that are enabled.
    pub(super) async fn retain_enabled(
        mut self,
        store: &dyn Store,
        forms: &mut Vec<Row>,
    ) -> Result<()> {
        let (directory, role) = (self.directory, self.role);
        let names: HashSet<_> = forms.iter().map(|(_, it)| &it.enactment).collect();
        let identity = |it: &Instance| (it.system(), rows::identity(&directory[role].protocol, it));
        let mut enabled = HashSet::default();
        for rows in store
            .search(names.into_iter().map(Search::enactment).collect())
            .await?
        {
            enabled.extend(self.forms(&rows)?.iter().map(identity));
        }
        forms.retain(|row| {
            let form = records::readable(directory, role, std::slice::from_ref(row), true);
            form.is_ok_and(|it| it.iter().any(|it| enabled.contains(&identity(it))))
        });
        Ok(())
    }
}
