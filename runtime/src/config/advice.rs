//! What to do about a mistake in a configuration file, where TOML and serde say only what is wrong.

use toml::de::DeTable;

use crate::error::SetupError;

const TOP: &str = "at the top of the file, above the first `[header]`";

/// Each table, with where its keys are written, and those that hold no table of their own.
const HOMES: [(&str, &str, &str); 7] = [
    (
        "",
        TOP,
        "name facilitator store keep_days keep_idle_days insecure",
    ),
    (
        "limits",
        "under `[limits]`",
        "resident backlog attempts handlers idle_seconds transaction_seconds",
    ),
    ("systems.*", "under `[systems.NAME]`", "protocol roles"),
    (
        "agents.*",
        "under `[agents.NAME]`",
        "address codec resend secret",
    ),
    ("tls", "under `[tls]`", "certificate key authority plain"),
    (
        "nats",
        "under `[nats]`",
        "user password token nkey credentials tls authority certificate key copies",
    ),
    (
        "mail",
        "under `[mail]`",
        "smtp imap user password smtp_user smtp_password starttls authority folder address resend_seconds",
    ),
];

const BACKSLASH: &str = "between double quotes `\\` begins an escape, so put a Windows path between single quotes, as in 'C:\\data\\sally.db'";
const ROLES: &str =
    "give each role an agent, as in `roles = { Buyer = \"bob\", Seller = \"sally\" }`";

/// Adds help to an error that the text has caused, if it has none.
pub(super) fn add(error: SetupError, text: &str) -> SetupError {
    let help = (error.unexplained()).and_then(|(says, at)| match DeTable::parse(text) {
        Ok(table) => for_setting(says, table.get_ref(), at),
        Err(_) => for_syntax(says, text.get(..at)?, text.get(at..)?).map(str::to_owned),
    });
    match help {
        Some(help) => error.with_help(help),
        None => error,
    }
}

/// The mistake is between `before` and `after`.
fn for_syntax(says: &str, before: &str, after: &str) -> Option<&'static str> {
    let before = before.rsplit('\n').next()?.trim_ascii_start();
    let is_odd_space = |it: char| it.is_whitespace() && !it.is_ascii();
    if before.contains('\\') {
        Some(BACKSLASH)
    } else if after.starts_with(['“', '”', '‘', '’']) {
        Some("type straight quotes (\") in place of the curly ones")
    } else if (before
        .chars()
        .next_back()
        .into_iter()
        .chain(after.chars().next()))
    .any(is_odd_space)
    {
        Some("there is a no-break or other unusual space here; type a plain one")
    } else if before.starts_with("```") {
        Some("delete the Markdown round the configuration")
    } else if [before, after].iter().any(|it| it.starts_with("//")) || before.starts_with(';') {
        Some("a comment begins with `#`")
    } else if says.starts_with("key with no value") {
        Some("the file is TOML, so write each setting as in `name = \"sally\"`")
    } else {
        None
    }
}

fn for_setting(says: &str, file: &DeTable<'_>, at: usize) -> Option<String> {
    match says {
        "missing field `name`" => return Some(format!("name the agent {TOP}: `name = \"sally\"`")),
        "missing field `roles`" => return Some(ROLES.to_owned()),
        _ => {}
    }
    let (path, string) = setting_at(file, at)?;
    let (key, above) = path.split_last()?;
    let table = match above {
        [first, _] => format!("{first}.*"),
        _ => above.join("."),
    };
    let is_mistyped = says.starts_with("invalid type");
    let help = match (&*table, *key) {
        _ if string.contains(char::is_control) => BACKSLASH,
        ("systems.*", "roles") if is_mistyped => ROLES,
        ("systems.*", _) if key.starts_with(char::is_uppercase) => ROLES,
        ("", "systems") => "give each system a header with its name, as in `[systems.main]`",
        ("", "agents") => "under `[agents]`, write lines such as `bob = \"udp://127.0.0.1:7002\"`",
        _ => return misplaced(key, &table),
    };
    Some(help.to_owned())
}

/// Where a key belongs, if that is not in this table.
fn misplaced(key: &str, table: &str) -> Option<String> {
    // An agent may well be called `user` or `mail`.
    let homes = &HOMES[..if table == "agents" { 2 } else { HOMES.len() }];
    let homes = (homes.iter()).filter(|it| it.2.split(' ').any(|it| it == key));
    if homes.clone().any(|it| it.0 == table) || (table, key) == ("", "tls") {
        return None;
    }
    let places: Vec<_> = homes.map(|it| it.1).collect();
    (!places.is_empty()).then(|| format!("the setting `{key}` belongs {}", places.join(" or ")))
}

/// The keys that lead to the innermost setting at an offset, and its value if that is a string.
fn setting_at<'a>(table: &'a DeTable<'_>, at: usize) -> Option<(Vec<&'a str>, &'a str)> {
    table.iter().find_map(|(key, value)| {
        let inner = (value.get_ref().as_table()).and_then(|it| setting_at(it, at));
        let is_here = key.span().contains(&at) || value.span().contains(&at);
        let string = value.get_ref().as_str().unwrap_or_default();
        let (mut path, string) = inner.or_else(|| is_here.then(|| (Vec::new(), string)))?;
        path.insert(0, &**key.get_ref());
        Some((path, string))
    })
}

#[cfg(test)]
mod tests {
    use miette::Diagnostic;

    use super::*;
    use crate::Config;

    const GOOD: &str = "name = 'sally'\n#top\n[agents]\nsally = 'udp://:0'\n#agents\n\
                        [systems.main]\nprotocol = 'P'\nroles = { A = 'sally' }\n#end";

    fn help(text: &str) -> Option<String> {
        let error = Config::from_toml(text, "sally.toml").unwrap_err();
        error.help().map(|it| it.to_string())
    }

    #[test]
    fn a_common_mistake_is_told_what_to_write() {
        for (right, wrong, says) in [
            ("#end", "keep_days = 3", "`keep_days` belongs at the top"),
            ("#end", "[limits]\ninsecure = true", "belongs at the top"),
            ("#agents", "keep_days = 3", "belongs at the top"),
            ("#agents", "store = 'sally.db'", "belongs at the top"),
            ("#top", "backlog = 3", "belongs under `[limits]`"),
            ("#top", "user = 'a'", "under `[nats]` or under `[mail]`"),
            ("#end", "codec = 'json'", "under `[agents.NAME]`"),
            ("systems.main", "systems", "under `[systems.NAME]`"),
            ("[systems.main]", "[[systems]]", "`[systems.main]`"),
            ("name = 'sally'", "", "name the agent"),
            ("roles = { A = 'sally' }", "", ROLES),
            ("roles = { A = 'sally' }", "A = 'sally'", ROLES),
            ("{ A = 'sally' }", "['sally']", ROLES),
            ("#top", r#"store = "C:\Users\sally.db""#, BACKSLASH),
            ("#top", r#"store = "data\sally.db""#, BACKSLASH),
            ("#agents", r#"bob = "\bob""#, BACKSLASH),
            ("#top", "store = “sally.db”", "straight quotes"),
            ("#top", "// the seller", "begins with `#`"),
            ("name = ", "name =\u{a0}", "no-break"),
            ("name =", "```toml\nname =", "Markdown"),
            ("name =", "name:", "the file is TOML"),
        ] {
            let help = help(&GOOD.replace(right, wrong)).unwrap_or_default();
            assert!(help.contains(says), "{wrong}: {help}");
        }
    }

    #[test]
    fn a_key_in_its_right_place_is_not_sent_elsewhere() {
        for (right, wrong) in [
            ("#top", "keep_days = 0"),
            ("#top", "tls = true"),
            ("#agents", "user = 'nowhere'"),
            ("#end", "[nats]\nkey = 'a.key'"),
        ] {
            assert_eq!(help(&GOOD.replace(right, wrong)), None, "{wrong}");
        }
    }

    #[test]
    fn each_home_has_the_keys_that_are_read_there() {
        for (table, _, keys) in HOMES {
            let prefix = format!("{table}.").replace('*', "a");
            let text = format!("{}unheard_of = 1", prefix.trim_start_matches('.'));
            let error = Config::from_toml(&text, "").unwrap_err().to_string();
            let read = error.split('`').skip(3).step_by(2);
            let is_table = |key: &str| "tls nats mail limits agents systems".contains(key);
            let read: Vec<_> = (read.filter(|it| !table.is_empty() || !is_table(it))).collect();
            assert_eq!(read.join(" "), keys);
        }
    }
}
