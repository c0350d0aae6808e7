//! Reads a `tell` or a `reply` that is laid out as we write it, without building a tree.
//!
//! It only ever accepts. Any other layout, and every fault, is left to the full reader.

use uuid::fmt::Hyphenated;

use super::run;
use super::text::label_number;
use super::values::read_value;
use crate::adapter::Instance;
use crate::kqml::{Expr, Lexer, Word};
use crate::schema::{Parameter, Protocol};
use crate::value::{Type, Value, usual_uuid};
use crate::wire::format::Labels;
use crate::wire::trace::TraceContext;

/// Whom a `tell` is from and for.
#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub(super) sender: &'a str,
    pub(super) receiver: &'a str,
    pub(super) ontology: &'a str,
    pub(super) system: &'a str,
    /// All of it, up to the label.
    text: &'a str,
}

impl Heading<'_> {
    /// Whether one was read as a repetition of the other.
    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.text, other.text)
    }
}

/// Reads the start of a `tell`, which is quick if it repeats the `previous` one.
#[inline]
pub(super) fn heading<'a>(
    lexer: &mut Lexer<'a>,
    previous: Option<&Heading<'a>>,
) -> Option<Heading<'a>> {
    if let Some(previous) = previous.filter(|it| lexer.pass(it.text).is_some()) {
        return Some(*previous);
    }
    heading_after(lexer.pass("(tell")?)
}

/// Reads from the performative up to the label.
#[inline]
pub(super) fn heading_after<'a>(lexer: &mut Lexer<'a>) -> Option<Heading<'a>> {
    Some(Heading {
        sender: lexer.pass(" :sender ")?.bare_word()?,
        receiver: lexer.pass(" :receiver ")?.bare_word()?,
        ontology: lexer.pass(" :language bspl :ontology ")?.bare_word()?,
        system: lexer.pass(" :system ")?.bare_word()?,
        text: lexer.pass(" :reply-with ")?.passed(),
    })
}

/// Reads what follows the heading.
#[inline]
pub(super) fn label(lexer: &mut Lexer<'_>) -> Option<Expr> {
    lexer.bare_word().map(Word::spelled).map(Expr::Word)
}

/// Reads what follows the label, but for its closing parenthesis.
pub(super) fn content(
    lexer: &mut Lexer<'_>,
    protocol: &Protocol,
    system: usize,
) -> Option<Instance> {
    let message = protocol.message(lexer.pass(" :content (")?.bare_word()?)?;
    instance(protocol, message, system, |it, slot| {
        binding(lexer, it, slot)
    })
}

/// Has `read` fill the slot of each of a message's parameters in turn.
#[inline]
pub(super) fn instance(
    protocol: &Protocol,
    message: usize,
    system: usize,
    mut read: impl FnMut(&Parameter, &mut Value) -> Option<()>,
) -> Option<Instance> {
    let schema = &protocol.messages[message];
    let mut instance = Instance::blank(message, system, schema.width());
    for (position, slot) in instance.slots().iter_mut().enumerate() {
        read(&protocol.parameters[schema.parameter(position)?], slot)?;
    }
    Some(instance)
}

/// Reads the rest of a `tell`, and passes on its trace context if it has a sound one.
#[inline]
pub(super) fn end(lexer: &mut Lexer<'_>, take: impl FnOnce(TraceContext)) -> Option<()> {
    if lexer.pass("))").is_none() {
        let parent = lexer.pass(") :traceparent ")?.quoted_string()?;
        let state = match lexer.pass(" :tracestate ") {
            Some(lexer) => Some(lexer.quoted_string()?),
            None => None,
        };
        lexer.pass(")")?;
        if let Some(context) = TraceContext::parse(&parent, state.as_deref()) {
            take(context);
        }
    }
    Some(())
}

#[inline]
fn binding(lexer: &mut Lexer<'_>, parameter: &Parameter, slot: &mut Value) -> Option<()> {
    /// The `tell` and its content.
    const ENCLOSING_LISTS: usize = 2;
    let start = lexer.clone();
    let keyword = lexer.pass(" :").and_then(|it| it.pass(&parameter.name));
    if keyword.and_then(|it| it.pass(" ")).is_none() {
        *lexer = start;
        return parameter.default_value().map(|it| slot.fill_from(it));
    }
    value(lexer, parameter, ENCLOSING_LISTS, slot)
}

/// Fills a slot with a value that is inside `depth` lists.
#[inline]
pub(super) fn value(
    lexer: &mut Lexer<'_>,
    parameter: &Parameter,
    depth: usize,
    slot: &mut Value,
) -> Option<()> {
    match parameter.ty {
        Type::Uuid | Type::String
            if let Some(uuid) = lexer.string_of::<{ Hyphenated::LENGTH }, _>(usual_uuid) =>
        {
            slot.fill(Value::Uuid(uuid));
        }
        Type::String if lexer.peek()? == b'"' => slot.fill(Value::text(&lexer.quoted_string()?)),
        Type::Int if let Some(number) = lexer.number() => slot.fill(Value::Int(number)),
        Type::Bool if let Some(truth) = truth(lexer) => slot.fill(Value::Bool(truth)),
        ty => slot.fill(other_value(lexer, ty, depth)?),
    }
    if !parameter.is_plain() {
        *slot = parameter.check(std::mem::replace(slot, Value::Null)).ok()?;
    }
    Some(())
}

#[inline]
fn truth(lexer: &mut Lexer<'_>) -> Option<bool> {
    let mut ahead = lexer.clone();
    let truth = ahead.bare_word()?.parse().ok()?;
    *lexer = ahead;
    Some(truth)
}

#[inline(never)]
fn other_value(lexer: &mut Lexer<'_>, ty: Type, depth: usize) -> Option<Value> {
    match lexer.peek()? {
        b'"' => Value::from_text(&lexer.quoted_string()?, ty).ok(),
        b'(' => read_value(&lexer.expr(depth)?, ty).ok(),
        _ if ty == Type::Json
            && let Some(number) = lexer.number() =>
        {
            Some(Value::Int(number))
        }
        _ => read_value(&Expr::Word(Word::spelled(lexer.bare_word()?)), ty).ok(),
    }
}

/// Reads a `reply` as its sender, and what it acknowledges.
pub(super) fn reply<'a>(lexer: &mut Lexer<'a>) -> Option<(&'a str, Labels)> {
    let sender = lexer.pass("(reply :sender ")?.bare_word()?;
    lexer.pass(" :receiver ")?.bare_word()?;
    let first = lexer.pass(" :in-reply-to ")?.bare_word()?;
    if lexer.pass(" :through ").is_some() {
        let last = run::label_number(lexer.bare_word()?)?;
        let labels = run::range(run::label_number(first)?, last)?;
        return lexer.pass(")").map(|_| (sender, labels));
    }
    let mut labels = Vec::with_capacity(64);
    labels.push(label_number(first)?);
    if lexer.pass(" :also (").is_some() {
        loop {
            labels.push(label_number(lexer.bare_word()?)?);
            if lexer.pass(" ").is_none() {
                break;
            }
        }
        lexer.pass(")")?;
    }
    let accepts_runs = lexer.pass(run::ACCEPTANCE).is_some();
    let labels = Labels::Named {
        labels,
        accepts_runs,
    };
    lexer.pass(")").map(|_| (sender, labels))
}

#[cfg(test)]
pub(super) mod tests {
    use fastrand::Rng;
    use serde_json::json;

    use super::super::{answers, text as kqml};
    use super::*;
    use crate::kqml::messages;
    use crate::typed::tables::{LazyTables, ShapeRow, tables};
    use crate::value::fits;
    use crate::wire::format::Envelope;

    pub(in crate::wire::kqml) static PROTOCOL: LazyTables = LazyTables::new(|| {
        let parameters = [
            ("ID", Type::Uuid, None, None),
            ("item", Type::String, Some("\"fig\""), None),
            ("count", Type::Int, None, Some(fits::<i8> as _)),
            ("done", Type::Bool, Some("true"), None),
            ("Pay/note", Type::Json, None, None),
        ];
        let parameters = parameters.map(|it| (it.0, ShapeRow::Plain(it.1), false, it.2, it.3));
        let lists = [&[1][..], &[], &[], &[0, 1], &[2, 3, 4], &[], &[0]];
        tables(
            "Sale",
            (&["A", "B"], &[]),
            &[],
            &parameters,
            &[("offer.2", 0, lists)],
            &[],
        )
    });

    pub(in crate::wire::kqml) fn offer(rng: &mut Rng) -> Instance {
        let notes = [
            json!(null),
            json!(0),
            json!(-0.0),
            json!(i64::MIN),
            json!(u64::MAX),
            json!(1.5e300),
            json!("1"),
            json!([1, {"a)": true}]),
        ];
        let values = [
            Value::Uuid(uuid::Uuid::from_u128(rng.u128(..))),
            Value::Text(rng.choice(["", "fig", "a \"é\" \\ (b)"]).unwrap().into()),
            Value::Int(rng.i64(-99..100)),
            Value::Bool(rng.bool()),
            Value::from_json(rng.choice(notes).unwrap(), Type::Json).unwrap(),
        ];
        Instance::new(0, 0, values.into())
    }

    fn tell(rng: &mut Rng) -> String {
        let instance = &offer(rng);
        let parent = format!("00-{:032x}-{:016x}-01", rng.u128(1..), rng.u64(1..));
        let trace = TraceContext::parse(&parent, rng.bool().then_some("a=\"1\",b=)"));
        let envelope = Envelope {
            trace: trace.as_ref().filter(|_| rng.bool()),
            label: rng.u64(..),
            offers_runs: rng.bool(),
            sender: "ann",
            receiver: "bé",
            system: "main",
            protocol: &PROTOCOL,
            instance,
        };
        let mut text = String::new();
        kqml::Template::new(&envelope).fill(&mut text, &envelope);
        assert!(
            !text.contains("fig") && !text.contains(":done true"),
            "{text}"
        );
        text
    }

    fn acknowledgement(rng: &mut Rng) -> String {
        let first = rng.u64(..1 << 60);
        let labels = match rng.u8(..4) {
            0 => format!("m{first}"),
            1 => format!("m{first:020} :accepts tell-run"),
            2 => format!("m{first} :also (m{} m7)", rng.u64(..)),
            _ => format!("r{first} :through r{}", first + rng.u64(..256)),
        };
        format!("(reply :sender ann :receiver ben :in-reply-to {labels})\n")
    }

    /// Whether it was skimmed. If so, the full reader must make the same of it, and of what follows.
    fn is_skimmed<'a>(packet: &'a [u8], previous: Option<&Heading<'a>>) -> bool {
        let (mut quick, mut full) = (messages(packet), messages(packet));
        let shown = String::from_utf8_lossy(packet);
        let mut trace = None;
        if let Some((heading, label, instance, ())) = quick.skim(|it| {
            Some((
                heading(it, previous)?,
                label(it)?,
                content(it, &PROTOCOL, 0)?,
                end(it, |it| trace = Some(it))?,
            ))
        }) {
            let message = full.next().unwrap().expect(&shown);
            assert!(kqml::is_instance(&message), "{shown}");
            let texts =
                ["sender", "receiver", "ontology", "system"].map(|it| kqml::text(&message, it));
            let skimmed = [
                heading.sender,
                heading.receiver,
                heading.ontology,
                heading.system,
            ];
            assert_eq!(texts, skimmed.map(|it| Some(it.into())), "{shown}");
            assert_eq!(message.get("reply-with"), Some(&label), "{shown}");
            assert_eq!(kqml::read_trace(&message), trace, "{shown}");
            let read = kqml::read_content(&message, (0, &PROTOCOL)).expect(&shown);
            assert_eq!(format!("{read:?}"), format!("{instance:?}"), "{shown}");
        } else if let Some((sender, labels)) = quick.skim(reply) {
            let message = full.next().unwrap().expect(&shown);
            assert!(message.is("reply"), "{shown}");
            assert_eq!(kqml::text(&message, "sender").as_deref(), Some(sender));
            assert_eq!(answers::labels(&message), labels, "{shown}");
        } else {
            assert!(quick.eq(full), "{shown}");
            return false;
        }
        assert!(quick.eq(full), "{shown}");
        true
    }

    #[test]
    fn what_we_write_is_skimmed_and_whatever_is_skimmed_is_what_the_full_reader_reads() {
        const BYTES: &[u8] = b"  ()\"\"\\|#'`,:+-.0019eEmM\n\x01\x7f\xc3\xff";
        let mut rng = Rng::with_seed(1);
        let first = tell(&mut rng);
        let previous = messages(first.as_bytes()).skim(|it| heading(it, None));
        let mut outcomes = [0; 2];
        for case in 0..20_000 {
            let text = if case % 4 == 0 {
                acknowledgement(&mut rng)
            } else {
                tell(&mut rng)
            };
            let mut packet = (text + "(eos)").into_bytes();
            assert!(is_skimmed(&packet, None));
            for _ in 0..rng.usize(1..3) {
                let at = rng.usize(..packet.len());
                let inserted = rng.choice(BYTES).copied().filter(|_| rng.f64() < 0.8);
                packet.splice(at..at + rng.usize(..2), inserted);
            }
            outcomes[usize::from(is_skimmed(
                &packet,
                previous.as_ref().filter(|_| rng.bool()),
            ))] += 1;
        }
        assert!(outcomes.iter().all(|&count| count > 2000), "{outcomes:?}");
    }
}
