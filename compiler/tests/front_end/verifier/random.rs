//! Random well-formed protocols: their text, and their meaning worked out apart from the compiler.

use fastrand::Rng;

/// A set of parameters, roles or messages, by position.
pub(crate) type Set = u64;

pub(crate) fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..64).filter(move |member| set & (1 << member) != 0)
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Schema {
    pub(crate) sender: usize,
    pub(crate) recipients: Set,
    pub(crate) ins: Set,
    pub(crate) outs: Set,
    pub(crate) nils: Set,
    pub(crate) keys: Set,
}

impl Schema {
    pub(crate) fn carried(&self) -> Set {
        self.ins | self.outs
    }
}

/// A protocol with its references expanded.
#[derive(Clone, Default)]
pub(crate) struct Flat {
    pub(crate) roles: usize,
    parameters: usize,
    public: Set,
    pub(crate) supplied: Set,
    pub(crate) required: Set,
    pub(crate) messages: Vec<Schema>,
}

/// A file, and the meaning of each of its protocols.
pub(crate) fn file(seed: u64) -> (String, Vec<Flat>) {
    let mut rng = Rng::with_seed(seed);
    let (mut text, mut protocols) = (String::new(), Vec::new());
    let sizes = match rng.u8(..8) {
        0 => vec![rng.usize(1..=2), rng.usize(2..=4), rng.usize(4..=7)],
        1 | 2 => vec![rng.usize(1..=3), rng.usize(3..=7)],
        _ => vec![rng.usize(2..=8)],
    };
    for size in sizes {
        let mut draft = Draft::new(&mut rng);
        while draft.flat.messages.len() < size {
            let room = size - draft.flat.messages.len();
            match protocols.last() {
                Some::<&Flat>(callee) if callee.messages.len() <= room && draft.rng.bool() => {
                    draft.add_reference(protocols.len() - 1, callee);
                }
                _ => draft.add_message(),
            }
        }
        text += &draft.finish(protocols.len());
        protocols.push(draft.flat);
    }
    (text, protocols)
}

struct Draft<'a> {
    rng: &'a mut Rng,
    flat: Flat,
    /// How many parameters it declares. The rest are private to references.
    own: usize,
    keys: Set,
    /// Out of 8, how often a message carries the first key, and how often it marks one of its own.
    habits: (u8, u8),
    body: Vec<String>,
}

fn list(set: Set, item: impl FnMut(usize) -> String) -> String {
    members(set).map(item).collect::<Vec<_>>().join(", ")
}

fn parameter(adornment: &str, parameter: usize, keys: Set) -> String {
    let key = if keys & (1 << parameter) == 0 {
        ""
    } else {
        " key"
    };
    format!("{adornment} p{parameter}{key}")
}

impl<'a> Draft<'a> {
    fn new(rng: &'a mut Rng) -> Self {
        let own = rng.usize(5..=9);
        let more_keys = rng.u64(..) & rng.u64(..) & ((1 << own) - 1);
        Self {
            flat: Flat {
                roles: rng.usize(2..=3),
                parameters: own,
                ..Flat::default()
            },
            own,
            keys: 1 | if rng.bool() { more_keys } else { 0 },
            habits: ([8, 7, 3][rng.usize(..3)], [0, 1, 4][rng.usize(..3)]),
            body: Vec::new(),
            rng,
        }
    }

    /// Each member, with a chance of so many in 16.
    fn some_of(&mut self, set: Set, chance: u8) -> Set {
        let chosen = members(set).filter(|_| self.rng.u8(..16) < chance);
        chosen.map(|member| 1 << member).sum()
    }

    fn one_of(&mut self, set: Set) -> Set {
        let members: Vec<_> = members(set).collect();
        self.rng.choice(members).map_or(0, |member| 1 << member)
    }

    /// Most `in` parameters are ones that the sender may have seen, or few messages could be sent.
    fn add_message(&mut self) {
        let (all, roles) = ((1 << self.own) - 1, (1 << self.flat.roles) - 1);
        let sender = self.rng.usize(..self.flat.roles);
        let visible = (self.flat.messages.iter())
            .filter(|it| it.sender == sender || it.recipients & (1 << sender) != 0)
            .fold(0, |visible, it| visible | it.carried());
        let visible = visible & all;
        let stray = self.one_of(all);
        let mut ins = self.some_of(visible, 5) | self.some_of(stray, 2);
        let mut outs = (self.one_of(all & !visible) | self.some_of(all, 1)) & !ins;
        if self.rng.u8(..8) < self.habits.0 || ins | outs == 0 {
            let is_known = visible & 1 != 0 || self.rng.u8(..8) == 0;
            (ins, outs) = (
                ins & !1 | Set::from(is_known),
                outs & !1 | Set::from(!is_known),
            );
        }
        let nils = self.some_of(all & !(ins | outs), 2);
        let mut marked = self.some_of(ins | outs, self.habits.1);
        if (marked | self.keys) & (ins | outs) == 0 {
            marked = self.one_of(if ins == 0 { outs } else { ins });
        }
        let recipients = self.one_of(roles & !(1 << sender)) | self.some_of(roles, 3);
        let recipients = if self.rng.u8(..16) == 0 {
            1 << sender
        } else {
            recipients
        };

        let mentions = [("in", ins), ("out", outs), ("nil", nils)]
            .map(|(adornment, set)| list(set, |it| parameter(adornment, it, marked)));
        self.body.push(format!(
            "R{sender} -> {}: m{}[{}]",
            list(recipients, |role| format!("R{role}")),
            self.rng.u8(..12),
            mentions.join(", ")
        ));
        self.flat.messages.push(Schema {
            sender,
            recipients,
            ins,
            outs,
            nils,
            keys: (marked | self.keys) & (ins | outs),
        });
    }

    fn add_reference(&mut self, name: usize, callee: &Flat) {
        let roles: Vec<_> = (0..callee.roles)
            .map(|_| self.rng.usize(..self.flat.roles))
            .collect();
        let mut arguments: Vec<_> = (0..self.own).collect();
        let kept_in_place = usize::from(self.rng.u8(..4) != 0);
        self.rng.shuffle(&mut arguments[kept_in_place..]);
        arguments.truncate(members(callee.public).count());
        let passed = arguments.iter().map(|argument| 1 << argument).sum();
        let marked = self.some_of(passed, 2);

        let mut unused = arguments.iter().copied();
        let mut images = Vec::new();
        for formal in 0..callee.parameters {
            if callee.public & (1 << formal) == 0 {
                images.push(self.flat.parameters);
                self.flat.parameters += 1;
            } else {
                images.extend(unused.next());
            }
        }
        let image = |set, images: &[usize]| members(set).fold(0, |all, it| all | 1 << images[it]);
        for message in &callee.messages {
            let inherited = (marked | self.keys) & image(message.carried(), &images);
            self.flat.messages.push(Schema {
                sender: roles[message.sender],
                recipients: image(message.recipients, &roles),
                ins: image(message.ins, &images),
                outs: image(message.outs, &images),
                nils: image(message.nils, &images),
                keys: image(message.keys, &images) | inherited,
            });
        }
        let roles = roles.iter().map(|role| format!("R{role}"));
        let arguments = arguments.iter().map(|&it| parameter("", it, marked));
        let arguments: Vec<_> = roles.chain(arguments).collect();
        self.body.push(format!("P{name}({})", arguments.join(", ")));
    }

    fn finish(&mut self, name: usize) -> String {
        let all = (1 << self.own) - 1;
        let bound = (self.flat.messages.iter()).fold(0, |bound, it| bound | it.outs);
        // At most five are public, so that any caller has enough to pass.
        let others = members(self.some_of(all & !1, 6)).take(4);
        let public = 1 | others.map(|member| 1 << member).sum::<Set>();
        self.flat.public = public;
        self.flat.required = self.some_of(public & bound, 13);
        self.flat.supplied = self.some_of(public & !bound, 10);
        let declare = |it: usize| match 1 << it {
            bit if bit & self.flat.required != 0 => parameter("out", it, self.keys),
            bit if bit & self.flat.supplied != 0 => parameter("in", it, self.keys),
            _ => parameter("opt", it, self.keys),
        };
        format!(
            "P{name} {{\n  roles {}\n  parameters {}\n  private {}\n  {}\n}}\n",
            list((1 << self.flat.roles) - 1, |role| format!("R{role}")),
            list(public, declare),
            list(all & !public, |it| parameter("", it, self.keys)),
            self.body.join("\n  ")
        )
    }
}
