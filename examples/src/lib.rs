//! What the examples share. Run one with `cargo run --example purchase`.

/// An observer that prints each message once: when it is sent.
pub fn print_sent(message: &enact::Observation) {
    if message.is_sent() {
        println!("{message}");
    }
}

/// The manual's code, compiled and run as doctests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme "README.md",
        agents "docs/agents.md",
        concepts "docs/concepts.md",
        architecture "docs/architecture.md",
        cli "docs/cli.md",
        clients "docs/clients.md",
        names "docs/names.md",
        console "docs/console.md",
        commitments "docs/commitments.md",
        decisions "docs/decisions.md",
        delivery "docs/delivery.md",
        deployment "docs/deployment.md",
        development "docs/development.md",
        diagnostics "docs/diagnostics.md",
        diagrams "docs/diagrams.md",
        discovery "docs/discovery.md",
        durability "docs/durability.md",
        operating "docs/operating.md",
        editors "docs/editors.md",
        enactment "docs/enactment.md",
        errors "docs/errors.md",
        facilitator "docs/facilitator.md",
        facilitator_trees "docs/facilitator-trees.md",
        from_python_bspl "docs/from-python-bspl.md",
        fulfilment "docs/fulfilment.md",
        gateway "docs/gateway.md",
        generated_code "docs/generated-code.md",
        kqml "docs/kqml.md",
        language "docs/language.md",
        limits "docs/limits.md",
        lines_bids_and_rounds "docs/lines-bids-and-rounds.md",
        mail "docs/mail.md",
        many_agents "docs/many-agents.md",
        mcp "docs/mcp.md",
        nats "docs/nats.md",
        performance "docs/performance.md",
        python "docs/python.md",
        records "docs/records.md",
        requirements "docs/requirements.md",
        security "docs/security.md",
        testing "docs/testing.md",
        tracing "docs/tracing.md",
        transports "docs/transports.md",
        tutorial "docs/tutorial.md",
        typescript "docs/typescript.md",
        verification "docs/verification.md",
        versions "docs/versions.md",
        wire "docs/wire.md",
        writing_a_store "docs/writing-a-store.md",
        your_data "docs/your-data.md",
    }

    pages! {
        another_language "docs/recipes/another-language.md",
        bids "docs/recipes/bids.md",
        deadline "docs/recipes/deadline.md",
        lines "docs/recipes/lines.md",
        own_tables "docs/recipes/own-tables.md",
        production "docs/recipes/production.md",
        retry "docs/recipes/retry.md",
        rounds "docs/recipes/rounds.md",
        version_2 "docs/recipes/version-2.md",
    }
}
