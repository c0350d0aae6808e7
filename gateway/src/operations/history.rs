//! What an operator asks of an agent: its enactments, its parked work, and an end to either.

use enact::__private::untyped::{self, Backlog};
use enact::__private::{excerpt, suggestion};
use enact::history::{Cursor, Filter, History, Page, Waiting};
use enact::{Error, Json, Parked};
use serde::Serialize;

use super::{Failure, MAX_WAIT, Operations, STORE_PATIENCE, page_size, within};

/// The names that a query has beside those of parameters, to suggest for a misspelt one.
const FILTERS: &str = "protocol role system waiting_on idle incomplete abandoned set_aside commitment state debtor creditor party after limit";

#[derive(Debug, Serialize)]
pub struct ParkedPage {
    pub parked: Vec<Parked>,
    pub next: Option<u64>,
    /// How much is parked, on this page and the others.
    pub count: usize,
}

/// The operations that need only an agent's store.
#[derive(Clone)]
pub struct Operator {
    name: String,
    history: History,
    /// The agent, if it runs in this process.
    running: Option<Operations>,
}

impl Operations {
    #[must_use]
    pub fn operator(&self) -> Operator {
        Operator {
            name: self.agent.name().to_owned(),
            history: self.agent.history(),
            running: Some(self.clone()),
        }
    }
}

impl Operator {
    /// For a store whose agent is stopped, or runs elsewhere.
    pub async fn visiting(history: History) -> enact::Result<Self> {
        Ok(Self {
            name: history.owner().await?,
            history,
            running: None,
        })
    }

    /// That of the agent.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    #[must_use]
    pub fn running(&self) -> Option<&Operations> {
        self.running.as_ref()
    }

    /// What `enact history` shows. `after` is the default, or the `next` of the page before.
    pub async fn enactments(
        &self,
        filter: &Filter,
        after: Cursor,
        limit: Option<usize>,
    ) -> Result<Page, Failure> {
        let (history, limit) = (self.history(Some(filter)).await?, page_size(limit)?);
        within(STORE_PATIENCE, async {
            Ok(history.enactments(filter, after, limit).await?)
        })
        .await
    }

    /// Adds a `hint` to an answer that is empty, if the filter has a name that the store does not
    /// know. That is no error, since a system or a member may be about to join.
    pub async fn hinted(&self, mut answer: Json, filter: &Filter) -> Result<Json, Failure> {
        let hint = async { Ok(self.history.unknown_name(filter).await?) };
        if let Some(hint) = within(STORE_PATIENCE, hint).await? {
            answer["hint"] = hint.into();
        }
        Ok(answer)
    }

    /// How many open enactments wait on each agent, for each message.
    pub async fn waiting(&self) -> Result<Vec<Waiting>, Failure> {
        let history = self.history(None).await?;
        within(STORE_PATIENCE, async { Ok(history.waiting().await?) }).await
    }

    pub async fn count_open(&self) -> Result<u64, Failure> {
        let history = self.history(None).await?;
        within(STORE_PATIENCE, async { Ok(history.count_open().await?) }).await
    }

    /// The parked work whose numbers are above `after`, in their order.
    pub async fn parked(&self, after: u64, limit: Option<usize>) -> Result<ParkedPage, Failure> {
        let (history, limit) = (self.history(None).await?, page_size(limit)?);
        let mut parked = within(STORE_PATIENCE, async { Ok(history.parked().await?) }).await?;
        let count = parked.len();
        parked.retain(|it| it.id > after);
        let next = (parked.len() > limit).then(|| parked[limit - 1].id);
        parked.truncate(limit);
        Ok(ParkedPage {
            parked,
            next,
            count,
        })
    }

    /// How many messages each peer has not accepted.
    pub async fn backlogs(&self) -> Result<Vec<Backlog>, Failure> {
        let history = self.history(None).await?;
        within(STORE_PATIENCE, async { Ok(history.backlogs().await?) }).await
    }

    pub async fn retry(&self, ids: &[u64]) -> Result<(), Failure> {
        order(Box::pin(self.history(None).await?.retry(ids))).await
    }

    pub async fn discard(&self, ids: &[u64]) -> Result<(), Failure> {
        order(Box::pin(self.history(None).await?.discard(ids))).await
    }

    /// Returns how many enactments that is, as does the next.
    pub async fn abandon(&self, filter: &Filter, reason: &str) -> Result<usize, Failure> {
        order(Box::pin(
            self.history_to_end(filter).await?.abandon(filter, reason),
        ))
        .await
    }

    pub async fn erase(&self, filter: &Filter) -> Result<usize, Failure> {
        order(Box::pin(self.history_to_end(filter).await?.erase(filter))).await
    }

    async fn history_to_end(&self, filter: &Filter) -> Result<&History, Failure> {
        if filter.keys.is_empty() {
            let reason = "`keys` must have a value, so that a slip cannot end every enactment";
            return Err(Failure::unreadable(reason));
        }
        self.history(Some(filter)).await
    }

    /// A misspelt filter would otherwise be taken for a parameter, and find nothing.
    pub(super) async fn history(&self, filter: Option<&Filter>) -> Result<&History, Failure> {
        if let Some(operations) = &self.running {
            operations.need_store("enactments")?;
        }
        let Some(filter) = filter.filter(|it| !it.keys.is_empty() || it.commitment.is_some())
        else {
            return Ok(&self.history);
        };
        let protocols = async { Ok(self.history.protocols().await?) };
        let mut protocols = within(STORE_PATIENCE, protocols).await?;
        let roles = self.running.iter().flat_map(|it| untyped::roles(&it.agent));
        protocols.extend(roles.map(|it| it.0));
        let commitments = || (protocols.iter().flat_map(|it| &it.commitments)).map(|it| &*it.name);
        if let Some(name) = &filter.commitment
            && !commitments().any(|it| it == name)
        {
            let (hint, name) = (suggestion(name, commitments()), excerpt(name));
            let reason = format!("there is no commitment `{name}`: {hint}");
            return Err(Failure::Unreadable(reason));
        }
        let known = || (protocols.iter().flat_map(|it| &it.parameters)).map(|it| &*it.name);
        let mut names = filter.keys.iter().map(|it| &it.0);
        match names.find(|name| !known().any(|it| it == *name)) {
            Some(name) => Err(Failure::Unreadable(format!(
                "there is no filter or parameter `{}`: {}",
                excerpt(name),
                suggestion(name, known().chain(FILTERS.split(' ')))
            ))),
            None => Ok(&self.history),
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
