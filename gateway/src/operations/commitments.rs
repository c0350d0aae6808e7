//! What is owed, and what is overdue.

use enact::history::{CommitmentPage, Cursor, Filter};

use super::{Failure, Operator, STORE_PATIENCE, page_size, within};

impl Operator {
    /// What `enact history --commitments` shows, a page at a time.
    pub async fn commitments(
        &self,
        filter: &Filter,
        after: Cursor,
        limit: Option<usize>,
    ) -> Result<CommitmentPage, Failure> {
        let (history, limit) = (self.history(Some(filter)).await?, page_size(limit)?);
        let page = async { Ok(history.commitments(filter, after, limit).await?) };
        within(STORE_PATIENCE, page).await
    }

    pub async fn count_commitments(&self, filter: &Filter) -> Result<u64, Failure> {
        let history = self.history(Some(filter)).await?;
        let count = async { Ok(history.count_commitments(filter).await?) };
        within(STORE_PATIENCE, count).await
    }
}
