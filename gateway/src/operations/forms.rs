//! The enabled forms, a page at a time.

use std::fmt;
use std::str::FromStr;

use enact::__private::untyped::{self, System};
use enact::__private::{Message, Parameter, Protocol, Type, Value, excerpt, suggestion};
use enact::Json;
use serde::Serialize;

use super::reading::{read_json, read_value};
use super::{Failure, Operations, STORE_PATIENCE, Shown, page_size, within};

/// The most values that forms can be narrowed by.
const MAX_KEYS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct FormsQuery {
    pub message: Option<String>,
    pub system: Option<String>,
    /// Only the forms of these messages, each after the name of its protocol.
    pub among: Option<Vec<(String, String)>>,
    /// Only the forms that have these values, for keys or for other `in` parameters.
    pub keys: Vec<(String, Key)>,
    /// The `next` of the page before.
    pub after: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Key {
    /// As in a URL, where a string has no quotes.
    Text(String),
    Json(Json),
}

#[derive(Debug, Serialize)]
pub struct FormsPage {
    pub forms: Vec<Shown>,
    pub next: Option<String>,
}

/// Where a form is in the list: its system, its message and which reading of the keys it has, and
/// then its position among those.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cursor([usize; 3], u64);

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self([system, message, reading], position) = self;
        write!(f, "{system}.{message}.{reading}.{position}")
    }
}

impl FromStr for Cursor {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let read = || {
            let (part, position) = text.rsplit_once('.')?;
            let part: Option<Vec<_>> = part.split('.').map(|it| it.parse().ok()).collect();
            Some(Self(part?.try_into().ok()?, position.parse().ok()?))
        };
        read().ok_or_else(|| Failure::unreadable("`after` must be the `next` of a page of forms"))
    }
}

impl Key {
    /// The values that it may mean. For an untyped parameter, the text `7` is a number or a string.
    fn readings(&self, parameter: &Parameter) -> Result<Vec<Value>, String> {
        let read = |json| read_value(json, parameter).and_then(|it| parameter.check(it));
        let text = match self {
            Self::Json(json) => return Ok(vec![read(json.clone())?]),
            Self::Text(text) => text,
        };
        let parsed = read_json::<Json>(text.as_bytes()).ok();
        let parsed = parsed.filter(|_| parameter.ty != Type::String).map(read);
        match (parsed, read(text.as_str().into())) {
            (Some(Ok(parsed)), Ok(plain)) => Ok(vec![parsed, plain]),
            (Some(Ok(only)), _) | (_, Ok(only)) => Ok(vec![only]),
            (_, Err(why)) => Err(why),
        }
    }
}

impl FormsQuery {
    /// A name that no protocol has is a mistake, and so is a value that none of them could have.
    fn check(&self, protocols: &[&Protocol]) -> Result<(), String> {
        if self.keys.len() > MAX_KEYS {
            return Err(format!("forms are narrowed by at most {MAX_KEYS} values"));
        }
        let messages = || protocols.iter().flat_map(|it| &it.messages);
        if let Some(name) = &self.message
            && !messages().any(|it| it.name == *name)
        {
            let hint = suggestion(name, messages().map(|it| &*it.name));
            return Err(format!("there is no message `{}`: {hint}", excerpt(name)));
        }
        let parameters = || protocols.iter().flat_map(|it| &it.parameters);
        for (name, key) in &self.keys {
            let named = parameters().filter(|it| it.name == *name);
            let outcomes = named.map(|it| key.readings(it));
            let Some(outcome) = outcomes.reduce(Result::or) else {
                let filters = ["message", "system", "after", "limit"];
                let hint = suggestion(name, parameters().map(|it| &*it.name).chain(filters));
                return Err(format!("there is no parameter `{}`: {hint}", excerpt(name)));
            };
            outcome.map_err(|why| format!("wrong value for `{name}`: {why}"))?;
        }
        Ok(())
    }

    fn wants(&self, protocol: &Protocol, schema: &Message) -> bool {
        let is_it = |it: &(String, String)| it.0 == protocol.name && it.1 == schema.name;
        self.message.as_ref().is_none_or(|it| *it == schema.name)
            && self.among.as_ref().is_none_or(|all| all.iter().any(is_it))
    }

    /// Each way to read the keys as `in` values of a message, by slot.
    fn patterns(&self, protocol: &Protocol, schema: &Message) -> Vec<Vec<Option<Value>>> {
        let mut patterns = vec![vec![None; schema.ins.len()]];
        for (name, key) in &self.keys {
            let mut ins = schema.ins.iter().map(|&it| &protocol.parameters[it]);
            let Some(slot) = ins.position(|it| it.name == *name) else {
                return Vec::new();
            };
            let values = key.readings(&protocol.parameters[schema.ins[slot]]);
            let (values, mut extended) = (values.unwrap_or_default(), Vec::new());
            for (pattern, value) in
                (patterns.iter()).flat_map(|it| values.iter().map(move |v| (it, v)))
            {
                let mut pattern = pattern.clone();
                if pattern[slot].get_or_insert_with(|| value.clone()) == value {
                    extended.push(pattern);
                }
            }
            patterns = extended;
        }
        patterns
    }
}

impl Operations {
    /// The committed forms, by system, then by message, and then oldest first.
    pub async fn forms(&self, query: &FormsQuery) -> Result<FormsPage, Failure> {
        let (roles, limit) = (untyped::roles(&self.agent), page_size(query.limit)?);
        let mut protocols: Vec<&Protocol> = roles.iter().map(|it| &*it.0).collect();
        protocols.dedup_by_key(|it| std::ptr::from_ref(*it));
        query.check(&protocols).map_err(Failure::Unreadable)?;
        let systems = match query.system.as_deref() {
            Some(name) => vec![self.system(Some(name), "")?],
            None => untyped::systems(&self.agent).collect(),
        };
        let start = (query.after.as_deref()).map_or(Ok(Cursor::default()), str::parse)?;
        within(STORE_PATIENCE, self.page(query, &systems, start, limit)).await
    }

    async fn page(
        &self,
        query: &FormsQuery,
        systems: &[System],
        start: Cursor,
        limit: usize,
    ) -> Result<FormsPage, Failure> {
        let (mut forms, mut last) = (Vec::new(), start);
        for system in systems.iter().filter(|it| it.index() >= start.0[0]) {
            for (message, schema) in system.protocol().messages.iter().enumerate() {
                if !query.wants(system.protocol(), schema) || !sends(system, message) {
                    continue;
                }
                let patterns = query.patterns(system.protocol(), schema);
                for (reading, values) in patterns.iter().enumerate() {
                    let part = [system.index(), message, reading];
                    let after = match part.cmp(&start.0) {
                        std::cmp::Ordering::Less => continue,
                        std::cmp::Ordering::Equal => start.1,
                        std::cmp::Ordering::Greater => 0,
                    };
                    // One more than there is room for tells whether another page follows.
                    let found = system.forms_after(message, values, after, limit + 1 - forms.len());
                    for (position, form) in found.await? {
                        if forms.len() == limit {
                            let next = Some(last.to_string());
                            return Ok(FormsPage { forms, next });
                        }
                        forms.push(self.show(&form));
                        last = Cursor(part, position);
                    }
                }
            }
        }
        Ok(FormsPage { forms, next: None })
    }
}

/// Whether the agent has the role that sends a message.
pub(super) fn sends(system: &System, message: usize) -> bool {
    let sender = system.protocol().messages[message].sender;
    system.played().any(|(role, _)| role == sender)
}

#[cfg(test)]
mod tests {
    use enact::json;

    use super::*;

    #[test]
    fn a_cursor_is_read_back_and_other_text_is_not_one() {
        let cursor = Cursor([1, 20, 0], u64::MAX);
        assert_eq!(cursor.to_string().parse::<Cursor>().unwrap(), cursor);
        for text in ["", "7", "1.2.3", "1.2.3.4.5", "1.2.3.-4", "a.b.c.d"] {
            assert!(text.parse::<Cursor>().is_err(), "{text}");
        }
    }

    #[test]
    fn text_is_read_as_each_value_that_its_parameter_could_have() {
        let readings = |text: &str, ty: Type| {
            let values = Key::Text(text.to_owned()).readings(&Parameter::new("p", ty, false));
            values.map(|all| all.iter().map(Value::to_json).collect::<Json>())
        };
        assert_eq!(readings("7", Type::Json), Ok(json!([7, "7"])));
        assert_eq!(readings("7", Type::String), Ok(json!(["7"])));
        assert_eq!(readings("7", Type::Int), Ok(json!([7])));
        assert_eq!(readings("7", Type::Float), Ok(json!([7.0])));
        assert_eq!(readings("7.50", Type::Decimal), Ok(json!(["7.50"])));
        assert!(readings("seven", Type::Int).is_err());
    }
}
