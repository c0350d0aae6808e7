//! Starts an agent that has no generated code, for `serve`, `mcp` and `play`.

use std::path::PathBuf;
use std::sync::Arc;

use enact::__private::{Protocol, suggestion, untyped};
use enact::{Agent, Builder, Config, Invitation};
use enact_compiler::internal::{Analysis, lower, resolve};
use enact_gateway::internal::Operations;
use miette::bail;

use crate::protocols::{self, Imports};

#[derive(clap::Args)]
#[group(id = "party")]
pub(crate) struct Args {
    /// The .bspl file
    #[arg(value_parser = crate::files::not_stdin())]
    file: PathBuf,
    #[command(flatten)]
    imports: Imports,
    /// Advertise these roles at the facilitator, and accept invitations to play them
    #[arg(long, value_name = "ROLE,…", value_delimiter = ',')]
    accept: Vec<String>,
    /// Accept invitations only from these agents
    #[arg(
        long,
        value_name = "AGENT,…",
        value_delimiter = ',',
        requires = "accept"
    )]
    accept_from: Vec<String>,
}

/// A file's protocols, and the invitations to accept.
pub(crate) struct Protocols {
    analysis: Analysis,
    tables: Vec<Arc<Protocol>>,
    accepted: Vec<(Arc<Protocol>, usize)>,
    inviters: Vec<String>,
}

impl Args {
    pub(crate) fn read(&self) -> miette::Result<Protocols> {
        let analysis = protocols::read(&self.file, &self.imports, resolve)?;
        let tables: Vec<_> = analysis.protocols.iter().map(lower).map(Arc::new).collect();
        let whole = || (tables.iter().zip(&analysis.protocols)).filter(|it| !it.1.is_fragment());
        let mut accepted = Vec::new();
        for name in self.accept.iter().map(|it| it.trim()) {
            let before = accepted.len();
            accepted.extend(whole().filter_map(|(it, _)| Some((it.clone(), it.role(name)?))));
            if accepted.len() == before {
                let roles = whole().flat_map(|it| &it.0.roles).map(String::as_str);
                bail!(help = suggestion(name, roles), "there is no role `{name}`");
            }
        }
        let inviters = self.accept_from.iter().map(|it| it.trim().to_owned());
        Ok(Protocols {
            analysis,
            tables,
            accepted,
            inviters: inviters.collect(),
        })
    }
}

impl Protocols {
    /// An agent that has a store, for its events, even if its configuration names none.
    pub(crate) fn builder(&self, config: Config) -> miette::Result<Builder> {
        let has_store = untyped::Settings::of(&config).has_store;
        let builder = self.storeless_builder(config)?;
        Ok(if has_store {
            builder
        } else {
            builder.store(untyped::memory_store())
        })
    }

    pub(crate) fn storeless_builder(&self, config: Config) -> miette::Result<Builder> {
        let settings = untyped::Settings::of(&config);
        let mut builder = untyped::builder(config, &self.tables);
        if !self.accepts_invitations() {
            return Ok(builder);
        }
        if !settings.has_facilitator {
            bail!(
                help = "add `facilitator = \"tcp://HOST:PORT\"` to its configuration",
                "`{}` cannot accept invitations, since they come through a facilitator",
                settings.name
            );
        }
        for (protocol, role) in &self.accepted {
            builder = untyped::advertise(builder, protocol, *role);
        }
        let (accepted, inviters) = (self.accepted.clone(), self.inviters.clone());
        Ok(builder.accept(move |invitation: Invitation| {
            let is_accepted = |role: &str| {
                let mut roles = accepted.iter().map(|(it, at)| (&*it.name, &*it.roles[*at]));
                roles.any(|it| it == (invitation.protocol(), role))
            };
            let mut own = invitation.roles().filter(|it| it.1 == settings.name);
            let is_welcome =
                inviters.is_empty() || inviters.iter().any(|it| it == invitation.inviter());
            std::future::ready(is_welcome && own.all(|it| is_accepted(it.0)))
        }))
    }

    pub(crate) fn accepts_invitations(&self) -> bool {
        !self.accepted.is_empty()
    }

    pub(crate) async fn start(&self, builder: Builder) -> miette::Result<Operations> {
        let agent = builder.start().await?;
        let checked = self.check(&agent, untyped::has_facilitator(&agent));
        if checked.is_err() {
            agent.shutdown().await;
        }
        checked.map(|()| self.operations(&agent))
    }

    /// Refuses an agent that could never do anything.
    pub(crate) fn check(&self, agent: &Agent, can_invite: bool) -> miette::Result<()> {
        let mut systems = untyped::systems(agent);
        if systems.len() == 0 && !can_invite && !self.accepts_invitations() {
            bail!(
                help = "add a `[systems.NAME]` whose `roles` name it",
                "`{}` has a role in no system",
                agent.name()
            );
        }
        let protocols = &self.analysis.protocols;
        systems.try_for_each(|system| {
            let position = protocols::named(protocols, &system.protocol().name)?;
            protocols::refuse_fragment(&protocols[position])
        })
    }

    pub(crate) fn operations(&self, agent: &Agent) -> Operations {
        Operations::new(agent).expecting(self.accepted.clone())
    }
}

/// Why a command ends whose agent has stopped by itself.
pub(crate) fn stopped(agent: &Agent) -> miette::Report {
    let why = agent.counts().last_failure.unwrap_or_default();
    miette::miette!("`{}` has stopped: {why}", agent.name())
}
