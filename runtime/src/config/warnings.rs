//! Settings that are allowed, but are almost always a slip.

use std::collections::HashMap;

use super::Config;
use crate::error::SetupError;
use crate::kqml::FACILITATOR;
use crate::wire::Codec;

impl Config {
    /// At most one of each kind.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = SetupError> {
        [self.shared_address(), self.setting_among_agents()]
            .into_iter()
            .flatten()
    }

    /// A facilitator relays for many names at one address, and the JSON codec names no recipient.
    fn shared_address(&self) -> Option<SetupError> {
        let relay = (self.facilitator.as_ref()).and_then(|it| it.parse_address().ok());
        let mut owners = HashMap::new();
        self.agents.iter().find_map(|(name, peer)| {
            let address = peer.parse_address().ok()?;
            let is_of_one = peer.codec == Codec::Kqml
                && address.has_fixed_port()
                && relay.as_ref() != Some(&address);
            let other = is_of_one.then(|| owners.insert(address.clone(), name))??;
            Some(peer.address.mistake(format!(
                "`{other}` and `{name}` have the same address, {address}. An agent refuses messages \
                 that are meant for another, so give each its own, unless a facilitator is there"
            )))
        })
    }

    /// A line below `[agents]` names an agent, and these two settings can pass for addresses.
    fn setting_among_agents(&self) -> Option<SetupError> {
        let is_unset = [
            (FACILITATOR, self.facilitator.is_none()),
            ("store", self.store.is_none()),
        ];
        is_unset.into_iter().find_map(|(key, is_unset)| {
            let peer = self.agents.get(key).filter(|_| is_unset)?;
            let mut players = self.systems.values().flat_map(super::System::agents);
            let is_agent = self.name == key || players.any(|it| it == key);
            (peer.address.place.is_some() && !is_agent).then(|| {
                peer.address.mistake(format!(
                    "`{key}` is under `[agents]`, so it is taken for the name of a peer. If it is \
                     meant as the setting, move it to the top of the file, above the first `[header]`"
                ))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(top: &str, agents: &str) -> Vec<String> {
        let text = format!("name = 'a'\n{top}\n[agents]\na = 'udp://:0'\n{agents}");
        let config = Config::from_toml(&text, "a.toml").unwrap();
        config.warnings().map(|it| it.to_string()).collect()
    }

    #[test]
    fn agents_share_an_address_only_where_something_relays() {
        let shared = "b = 'tcp://:7'\nc = 'tcp://127.0.0.1:7'\nd = 'tcp://:7'";
        let all = warnings("", shared);
        let begins = "a.toml:6: `b` and `c` have the same address, tcp://127.0.0.1:7.";
        assert!(all.len() == 1 && all[0].starts_with(begins), "{all:?}");
        for (top, agents) in [
            ("facilitator = 'tcp://:7'", shared),
            ("", "b = 'udp://:0'"),
            ("", "b = 'http://:7/b'\nc = 'http://:7/c'"),
            (
                "",
                "b = 'udp://:7'\nc = { address = 'udp://:7', codec = 'json' }",
            ),
        ] {
            assert_eq!(warnings(top, agents), [""; 0], "{agents}");
        }
    }

    #[test]
    fn a_setting_that_passes_for_a_peer_is_pointed_out() {
        for line in ["facilitator = 'tcp://:7'", "store = 'postgres://db/a'"] {
            let all = warnings("", line);
            assert!(all[0].contains("move it to the top"), "{all:?}");
        }
        let shop = "store = 'udp://:7'\n[systems.s]\nprotocol = 'P'\nroles = { A = 'store' }";
        assert_eq!(warnings("", shop), [""; 0]);
    }
}
