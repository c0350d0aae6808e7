//! The contents of a new crate.

use std::fmt::Write;

use enact_compiler::internal::{Allow, Analysis, Skeleton, is_keyword, skeletons};

use super::cast::{self, Player, plain};
use super::dependency::Source;

/// Each file's path and text.
pub(super) fn all(
    folder: &str,
    source: &Source,
    analysis: &Analysis,
    chosen: &[usize],
) -> Vec<(String, String)> {
    let players = cast::players(analysis, chosen, is_keyword);
    let casts = players.chunk_by(Player::shares_protocol).zip(chosen);
    let skeletons: Vec<_> = casts
        .flat_map(|(cast, &position)| {
            skeletons(&analysis.protocols, position, &|role| {
                cast[role].agents[0].clone()
            })
        })
        .collect();
    let mut files = cast::protocol_files(analysis);
    let paths: Vec<&str> = files.iter().map(|(path, _)| path.as_str()).collect();
    let protocol_file = protocol_file(analysis, &paths);
    files.extend([
        (
            ".gitignore".to_owned(),
            "/target\n/deploy/*.db*\n".to_owned(),
        ),
        ("Cargo.toml".to_owned(), manifest(folder, source)),
        ("src/protocol.rs".to_owned(), protocol_file),
        (
            "src/main.rs".to_owned(),
            include_str!("main.rs.txt").replace(
                "AGENT",
                players.first().map_or("", |player| &player.agents[0]),
            ),
        ),
        (
            "src/signals.rs".to_owned(),
            include_str!("../signals.rs").to_owned(),
        ),
        (
            "src/agents.rs".to_owned(),
            agents_file(&players, &skeletons),
        ),
    ]);
    for (player, Skeleton { module, code, .. }) in players.iter().zip(&skeletons) {
        files.push((
            format!("src/agents/{}.rs", player.module),
            format!("use crate::protocol::{module};\n\n{code}"),
        ));
    }
    files.extend(cast::deployments(&players));
    files
}

fn manifest(folder: &str, Source { keys, patch }: &Source) -> String {
    format!(
        r#"[package]
name = "{}"
version = "0.1.0"
edition = "2024"

[dependencies]
enact = {{ {keys} }}
tokio = {{ version = "1", features = ["macros", "rt-multi-thread", "signal"] }}
tracing-subscriber = {{ version = "0.3", default-features = false, features = ["fmt", "std"] }}
{patch}
# Remove this to make the crate a member of a workspace that it lies in.
[workspace]
"#,
        plain(folder, '-', "app", is_keyword)
    )
}

fn protocol_file(analysis: &Analysis, paths: &[&str]) -> String {
    let (mut text, mut allowed) = (String::new(), Vec::new());
    for diagnostic in analysis
        .diagnostics
        .iter()
        .filter(|diagnostic| Allow::FAILURES.contains(diagnostic.code))
    {
        let _ = writeln!(
            text,
            "// `{}` is allowed because {}.",
            diagnostic.code, diagnostic.message
        );
        if !allowed.contains(&diagnostic.code) {
            allowed.push(diagnostic.code);
        }
    }
    let mut arguments: Vec<String> = paths.iter().map(|path| format!("{path:?}")).collect();
    if arguments.len() > 1 {
        let imports = arguments.split_off(1).join(", ");
        arguments.push(format!("import = [{imports}]"));
    }
    arguments.push("strict = true".to_owned());
    if !allowed.is_empty() {
        text.push_str("// TODO: mend the protocol and remove `allow`. `enact check --strict` shows a run that goes wrong.\n");
        arguments.push(format!("allow = [{}]", allowed.join(", ")));
    }
    format!(
        "{text}enact::include_protocol!({});\n",
        arguments.join(", ")
    )
}

fn agents_file(players: &[Player<'_>], skeletons: &[Skeleton]) -> String {
    let mut modules: Vec<&str> = players
        .iter()
        .map(|player| player.module.as_str())
        .collect();
    modules.sort_unstable();
    let mut text = String::new();
    for module in modules {
        let _ = writeln!(text, "mod {module};");
    }
    text.push_str("\nuse enact::{Agent, Builder, Config, System};\n\n");
    text.push_str("/// An agent that can play every role. Its configuration says which it does play.\npub fn builder(config: Config) -> Builder {\n    Agent::builder(config)\n");
    for (
        Player { module: file, .. },
        Skeleton {
            module,
            role,
            implementor,
            ..
        },
    ) in players.iter().zip(skeletons)
    {
        let _ = writeln!(
            text,
            "        .role(\n            crate::protocol::{module}::role::{role},\n            {file}::{implementor}::default(),\n        )"
        );
    }
    text.push_str("}\n\n/// The agents of every role, each on a free port of the loopback interface.\npub fn configs() -> Vec<Config> {\n    let mut configs = Vec::new();\n");
    for cast in players.chunk_by(Player::shares_protocol) {
        let roles: Vec<String> = cast
            .iter()
            .flat_map(Player::each_agent)
            .map(|(player, agent)| format!("({:?}, {agent:?})", player.role.name))
            .collect();
        // As rustfmt would lay it out.
        let roles = match roles.join(", ") {
            short if short.len() <= 60 => short,
            _ => format!("\n        {},\n    ", roles.join(",\n        ")),
        };
        let _ = writeln!(
            text,
            "    let roles = [{roles}];\n    let system = System::new({:?}, roles);",
            cast[0].protocol.name
        );
        text.push_str("    configs.extend(roles.map(|(_, agent)| Config::new(agent).system(\"main\", system.clone())));\n");
    }
    text + "    configs\n}\n"
}
