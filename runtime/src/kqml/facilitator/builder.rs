use std::time::Duration;

use tokio::sync::oneshot;

use super::{Facilitator, check_scheme, listen, tree};
use crate::kqml::Error;
use crate::kqml::envelope::FACILITATOR;
use crate::transport::{Address, Endpoint, Security};

/// How long a start waits to hear from the parent.
const FIRST_TRY: Duration = Duration::from_secs(5);

/// Describes a [`Facilitator`] of a tree before it starts.
///
/// Needs the feature `facilitator`.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> enact::Result<()> {
/// use enact::kqml::Facilitator;
///
/// let anywhere = "tcp://127.0.0.1:0".parse()?;
/// let root = Facilitator::bind(&anywhere).await?;
/// let east = Facilitator::builder("east").parent(root.address()).bind(&anywhere).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use]
pub struct FacilitatorBuilder {
    name: String,
    parent: Option<Address>,
    security: Security,
}

impl FacilitatorBuilder {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            parent: None,
            security: Security::default(),
        }
    }

    /// Makes it a branch of the facilitator at this address. It goes on alone while that is away.
    pub fn parent(mut self, address: Address) -> Self {
        self.parent = Some(address);
        self
    }

    /// Asks for TLS, or allows an address off loopback without it. A branch's certificate must name
    /// `facilitator`, the branch, and every agent and group in the branch.
    pub fn security(mut self, security: Security) -> Self {
        self.security = security;
        self
    }

    /// Starts it on a `tcp://` or `local://` address, and waits for its first try at the parent.
    ///
    /// # Errors
    ///
    /// As for [`Facilitator::bind_with`]. Or the name has other characters than ASCII letters, digits,
    /// `-`, `_` and `.`. Or the parent refuses the branch, as it does if another has its name or the
    /// parents would form a cycle. A parent that is out of reach is no error.
    pub async fn bind(self, address: &Address) -> Result<Facilitator, Error> {
        let (name, security) = (self.name, &self.security);
        tree::check_name(&name)?;
        let Some(parent) = self.parent else {
            let endpoint = listen(address, security).await?;
            return Ok(Facilitator::start(endpoint, Some(name), None));
        };
        check_scheme(&parent)?;
        security.check_own_name(&name)?;
        let upward = Endpoint::bind(&Address::local(""), security).await?;
        let parent = upward.address_of_relay(FACILITATOR, parent);
        upward.route(&parent)?;
        let (endpoint, (start, started)) = (listen(address, security).await?, oneshot::channel());
        let facilitator = Facilitator::start(endpoint, Some(name), Some((upward, parent, start)));
        if let Ok(Ok(Some(refusal))) = tokio::time::timeout(FIRST_TRY, started).await {
            facilitator.close().await;
            return Err(refusal.into());
        }
        Ok(facilitator)
    }
}
