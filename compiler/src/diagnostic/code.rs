//! The stable name of each kind of diagnostic. `docs/diagnostics.md` has an example of each.

macro_rules! codes {
    ($($constant:ident = $code:literal,)*) => {
        $(pub(crate) const $constant: &str = $code;)*

        /// Every code that a diagnostic can have.
        pub const CODES: &[&str] = &[$($code),*];
    };
}

codes! {
    SYNTAX = "syntax",
    DIALECT = "dialect",
    LIMIT = "limit",
    DUPLICATE_NAME = "duplicate-name",
    UNKNOWN_ROLE = "unknown-role",
    UNKNOWN_PROTOCOL = "unknown-protocol",
    UNKNOWN_PARAMETER = "unknown-parameter",
    WRONG_ARGUMENTS = "wrong-arguments",
    RECURSIVE_REFERENCE = "recursive-reference",
    NO_PUBLIC_KEY = "no-public-key",
    NO_MESSAGE_KEY = "no-message-key",
    NO_ADORNMENT = "no-adornment",
    WRONG_ADORNMENT = "wrong-adornment",
    OUT_NEVER_BOUND = "out-never-bound",
    IN_BOUND = "in-bound",
    CONFLICTING_TYPES = "conflicting-types",
    FLOAT_KEY = "float-key",
    UNSAFE = "unsafe",
    NOT_LIVE = "not-live",
    UNDECIDED = "undecided",
    UNDECLARED_PARAMETER = "undeclared-parameter",
    PUBLIC_AND_PRIVATE = "public-and-private",
    UNUSED_PARAMETER = "unused-parameter",
    UNUSED_ROLE = "unused-role",
    UNKNOWN_TYPE = "unknown-type",
    ADORNMENT_MISMATCH = "adornment-mismatch",
    NO_COMMON_KEY = "no-common-key",
    DEAD_MESSAGE = "dead-message",
    UNTIED_PARAMETERS = "untied-parameters",
}
