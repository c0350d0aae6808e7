//! The agents of a new program, and the files that are the same in every language.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use enact_compiler::internal::{Analysis, Protocol, Role, is_keyword};

/// The port of the first agent in the deployment files.
const FIRST_PORT: usize = 7001;

/// How many agents play a `many` role.
const MEMBERS: usize = 2;

/// One role, and the agents that play it.
pub(super) struct Player<'a> {
    pub(super) protocol: &'a Protocol,
    pub(super) role: &'a Role,
    /// The name of the module that implements the role.
    pub(super) module: String,
    /// The names of the agents, and of their configurations.
    pub(super) agents: Vec<String>,
}

impl Player<'_> {
    pub(super) fn each_agent(&self) -> impl Iterator<Item = (&Self, &String)> {
        self.agents.iter().map(move |agent| (self, agent))
    }

    pub(super) fn shares_protocol(&self, other: &Self) -> bool {
        self.protocol.name == other.protocol.name
    }
}

/// For each role of each chosen protocol, in order.
pub(super) fn players<'a>(
    analysis: &'a Analysis,
    chosen: &[usize],
    is_keyword: impl Fn(&str) -> bool,
) -> Vec<Player<'a>> {
    let (mut taken, mut players) = (HashSet::new(), Vec::new());
    for protocol in chosen.iter().map(|&it| &analysis.protocols[it]) {
        for role in &protocol.roles {
            let name = if chosen.len() > 1 {
                format!("{} {}", protocol.name, role.name)
            } else {
                role.name.clone()
            };
            let module = unique(&mut taken, &plain(&name, '_', "agent", &is_keyword));
            let agents = if role.many {
                let numbered = (1..=MEMBERS).map(|number| format!("{module}_{number}"));
                numbered.map(|it| unique(&mut taken, &it)).collect()
            } else {
                vec![module.clone()]
            };
            players.push(Player {
                protocol,
                role,
                module,
                agents,
            });
        }
    }
    players
}

/// The path and text of a copy of the .bspl file, and then of each that it imports.
pub(super) fn protocol_files(analysis: &Analysis) -> Vec<(String, String)> {
    let mut taken = HashSet::new();
    let copies = analysis.sources.iter().map(|source| {
        let stem = Path::new(&source.name).file_stem().unwrap_or_default();
        let stem = unique(
            &mut taken,
            &plain(&stem.to_string_lossy(), '-', "protocol", is_keyword),
        );
        (format!("protocols/{stem}.bspl"), source.text.clone())
    });
    copies.collect()
}

/// The path and text of each agent's configuration.
pub(super) fn deployments(players: &[Player<'_>]) -> Vec<(String, String)> {
    let (mut files, mut ports) = (Vec::new(), FIRST_PORT..);
    for cast in players.chunk_by(Player::shares_protocol) {
        let agents = || cast.iter().flat_map(|it| &it.agents);
        let mut shared = String::new();
        for (name, port) in agents().zip(&mut ports) {
            let _ = writeln!(shared, "{name} = \"udp://127.0.0.1:{port}\"");
        }
        shared += &system("main", cast, None);
        files.extend(agents().map(|agent| {
            let text = format!("name = \"{agent}\"\nstore = \"{agent}.db\"\n\n[agents]\n{shared}");
            (format!("deploy/{agent}.toml"), text)
        }));
    }
    files
}

/// The configuration of one agent that plays every role, with no store.
pub(super) fn everyone(players: &[Player<'_>]) -> String {
    let mut text = "# One agent that plays every role, on a free port and with no store.\n\
        name = \"everyone\"\n\n[agents]\neveryone = \"udp://127.0.0.1:0\"\n"
        .to_owned();
    let mut taken = HashSet::new();
    for cast in players.chunk_by(Player::shares_protocol) {
        text += &system(&unique(&mut taken, "main"), cast, Some("everyone"));
    }
    text
}

/// The tables of a system, in which each role has its own agents unless there is a `sole` one.
fn system(name: &str, cast: &[Player<'_>], sole: Option<&str>) -> String {
    let protocol = quoted(&cast[0].protocol.name);
    let mut text = format!("\n[systems.{name}]\nprotocol = {protocol}\n\n[systems.{name}.roles]\n");
    for Player { role, agents, .. } in cast {
        let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let key = if role.name.chars().all(is_bare) {
            role.name.clone()
        } else {
            quoted(&role.name)
        };
        let agents: Vec<_> = agents.iter().map(|it| quoted(it)).collect();
        let agents = sole.map_or_else(|| agents.join(", "), quoted);
        let value = if role.many {
            format!("[{agents}]")
        } else {
            agents
        };
        let _ = writeln!(text, "{key} = {value}");
    }
    text
}

pub(super) fn as_bytes(files: Vec<(String, String)>) -> Vec<(PathBuf, Vec<u8>)> {
    (files
        .into_iter()
        .map(|(path, text)| (path.into(), text.into_bytes())))
    .collect()
}

/// A string in TOML, which reads every escape that `serde_json` writes.
pub(super) fn quoted(text: &str) -> String {
    enact::Json::from(text).to_string()
}

/// A name that suits a file, a package and a module on every platform.
pub(super) fn plain(
    name: &str,
    separator: char,
    fallback: &str,
    is_keyword: impl Fn(&str) -> bool,
) -> String {
    const RESERVED: &str = "alloc build con core deps enact examples gen incremental nul prn aux std test tokio tracing-subscriber";
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join(&separator.to_string()).to_ascii_lowercase();
    match name.chars().next() {
        None => fallback.to_owned(),
        Some(first)
            if first.is_ascii_digit()
                || is_keyword(&name.replace('-', "_"))
                || RESERVED.split(' ').any(|reserved| reserved == name) =>
        {
            format!("{fallback}{separator}{name}")
        }
        Some(_) => name,
    }
}

fn unique(taken: &mut HashSet<String>, name: &str) -> String {
    let mut candidate = name.to_owned();
    for number in 2.. {
        if taken.insert(candidate.clone()) {
            break;
        }
        candidate = format!("{name}_{number}");
    }
    candidate
}
