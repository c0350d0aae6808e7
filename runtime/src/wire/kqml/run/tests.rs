use std::sync::Arc;

use fastrand::Rng;

use crate::adapter::{Instance, Reason, Refusal};
use crate::transport::Packet;
use crate::wire::kqml::skim::tests::{PROTOCOL, offer};
use crate::wire::{
    Body, Codec, Envelope, Formats, Item, Label, NumberedSystem, Packer, Recipient, TraceContext,
};

struct Ben;

impl Recipient for Ben {
    fn name(&self) -> &'static str {
        "ben"
    }

    fn find_system(&self, name: &str) -> Result<NumberedSystem<'_>, Refusal> {
        let position = SYSTEMS.iter().position(|it| *it == name);
        let unknown = || Refusal::new(Reason::UnknownSystem, "", String::new());
        Ok((position.ok_or_else(unknown)?, &PROTOCOL))
    }
}

const SYSTEMS: [&str; 2] = ["main", "a (b"];

/// Some messages, whose labels are their positions, and the packets of this size that hold them.
fn packed(rng: &mut Rng, count: u64, size: usize) -> (Vec<Instance>, Vec<String>) {
    let (mut formats, mut packer, mut system) = (Formats::default(), Packer::default(), 0);
    let format = formats.get(Codec::Kqml);
    let trace = TraceContext::parse(&format!("00-{:032x}-{:016x}-01", 1, 1), None);
    let instances = (0..count).map(|label| {
        system ^= usize::from(rng.u16(..300) == 0);
        let (instance, mut text) = (Instance::new(0, system, offer(rng).values), String::new());
        let envelope = Envelope {
            label,
            sender: "ann",
            receiver: "ben",
            system: SYSTEMS[system],
            protocol: &PROTOCOL,
            instance: &instance,
            trace: trace.as_ref().filter(|_| rng.u16(..300) == 0),
            offers_runs: true,
        };
        format.encode(&envelope, &mut text);
        let body = match format.size_for_runs(&envelope, size) {
            Some(size) => {
                assert_eq!(size, text.len(), "{text}");
                Body::InRun(envelope, label)
            }
            None => Body::Text(&text),
        };
        packer.add_message(format, &body, size);
        instance
    });
    let (instances, mut packets) = (instances.collect(), Vec::new());
    packer.pack(format, size, |it| packets.push(it.to_owned()));
    (instances, packets)
}

/// Each message with the number in its label, or `None` for one that is refused.
fn read(packet: &[u8]) -> Vec<(Option<u64>, Option<Instance>)> {
    let packet = Packet::new("test://ann".parse().unwrap(), packet.to_vec());
    let mut items = Vec::new();
    Formats::default().decode(&Arc::new(packet), &Ben, &mut items);
    let number = |label| match label {
        Label::Named(label) => label.as_word()?.get(1..)?.parse().ok(),
        Label::Numbered(numbers) => Some(numbers.first),
    };
    let mut messages = Vec::new();
    for item in items {
        match item {
            Item::Messages(mut path, Ok(instances)) => {
                for instance in instances {
                    messages.push((path.label.clone().and_then(number), Some(instance)));
                    path.advance();
                }
            }
            Item::Messages(path, Err(_)) => messages.push((path.label.and_then(number), None)),
            _ => {}
        }
    }
    messages
}

#[test]
fn messages_come_back_as_they_went_from_packets_of_any_size() {
    let mut rng = Rng::with_seed(1);
    for size in [0, 200, 400, 500, 1452, 65_507, usize::MAX] {
        let (instances, packets) = packed(&mut rng, 700, size);
        let mut sent = (0..).map(Some).zip(instances.into_iter().map(Some));
        for packet in &packets {
            let messages = read(packet.as_bytes());
            assert!(packet.len() <= size || messages.len() == 1, "{packet}");
            assert!(messages.into_iter().all(|it| Some(it) == sent.next()));
        }
        assert_eq!(sent.next(), None);
        assert!(size < 1452 || packets.concat().len() < 700 * 90, "{size}");
    }
}

/// A run whose performative is in capitals is never skimmed.
#[test]
fn a_damaged_run_is_read_the_same_with_and_without_a_tree() {
    const BYTES: &[u8] = b"  (())\"\\|#'`,:+-.0019rm\n\x01\xc3\xff";
    let (mut rng, mut outcomes) = (Rng::with_seed(2), [0; 2]);
    for _ in 0..4000 {
        let mut packet = packed(&mut rng, 3, 1452).1.remove(0).into_bytes();
        for _ in 0..rng.usize(1..3) {
            let at = rng.usize("(tell".len()..packet.len());
            let inserted = rng.choice(BYTES).copied().filter(|_| rng.f64() < 0.8);
            packet.splice(at..at + rng.usize(..2), inserted);
        }
        let skimmed = read(&packet);
        packet[1] = b'T';
        assert_eq!(skimmed, read(&packet), "{}", packet.escape_ascii());
        outcomes[usize::from(skimmed.iter().all(|it| it.1.is_some()))] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 200), "{outcomes:?}");
}

#[test]
fn a_run_beyond_the_limits_is_refused_as_one() {
    let run = |first: u64, count, note: &str| {
        let row = format!(r#" (0 "01930000-0000-7000-8000-000000000001" 1 "{note}")"#);
        let text = format!(
            "(tell-run :sender ann :receiver ben :language bspl :ontology Sale :system main :reply-with r{first} :messages (list (offer.2 :ID :count :Pay/note)) :content (list{}))",
            row.repeat(count)
        );
        let messages = read(text.as_bytes());
        let accepted = messages.iter().filter(|it| it.1.is_some()).count();
        (messages.len(), accepted)
    };
    assert_eq!(run(7, 256, ""), (256, 256));
    let large = "a".repeat(1 << 15);
    for refused in [
        run(7, 257, ""),
        run(7, 0, ""),
        run(7, 2, &large),
        run(u64::MAX, 2, ""),
    ] {
        assert_eq!(refused, (1, 0));
    }
}
