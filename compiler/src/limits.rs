//! The bounds on input and on work. `docs/language.md` and `docs/verification.md` state them.

pub(crate) const FILE_BYTES: usize = 1 << 20;
pub(crate) const NAME_CHARACTERS: usize = 200;

/// In one protocol, with its references expanded.
pub(crate) const MESSAGES: usize = 2_500;
/// In one protocol, with its references expanded.
pub(crate) const PARAMETERS: usize = 10_000;
pub(crate) const ROLES: usize = 1_000;
pub(crate) const REFERENCE_DEPTH: usize = 100;
/// Of the records and lists in a type, and of the lists and objects in a default.
pub(crate) const TYPE_DEPTH: usize = 32;
/// The fields of one record, or the variants of one enum.
pub(crate) const TYPE_MEMBERS: usize = 10_000;
/// The fields and variants of a type, with those of each type that it holds written out.
pub(crate) const TYPE_SIZE: usize = 100_000;
/// In one protocol.
pub(crate) const REQUIREMENTS: usize = 500;
/// In one protocol, with its references expanded.
pub(crate) const COMMITMENTS: usize = 100;
/// In one commitment, with those in its intervals.
pub(crate) const COMMITMENT_EVENTS: usize = 100;
/// Of the offset in a bound: a hundred years.
pub(crate) const OFFSET_DAYS: i64 = 36_525;
/// Of brackets and `no`s in a query, and of brackets in a commitment.
pub(crate) const QUERY_DEPTH: usize = 32;
/// The memory of all the expanded protocols of one analysis, names and comments included.
pub(crate) const EXPANDED_BYTES: usize = 32 << 20;
/// The memory of the tokens that are generated for one protocol. See `generate::size`.
pub(crate) const MODULE_BYTES: usize = 384 << 20;

/// For each question that the verifier asks of one protocol. See `verify::effort`.
pub(crate) const VERIFIER_STEPS: usize = 100_000_000;
/// Messages with values for their keys, in one protocol that is verified.
pub(crate) const INSTANCES: usize = 20_000;

/// Of each severity.
pub(crate) const DIAGNOSTICS: usize = 100;
