//! The stable name of each kind of diagnostic. `docs/diagnostics.md` has an example of each.

macro_rules! codes {
    (
        errors { $($error:ident = $error_code:literal,)* }
        failures { $($failure:ident = $failure_code:literal,)* }
        warnings { $($warning:ident = $warning_code:literal,)* }
    ) => {
        $(pub(crate) const $error: &str = $error_code;)*
        $(pub(crate) const $failure: &str = $failure_code;)*
        $(pub(crate) const $warning: &str = $warning_code;)*

        /// Every code that a diagnostic can have.
        pub const CODES: &[&str] = &[$($error_code,)* $($failure_code,)* $($warning_code,)*];
        /// The failures of verification.
        pub(crate) const FAILURES: &[&str] = &[$($failure_code),*];
        pub(crate) const WARNINGS: &[&str] = &[$($warning_code),*];
    };
}

codes! {
    errors {
        SYNTAX = "syntax",
        DIALECT = "dialect",
        LIMIT = "limit",
        DUPLICATE_NAME = "duplicate-name",
        UNKNOWN_ROLE = "unknown-role",
        UNKNOWN_PROTOCOL = "unknown-protocol",
        UNKNOWN_PARAMETER = "unknown-parameter",
        WRONG_PARTY = "wrong-party",
        WRONG_ARGUMENTS = "wrong-arguments",
        RECURSIVE_REFERENCE = "recursive-reference",
        NO_PUBLIC_KEY = "no-public-key",
        NO_MESSAGE_KEY = "no-message-key",
        NO_ADORNMENT = "no-adornment",
        WRONG_ADORNMENT = "wrong-adornment",
        OUT_NEVER_BOUND = "out-never-bound",
        IN_BOUND = "in-bound",
        CONFLICTING_TYPES = "conflicting-types",
        UNDEFINED_TYPE = "undefined-type",
        RECURSIVE_TYPE = "recursive-type",
        WRONG_DEFAULT = "wrong-default",
        FLOAT_KEY = "float-key",
        UNKNOWN_NAME = "unknown-name",
        NO_INSIDE_BEFORE = "no-inside-before",
        UNKNOWN_COMMITMENT = "unknown-commitment",
        WRONG_BOUND = "wrong-bound",
        UNJOINED_EVENTS = "unjoined-events",
    }
    failures {
        UNSAFE = "unsafe",
        NOT_LIVE = "not-live",
        UNMET_REQUIREMENT = "unmet-requirement",
        UNDECIDED = "undecided",
    }
    warnings {
        UNDECLARED_PARAMETER = "undeclared-parameter",
        PUBLIC_AND_PRIVATE = "public-and-private",
        UNUSED_PARAMETER = "unused-parameter",
        UNUSED_ROLE = "unused-role",
        UNKNOWN_TYPE = "unknown-type",
        ADORNMENT_MISMATCH = "adornment-mismatch",
        NO_COMMON_KEY = "no-common-key",
        DEAD_MESSAGE = "dead-message",
        UNTIED_PARAMETERS = "untied-parameters",
        BOUND_MANY_TIMES = "bound-many-times",
        SHARED_KEY = "shared-key",
        OMITTED_KEY = "omitted-key",
        UNSEEN_EVENT = "unseen-event",
        NEVER_DISCHARGED = "never-discharged",
    }
}
