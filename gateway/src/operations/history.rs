//! What an operator asks of an agent: its enactments, its parked work, and an end to either.

use enact::__private::{excerpt, suggestion, untyped};
use enact::history::{Filter, History, Page, Waiting};
use enact::{Error, Parked};
use serde::Serialize;

use super::{Failure, MAX_WAIT, Operations, STORE_PATIENCE, page_size, within};

#[derive(Debug, Serialize)]
pub struct ParkedPage {
    pub parked: Vec<Parked>,
    pub next: Option<u64>,
}

impl Operations {
    /// What `enact history` shows. `after` is 0, or the `next` of the page before.
    pub async fn enactments(
        &self,
        filter: &Filter,
        after: u64,
        limit: Option<usize>,
    ) -> Result<Page, Failure> {
        let (history, limit) = (self.history(Some(filter))?, page_size(limit)?);
        within(STORE_PATIENCE, async {
            Ok(history.page(filter, after, limit).await?)
        })
        .await
    }

    /// How many open enactments wait on each agent, for each message.
    pub async fn waiting(&self) -> Result<Vec<Waiting>, Failure> {
        let history = self.history(None)?;
        within(STORE_PATIENCE, async { Ok(history.waiting().await?) }).await
    }

    /// The parked work whose numbers are above `after`, in their order.
    pub async fn parked(&self, after: u64, limit: Option<usize>) -> Result<ParkedPage, Failure> {
        let (history, limit) = (self.history(None)?, page_size(limit)?);
        let mut parked = within(STORE_PATIENCE, async { Ok(history.parked().await?) }).await?;
        parked.retain(|it| it.id > after);
        let next = (parked.len() > limit).then(|| parked[limit - 1].id);
        parked.truncate(limit);
        Ok(ParkedPage { parked, next })
    }

    pub async fn retry(&self, ids: &[u64]) -> Result<(), Failure> {
        order(Box::pin(self.history(None)?.retry(ids))).await
    }

    pub async fn discard(&self, ids: &[u64]) -> Result<(), Failure> {
        order(Box::pin(self.history(None)?.discard(ids))).await
    }

    /// Returns how many enactments that is, as does the next.
    pub async fn abandon(&self, filter: &Filter, reason: &str) -> Result<usize, Failure> {
        order(Box::pin(
            self.history_to_end(filter)?.abandon(filter, reason),
        ))
        .await
    }

    pub async fn erase(&self, filter: &Filter) -> Result<usize, Failure> {
        order(Box::pin(self.history_to_end(filter)?.erase(filter))).await
    }

    fn history_to_end(&self, filter: &Filter) -> Result<History, Failure> {
        if filter.keys.is_empty() {
            let reason = "`keys` must have a value, so that a slip cannot end every enactment";
            return Err(Failure::unreadable(reason));
        }
        self.history(Some(filter))
    }

    /// A misspelt filter would otherwise be taken for a parameter, and find nothing.
    fn history(&self, filter: Option<&Filter>) -> Result<History, Failure> {
        self.need_store("enactments")?;
        let roles = untyped::roles(&self.agent);
        let known = || (roles.iter().flat_map(|it| &it.0.parameters)).map(|it| &*it.name);
        let mut names = filter.iter().flat_map(|it| &it.keys).map(|it| &it.0);
        match names.find(|name| !known().any(|it| it == *name)) {
            Some(name) => Err(Failure::Unreadable(format!(
                "there is no filter or parameter `{}`: {}",
                excerpt(name),
                suggestion(name, known())
            ))),
            None => Ok(self.agent.history()),
        }
    }
}

/// It has longer than a query, since erasing rewrites a SQLite file.
async fn order<T>(order: impl Future<Output = enact::Result<T>>) -> Result<T, Failure> {
    let failure = |error: Error| {
        if untyped::is_permanent(&error) {
            Failure::rejected(error)
        } else {
            error.into()
        }
    };
    within(MAX_WAIT, async { order.await.map_err(failure) }).await
}
