// auto-generated: "lalrpop 0.23.2"
// sha3: 7ed63af0c2bc5f672bfa0ada0311448f26d62e683d078f93a035b71474abfa32
// features: 
use crate::diagnostic::Report;
use crate::source::Span;
use crate::syntax::commitment;
use crate::syntax::complaint;
use crate::syntax::phrase::{self, Phrase, TagWords};
use crate::syntax::query;
use crate::syntax::token::{Kind, Token};
use crate::syntax::tree::{List, Parameter, Statement};
#[allow(unused_extern_crates)]
extern crate lalrpop_util as __lalrpop_util;
#[allow(unused_imports)]
use self::__lalrpop_util::state_machine as __state_machine;
#[allow(unused_extern_crates)]
extern crate alloc;

#[rustfmt::skip]
#[allow(explicit_outlives_requirements, non_snake_case, non_camel_case_types, unused_mut, unused_variables, unused_imports, unused_parens, clippy::needless_lifetimes, clippy::type_complexity, clippy::needless_return, clippy::too_many_arguments, clippy::match_single_binding, clippy::clone_on_copy, clippy::unit_arg)]
mod __parse__Body {

    use crate::diagnostic::Report;
    use crate::source::Span;
    use crate::syntax::commitment;
    use crate::syntax::complaint;
    use crate::syntax::phrase::{self, Phrase, TagWords};
    use crate::syntax::query;
    use crate::syntax::token::{Kind, Token};
    use crate::syntax::tree::{List, Parameter, Statement};
    #[allow(unused_extern_crates)]
    extern crate lalrpop_util as __lalrpop_util;
    #[allow(unused_imports)]
    use self::__lalrpop_util::state_machine as __state_machine;
    #[allow(unused_extern_crates)]
    extern crate alloc;
    use super::__ToTriple;
    #[allow(dead_code)]
    pub(crate) enum __Symbol<>
     {
        Variant0(Token),
        Variant1(__lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>),
        Variant2(Option<Token>),
        Variant3(alloc::vec::Vec<TagWords>),
        Variant4(Option<alloc::vec::Vec<TagWords>>),
        Variant5(alloc::vec::Vec<Token>),
        Variant6(Option<alloc::vec::Vec<Token>>),
        Variant7(Vec<Parameter>),
        Variant8(Option<Vec<Parameter>>),
        Variant9(Statement),
        Variant10(alloc::vec::Vec<Statement>),
        Variant11(Span),
        Variant12(Vec<Phrase>),
        Variant13(Vec<alloc::vec::Vec<Token>>),
        Variant14(()),
        Variant15(Phrase),
        Variant16(Option<Phrase>),
        Variant17(TagWords),
    }
    const __ACTION: &[i8] = &[
        // State 0
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9, 5, 6, 4, 7, 8, 3, 0, 0, 0, 0,
        // State 1
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9, 5, 6, 4, 7, 8, 3, 0, 0, 0, 0,
        // State 2
        44, 36, 35, 37, 40, 38, 39, 33, 34, 0, 0, 41, 0, 0, 0, 0, 0, 0, 0, 43, -75, 42, 0,
        // State 3
        46, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 47,
        // State 4
        52, 0, -37, 11, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -37, 0, 53,
        // State 5
        52, 0, -37, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -37, 0, 55,
        // State 6
        52, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 47,
        // State 7
        44, 36, 35, 37, 40, 38, 39, 33, 34, 0, 0, 41, 0, 0, 0, 0, 0, 0, 0, 43, -73, 42, 0,
        // State 8
        52, 0, -41, 14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -41, 0, 60,
        // State 9
        44, 36, 35, 37, 40, 38, 39, 33, 34, 0, 0, 41, 0, 0, 0, 0, 0, 0, 0, 43, -76, 42, 0,
        // State 10
        52, 0, -37, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -37, 0, 0,
        // State 11
        52, 0, -37, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -37, 0, 0,
        // State 12
        44, 36, 35, 37, 40, 38, 39, 33, 34, 0, 0, 41, 0, 0, 0, 0, 0, 0, 0, 43, -74, 42, 0,
        // State 13
        52, 0, -41, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -41, 0, 0,
        // State 14
        52, 0, -41, -41, 0, -41, 0, -41, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -41, 0, 0,
        // State 15
        52, 0, -40, 0, -40, 0, -40, 0, -40, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -40, 0, 0,
        // State 16
        71, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 17
        52, 0, -37, 0, -37, 0, 0, 0, -37, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 18
        52, 0, -44, -44, 0, -44, 0, -44, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -44, 0, 0,
        // State 19
        0, 0, 19, 23, 0, 24, 0, 22, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -70, 0, 0,
        // State 20
        71, 0, -56, 0, -56, 0, -56, 0, -56, 0, 0, 76, 0, 0, 0, 0, 0, 0, 0, 0, -56, 0, 0,
        // State 21
        52, 0, -37, 0, 0, 0, 0, 0, -37, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 22
        52, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 23
        52, 0, -37, 0, 0, 0, -37, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 24
        71, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 25
        52, 0, -37, 0, 0, 0, 0, 0, -37, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 26
        65, 0, 0, 0, 0, 24, 0, 22, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -68, 0, 0,
        // State 27
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 28
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 31, 0, 0,
        // State 29
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 61, 0, 0,
        // State 30
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -15, -15, -15, -15, -15, -15, -15, 0, 0, 0, 0,
        // State 31
        -33, -33, -33, -33, -33, -33, -33, -33, -33, 0, 0, -33, 0, 0, 0, 0, 0, 0, 0, -33, -33, -33, 0,
        // State 32
        -27, -27, -27, -27, -27, -27, -27, -27, -27, 0, 0, -27, 0, 0, 0, 0, 0, 0, 0, -27, -27, -27, 0,
        // State 33
        -28, -28, -28, -28, -28, -28, -28, -28, -28, 0, 0, -28, 0, 0, 0, 0, 0, 0, 0, -28, -28, -28, 0,
        // State 34
        -22, -22, -22, -22, -22, -22, -22, -22, -22, 0, 0, -22, 0, 0, 0, 0, 0, 0, 0, -22, -22, -22, 0,
        // State 35
        -21, -21, -21, -21, -21, -21, -21, -21, -21, 0, 0, -21, 0, 0, 0, 0, 0, 0, 0, -21, -21, -21, 0,
        // State 36
        -23, -23, -23, -23, -23, -23, -23, -23, -23, 0, 0, -23, 0, 0, 0, 0, 0, 0, 0, -23, -23, -23, 0,
        // State 37
        -25, -25, -25, -25, -25, -25, -25, -25, -25, 0, 0, -25, 0, 0, 0, 0, 0, 0, 0, -25, -25, -25, 0,
        // State 38
        -26, -26, -26, -26, -26, -26, -26, -26, -26, 0, 0, -26, 0, 0, 0, 0, 0, 0, 0, -26, -26, -26, 0,
        // State 39
        -24, -24, -24, -24, -24, -24, -24, -24, -24, 0, 0, -24, 0, 0, 0, 0, 0, 0, 0, -24, -24, -24, 0,
        // State 40
        -29, -29, -29, -29, -29, -29, -29, -29, -29, 0, 0, -29, 0, 0, 0, 0, 0, 0, 0, -29, -29, -29, 0,
        // State 41
        -30, -30, -30, -30, -30, -30, -30, -30, -30, 0, 0, -30, 0, 0, 0, 0, 0, 0, 0, -30, -30, -30, 0,
        // State 42
        -20, -20, -20, -20, -20, -20, -20, -20, -20, 0, 0, -20, 0, 0, 0, 0, 0, 0, 0, -20, -20, -20, 0,
        // State 43
        -19, -19, -19, -19, -19, -19, -19, -19, -19, 0, 0, -19, 0, 0, 0, 0, 0, 0, 0, -19, -19, -19, 0,
        // State 44
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -81, 0, 0,
        // State 45
        0, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 63,
        // State 46
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -47, 0, 0,
        // State 47
        0, 0, 16, 0, -50, 0, -50, 0, -50, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -50, 0, 0,
        // State 48
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -64, 0, 0,
        // State 49
        0, 0, -38, 0, -38, 0, -38, 0, -38, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -38, 0, 0,
        // State 50
        65, 0, -58, 17, -58, 0, -58, 0, -58, 0, 0, 64, 0, 0, 0, 0, 0, 0, 0, 0, -58, 0, 0,
        // State 51
        -87, 0, -87, -87, -87, -87, -87, -87, -87, 0, 0, -87, 0, 0, 0, 0, 0, 0, 0, 0, -87, 0, 0,
        // State 52
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -78, 0, 0,
        // State 53
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -66, 0, 0,
        // State 54
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -79, 0, 0,
        // State 55
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -82, 0, 0,
        // State 56
        65, 0, 0, 0, 0, 0, 0, 18, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 57
        0, 0, 19, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -62, 0, 0,
        // State 58
        65, 0, -42, -42, 0, -42, 0, -42, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -42, 0, 0,
        // State 59
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -77, 0, 0,
        // State 60
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -16, -16, -16, -16, -16, -16, -16, 0, 0, 0, 0,
        // State 61
        -34, -34, -34, -34, -34, -34, -34, -34, -34, 0, 0, -34, 0, 0, 0, 0, 0, 0, 0, -34, -34, -34, 0,
        // State 62
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -80, 0, 0,
        // State 63
        0, 0, -57, 0, -57, 0, -57, 0, -57, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -57, 0, 0,
        // State 64
        -88, 0, -88, -88, -88, -88, -88, -88, -88, 0, 0, -88, 0, 0, 0, 0, 0, 0, 0, 0, -88, 0, 0,
        // State 65
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -63, 0, 0,
        // State 66
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -65, 0, 0,
        // State 67
        0, 0, 19, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -61, 0, 0,
        // State 68
        0, 0, -39, 0, -39, 0, -39, 0, -39, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -39, 0, 0,
        // State 69
        -85, 0, -85, 0, -85, 0, -85, 0, -85, 0, 0, -85, 0, 0, 0, 0, 0, 0, 0, 0, -85, 0, 0,
        // State 70
        -83, 0, -83, 0, -83, 0, -83, 0, -83, 25, -83, -83, 0, 0, 0, 0, 0, 0, 0, 0, -83, 0, 0,
        // State 71
        0, 0, 0, 0, 26, 0, 0, 0, 77, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 72
        65, 0, -43, -43, 0, -43, 0, -43, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -43, 0, 0,
        // State 73
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -69, 0, 0,
        // State 74
        -86, 0, -86, 0, -86, 0, -86, 0, -86, 0, 0, -86, 0, 0, 0, 0, 0, 0, 0, 0, -86, 0, 0,
        // State 75
        0, 0, -55, 0, -55, 0, -55, 0, -55, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -55, 0, 0,
        // State 76
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -72, 0, 0,
        // State 77
        0, 0, 0, 0, 0, 0, 0, 0, 82, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 78
        0, 0, 0, 0, 0, 0, 84, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 79
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 85, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 80
        0, 0, 0, 0, 0, 0, 0, 0, 86, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
        // State 81
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -52, 0, 0,
        // State 82
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -67, 0, 0,
        // State 83
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -51, 0, 0,
        // State 84
        -84, 0, -84, 0, -84, 0, -84, 0, -84, 0, -84, -84, 0, 0, 0, 0, 0, 0, 0, 0, -84, 0, 0,
        // State 85
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -71, 0, 0,
    ];
    fn __action(state: i8, integer: usize) -> i8 {
        __ACTION[(state as usize) * 23 + integer]
    }
    const __EOF_ACTION: &[i8] = &[
        // State 0
        -35,
        // State 1
        -36,
        // State 2
        0,
        // State 3
        0,
        // State 4
        0,
        // State 5
        0,
        // State 6
        0,
        // State 7
        0,
        // State 8
        0,
        // State 9
        0,
        // State 10
        0,
        // State 11
        0,
        // State 12
        0,
        // State 13
        0,
        // State 14
        0,
        // State 15
        0,
        // State 16
        0,
        // State 17
        0,
        // State 18
        0,
        // State 19
        0,
        // State 20
        0,
        // State 21
        0,
        // State 22
        0,
        // State 23
        0,
        // State 24
        0,
        // State 25
        0,
        // State 26
        0,
        // State 27
        -91,
        // State 28
        0,
        // State 29
        0,
        // State 30
        -15,
        // State 31
        0,
        // State 32
        0,
        // State 33
        0,
        // State 34
        0,
        // State 35
        0,
        // State 36
        0,
        // State 37
        0,
        // State 38
        0,
        // State 39
        0,
        // State 40
        0,
        // State 41
        0,
        // State 42
        0,
        // State 43
        0,
        // State 44
        0,
        // State 45
        0,
        // State 46
        0,
        // State 47
        0,
        // State 48
        0,
        // State 49
        0,
        // State 50
        0,
        // State 51
        0,
        // State 52
        0,
        // State 53
        0,
        // State 54
        0,
        // State 55
        0,
        // State 56
        0,
        // State 57
        0,
        // State 58
        0,
        // State 59
        0,
        // State 60
        -16,
        // State 61
        0,
        // State 62
        0,
        // State 63
        0,
        // State 64
        0,
        // State 65
        0,
        // State 66
        0,
        // State 67
        0,
        // State 68
        0,
        // State 69
        0,
        // State 70
        0,
        // State 71
        0,
        // State 72
        0,
        // State 73
        0,
        // State 74
        0,
        // State 75
        0,
        // State 76
        0,
        // State 77
        0,
        // State 78
        0,
        // State 79
        0,
        // State 80
        0,
        // State 81
        0,
        // State 82
        0,
        // State 83
        0,
        // State 84
        0,
        // State 85
        0,
    ];
    fn __goto(state: i8, nt: usize) -> i8 {
        match nt {
            9 => 1,
            12 => match state {
                9 | 12 => 61,
                _ => 31,
            },
            14 => match state {
                7 => 12,
                _ => 9,
            },
            15 => 27,
            16 => 47,
            17 => match state {
                8 => 57,
                13 => 67,
                _ => 19,
            },
            19 => match state {
                6 => 55,
                _ => 44,
            },
            21 => match state {
                5 => 53,
                10 => 65,
                11 => 66,
                17 => 71,
                21 => 77,
                23 => 78,
                25 => 80,
                _ => 48,
            },
            22 => match state {
                26 => 82,
                _ => 73,
            },
            24 => match state {
                15 => 68,
                _ => 49,
            },
            26 => match state {
                1 => 29,
                _ => 28,
            },
            27 => match state {
                20 => 74,
                24 => 79,
                _ => 69,
            },
            28 => 20,
            29 => match state {
                22 => 26,
                6 => 56,
                8 | 13..=14 => 58,
                18 => 72,
                _ => 50,
            },
            _ => 0,
        }
    }
    #[allow(clippy::needless_raw_string_hashes)]
    const __TERMINAL: &[&str] = &[
        r###"WORD"###,
        r###""->""###,
        r###"",""###,
        r###"":""###,
        r###""|""###,
        r###""[""###,
        r###""]""###,
        r###""(""###,
        r###"")""###,
        r###""<""###,
        r###"">""###,
        r###"DEFAULT"###,
        r###"ROLES"###,
        r###"PARAMETERS"###,
        r###"PRIVATE"###,
        r###"MESSAGE"###,
        r###"REFERENCE"###,
        r###"REQUIREMENT"###,
        r###"COMMITMENT"###,
        r###"STATE"###,
        r###"END"###,
        r###"INVALID"###,
    ];
    fn __expected_tokens(__state: i8) -> alloc::vec::Vec<alloc::string::String> {
        __TERMINAL.iter().enumerate().filter_map(|(index, terminal)| {
            let next_state = __action(__state, index);
            if next_state == 0 {
                None
            } else {
                Some(alloc::string::ToString::to_string(terminal))
            }
        }).collect()
    }
    fn __expected_tokens_from_states<
        '__0,
        '__1,
    >(
        __states: &[i8],
        _: core::marker::PhantomData<()>,
    ) -> alloc::vec::Vec<alloc::string::String>
    {
        __TERMINAL.iter().enumerate().filter_map(|(index, terminal)| {
            if __accepts(None, __states, Some(index), core::marker::PhantomData::<()>) {
                Some(alloc::string::ToString::to_string(terminal))
            } else {
                None
            }
        }).collect()
    }
    struct __StateMachine<'__0, '__1>
    where 
    {
        text: &'__0 str,
        report: &'__1 mut Report,
        __phantom: core::marker::PhantomData<()>,
    }
    impl<'__0, '__1> __state_machine::ParserDefinition for __StateMachine<'__0, '__1>
    where 
    {
        type Location = Span;
        type Error = std::convert::Infallible;
        type Token = Token;
        type TokenIndex = usize;
        type Symbol = __Symbol<>;
        type Success = alloc::vec::Vec<Statement>;
        type StateIndex = i8;
        type Action = i8;
        type ReduceIndex = i8;
        type NonterminalIndex = usize;

        #[inline]
        fn start_location(&self) -> Self::Location {
              Default::default()
        }

        #[inline]
        fn start_state(&self) -> Self::StateIndex {
              0
        }

        #[inline]
        fn token_to_index(&self, token: &Self::Token) -> Option<usize> {
            __token_to_integer(token, core::marker::PhantomData::<()>)
        }

        #[inline]
        fn action(&self, state: i8, integer: usize) -> i8 {
            __action(state, integer)
        }

        #[inline]
        fn error_action(&self, state: i8) -> i8 {
            __action(state, 23 - 1)
        }

        #[inline]
        fn eof_action(&self, state: i8) -> i8 {
            __EOF_ACTION[state as usize]
        }

        #[inline]
        fn goto(&self, state: i8, nt: usize) -> i8 {
            __goto(state, nt)
        }

        fn token_to_symbol(&self, token_index: usize, token: Self::Token) -> Self::Symbol {
            __token_to_symbol(token_index, token, core::marker::PhantomData::<()>)
        }

        fn expected_tokens(&self, state: i8) -> alloc::vec::Vec<alloc::string::String> {
            __expected_tokens(state)
        }

        fn expected_tokens_from_states(&self, states: &[i8]) -> alloc::vec::Vec<alloc::string::String> {
            __expected_tokens_from_states(states, core::marker::PhantomData::<()>)
        }

        #[inline]
        fn uses_error_recovery(&self) -> bool {
            true
        }

        #[inline]
        fn error_recovery_symbol(
            &self,
            recovery: __state_machine::ErrorRecovery<Self>,
        ) -> Self::Symbol {
            __Symbol::Variant1(recovery)
        }

        fn reduce(
            &mut self,
            action: i8,
            start_location: Option<&Self::Location>,
            states: &mut alloc::vec::Vec<i8>,
            symbols: &mut alloc::vec::Vec<__state_machine::SymbolTriple<Self>>,
        ) -> Option<__state_machine::ParseResult<Self>> {
            __reduce(
                self.text,
                self.report,
                action,
                start_location,
                states,
                symbols,
                core::marker::PhantomData::<()>,
            )
        }

        fn simulate_reduce(&self, action: i8) -> __state_machine::SimulatedReduce<Self> {
            __simulate_reduce(action, core::marker::PhantomData::<()>)
        }
    }
    fn __token_to_integer<
    >(
        __token: &Token,
        _: core::marker::PhantomData<()>,
    ) -> Option<usize>
    {
        #[warn(unused_variables)]
        match __token {
            Token { kind: Kind::Word, .. } if true => Some(0),
            Token { kind: Kind::Arrow, .. } if true => Some(1),
            Token { kind: Kind::Comma, .. } if true => Some(2),
            Token { kind: Kind::Colon, .. } if true => Some(3),
            Token { kind: Kind::Bar, .. } if true => Some(4),
            Token { kind: Kind::OpenSquare, .. } if true => Some(5),
            Token { kind: Kind::CloseSquare, .. } if true => Some(6),
            Token { kind: Kind::OpenRound, .. } if true => Some(7),
            Token { kind: Kind::CloseRound, .. } if true => Some(8),
            Token { kind: Kind::OpenAngle, .. } if true => Some(9),
            Token { kind: Kind::CloseAngle, .. } if true => Some(10),
            Token { kind: Kind::Default, .. } if true => Some(11),
            Token { kind: Kind::Roles, .. } if true => Some(12),
            Token { kind: Kind::Parameters, .. } if true => Some(13),
            Token { kind: Kind::Private, .. } if true => Some(14),
            Token { kind: Kind::Message, .. } if true => Some(15),
            Token { kind: Kind::Reference, .. } if true => Some(16),
            Token { kind: Kind::Requirement, .. } if true => Some(17),
            Token { kind: Kind::Commitment, .. } if true => Some(18),
            Token { kind: Kind::State, .. } if true => Some(19),
            Token { kind: Kind::End, .. } if true => Some(20),
            Token { kind: Kind::Invalid, .. } if true => Some(21),
            _ => None,
        }
    }
    fn __token_to_symbol<
    >(
        __token_index: usize,
        __token: Token,
        _: core::marker::PhantomData<()>,
    ) -> __Symbol<>
    {
        #[allow(clippy::manual_range_patterns)]match __token_index {
            0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 | 12 | 13 | 14 | 15 | 16 | 17 | 18 | 19 | 20 | 21 => __Symbol::Variant0(__token),
            _ => unreachable!(),
        }
    }
    fn __simulate_reduce<
        '__0,
        '__1,
    >(
        __reduce_index: i8,
        _: core::marker::PhantomData<()>,
    ) -> __state_machine::SimulatedReduce<__StateMachine<'__0, '__1>>
    {
        match __reduce_index {
            0 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 0,
                }
            }
            1 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 0,
                }
            }
            2 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 1,
                }
            }
            3 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 2,
                }
            }
            4 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 2,
                }
            }
            5 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 3,
                }
            }
            6 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 4,
                }
            }
            7 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 4,
                }
            }
            8 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 5,
                }
            }
            9 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 6,
                }
            }
            10 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 6,
                }
            }
            11 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 7,
                }
            }
            12 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 8,
                }
            }
            13 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 8,
                }
            }
            14 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 9,
                }
            }
            15 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 9,
                }
            }
            16 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 10,
                }
            }
            17 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 11,
                }
            }
            18 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            19 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            20 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            21 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            22 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            23 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            24 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            25 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            26 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            27 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            28 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            29 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 12,
                }
            }
            30 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 13,
                }
            }
            31 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 13,
                }
            }
            32 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 14,
                }
            }
            33 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 14,
                }
            }
            34 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 15,
                }
            }
            35 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 15,
                }
            }
            36 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 16,
                }
            }
            37 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 16,
                }
            }
            38 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 16,
                }
            }
            39 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 16,
                }
            }
            40 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 17,
                }
            }
            41 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 17,
                }
            }
            42 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 17,
                }
            }
            43 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 17,
                }
            }
            44 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 18,
                }
            }
            45 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 18,
                }
            }
            46 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 19,
                }
            }
            47 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 20,
                }
            }
            48 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 20,
                }
            }
            49 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 21,
                }
            }
            50 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 22,
                }
            }
            51 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 22,
                }
            }
            52 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 23,
                }
            }
            53 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 23,
                }
            }
            54 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 4,
                    nonterminal_produced: 24,
                }
            }
            55 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 24,
                }
            }
            56 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 24,
                }
            }
            57 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 24,
                }
            }
            58 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 25,
                }
            }
            59 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 25,
                }
            }
            60 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 26,
                }
            }
            61 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            62 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 26,
                }
            }
            63 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            64 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 26,
                }
            }
            65 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            66 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 7,
                    nonterminal_produced: 26,
                }
            }
            67 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 6,
                    nonterminal_produced: 26,
                }
            }
            68 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 5,
                    nonterminal_produced: 26,
                }
            }
            69 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 4,
                    nonterminal_produced: 26,
                }
            }
            70 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 7,
                    nonterminal_produced: 26,
                }
            }
            71 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 5,
                    nonterminal_produced: 26,
                }
            }
            72 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 26,
                }
            }
            73 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            74 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 26,
                }
            }
            75 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            76 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            77 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            78 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            79 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 3,
                    nonterminal_produced: 26,
                }
            }
            80 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            81 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 26,
                }
            }
            82 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 27,
                }
            }
            83 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 4,
                    nonterminal_produced: 27,
                }
            }
            84 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 28,
                }
            }
            85 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 28,
                }
            }
            86 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 29,
                }
            }
            87 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 2,
                    nonterminal_produced: 29,
                }
            }
            88 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 1,
                    nonterminal_produced: 30,
                }
            }
            89 => {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop: 0,
                    nonterminal_produced: 30,
                }
            }
            90 => __state_machine::SimulatedReduce::Accept,
            _ => panic!("invalid reduction index {__reduce_index}")
        }
    }
    pub(crate) struct BodyParser {
        _priv: (),
    }

    impl Default for BodyParser { fn default() -> Self { Self::new() } }
    impl BodyParser {
        pub(crate) fn new() -> BodyParser {
            BodyParser {
                _priv: (),
            }
        }

        #[allow(dead_code)]
        pub(crate) fn parse<
            __TOKEN: __ToTriple<>,
            __TOKENS: IntoIterator<Item=__TOKEN>,
        >(
            &self,
            text: &str,
            report: &mut Report,
            __tokens0: __TOKENS,
        ) -> Result<alloc::vec::Vec<Statement>, __lalrpop_util::ParseError<Span, Token, std::convert::Infallible>>
        {
            let __tokens = __tokens0.into_iter();
            let mut __tokens = __tokens.map(|t| __ToTriple::to_triple(t));
            __state_machine::Parser::drive(
                __StateMachine {
                    text,
                    report,
                    __phantom: core::marker::PhantomData::<()>,
                },
                __tokens,
            )
        }
    }
    fn __accepts<
        '__0,
        '__1,
    >(
        __error_state: Option<i8>,
        __states: &[i8],
        __opt_integer: Option<usize>,
        _: core::marker::PhantomData<()>,
    ) -> bool
    {
        let mut __states = __states.to_vec();
        __states.extend(__error_state);
        loop {
            let mut __states_len = __states.len();
            let __top = __states[__states_len - 1];
            let __action = match __opt_integer {
                None => __EOF_ACTION[__top as usize],
                Some(__integer) => __action(__top, __integer),
            };
            if __action == 0 { return false; }
            if __action > 0 { return true; }
            let (__to_pop, __nt) = match __simulate_reduce(-(__action + 1), core::marker::PhantomData::<()>) {
                __state_machine::SimulatedReduce::Reduce {
                    states_to_pop, nonterminal_produced
                } => (states_to_pop, nonterminal_produced),
                __state_machine::SimulatedReduce::Accept => return true,
            };
            __states_len -= __to_pop;
            __states.truncate(__states_len);
            let __top = __states[__states_len - 1];
            let __next_state = __goto(__top, __nt);
            __states.push(__next_state);
        }
    }
    fn __reduce<
    >(
        text: &str,
        report: &mut Report,
        __action: i8,
        __lookahead_start: Option<&Span>,
        __states: &mut alloc::vec::Vec<i8>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> Option<Result<alloc::vec::Vec<Statement>,__lalrpop_util::ParseError<Span, Token, std::convert::Infallible>>>
    {
        let (__pop_states, __nonterminal) = match __action {
            0 => {
                __reduce0(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            1 => {
                __reduce1(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            2 => {
                __reduce2(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            3 => {
                __reduce3(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            4 => {
                __reduce4(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            5 => {
                __reduce5(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            6 => {
                __reduce6(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            7 => {
                __reduce7(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            8 => {
                __reduce8(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            9 => {
                __reduce9(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            10 => {
                __reduce10(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            11 => {
                __reduce11(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            12 => {
                __reduce12(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            13 => {
                __reduce13(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            14 => {
                __reduce14(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            15 => {
                __reduce15(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            16 => {
                __reduce16(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            17 => {
                __reduce17(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            18 => {
                __reduce18(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            19 => {
                __reduce19(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            20 => {
                __reduce20(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            21 => {
                __reduce21(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            22 => {
                __reduce22(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            23 => {
                __reduce23(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            24 => {
                __reduce24(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            25 => {
                __reduce25(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            26 => {
                __reduce26(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            27 => {
                __reduce27(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            28 => {
                __reduce28(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            29 => {
                __reduce29(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            30 => {
                __reduce30(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            31 => {
                __reduce31(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            32 => {
                __reduce32(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            33 => {
                __reduce33(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            34 => {
                __reduce34(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            35 => {
                __reduce35(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            36 => {
                __reduce36(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            37 => {
                __reduce37(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            38 => {
                __reduce38(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            39 => {
                __reduce39(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            40 => {
                __reduce40(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            41 => {
                __reduce41(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            42 => {
                __reduce42(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            43 => {
                __reduce43(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            44 => {
                __reduce44(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            45 => {
                __reduce45(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            46 => {
                __reduce46(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            47 => {
                __reduce47(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            48 => {
                __reduce48(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            49 => {
                __reduce49(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            50 => {
                __reduce50(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            51 => {
                __reduce51(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            52 => {
                __reduce52(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            53 => {
                __reduce53(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            54 => {
                __reduce54(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            55 => {
                __reduce55(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            56 => {
                __reduce56(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            57 => {
                __reduce57(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            58 => {
                __reduce58(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            59 => {
                __reduce59(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            60 => {
                __reduce60(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            61 => {
                __reduce61(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            62 => {
                __reduce62(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            63 => {
                __reduce63(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            64 => {
                __reduce64(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            65 => {
                __reduce65(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            66 => {
                __reduce66(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            67 => {
                __reduce67(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            68 => {
                __reduce68(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            69 => {
                __reduce69(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            70 => {
                __reduce70(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            71 => {
                __reduce71(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            72 => {
                __reduce72(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            73 => {
                __reduce73(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            74 => {
                __reduce74(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            75 => {
                __reduce75(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            76 => {
                __reduce76(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            77 => {
                __reduce77(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            78 => {
                __reduce78(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            79 => {
                __reduce79(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            80 => {
                __reduce80(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            81 => {
                __reduce81(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            82 => {
                __reduce82(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            83 => {
                __reduce83(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            84 => {
                __reduce84(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            85 => {
                __reduce85(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            86 => {
                __reduce86(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            87 => {
                __reduce87(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            88 => {
                __reduce88(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            89 => {
                __reduce89(text, report, __lookahead_start, __symbols, core::marker::PhantomData::<()>)
            }
            90 => {
                // __Body = Body => ActionFn(0);
                let __sym0 = __pop_Variant10(__symbols);
                let __start = __sym0.0.clone();
                let __end = __sym0.2.clone();
                let __nt = super::__action0::<>(text, report, __sym0);
                return Some(Ok(__nt));
            }
            _ => panic!("invalid action code {__action}")
        };
        let __states_len = __states.len();
        __states.truncate(__states_len - __pop_states);
        let __state = *__states.last().unwrap();
        let __next_state = __goto(__state, __nonterminal);
        __states.push(__next_state);
        None
    }
    #[inline(never)]
    fn __symbol_type_mismatch() -> ! {
        panic!("symbol type mismatch")
    }
    fn __pop_Variant14<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, (), Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant14(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant16<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Option<Phrase>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant16(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant2<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Option<Token>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant2(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant8<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Option<Vec<Parameter>>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant8(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant4<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Option<alloc::vec::Vec<TagWords>>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant4(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant6<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Option<alloc::vec::Vec<Token>>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant6(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant15<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Phrase, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant15(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant11<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Span, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant11(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant9<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Statement, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant9(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant17<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, TagWords, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant17(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant0<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Token, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant0(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant7<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Vec<Parameter>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant7(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant12<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Vec<Phrase>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant12(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant13<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, Vec<alloc::vec::Vec<Token>>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant13(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant1<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant1(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant10<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, alloc::vec::Vec<Statement>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant10(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant3<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, alloc::vec::Vec<TagWords>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant3(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __pop_Variant5<
    >(
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>
    ) -> (Span, alloc::vec::Vec<Token>, Span)
     {
        match __symbols.pop() {
            Some((__l, __Symbol::Variant5(__v), __r)) => (__l, __v, __r),
            _ => __symbol_type_mismatch()
        }
    }
    fn __reduce0<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // ":"? = ":" => ActionFn(61);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action61::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant2(__nt), __end));
        (1, 0)
    }
    fn __reduce1<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // ":"? =  => ActionFn(62);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action62::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant2(__nt), __end));
        (0, 0)
    }
    fn __reduce2<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (":" <Tag+>) = ":", Tag+ => ActionFn(39);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant3(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action39::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant3(__nt), __end));
        (2, 1)
    }
    fn __reduce3<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (":" <Tag+>)? = ":", Tag+ => ActionFn(81);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant3(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action81::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant4(__nt), __end));
        (2, 2)
    }
    fn __reduce4<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (":" <Tag+>)? =  => ActionFn(38);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action38::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant4(__nt), __end));
        (0, 2)
    }
    fn __reduce5<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (":" <WORD+>) = ":", WORD+ => ActionFn(54);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant5(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action54::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (2, 3)
    }
    fn __reduce6<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (":" <WORD+>)? = ":", WORD+ => ActionFn(84);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant5(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action84::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant6(__nt), __end));
        (2, 4)
    }
    fn __reduce7<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (":" <WORD+>)? =  => ActionFn(53);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action53::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant6(__nt), __end));
        (0, 4)
    }
    fn __reduce8<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // ("|" <Parameters>) = "|", Parameters => ActionFn(49);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant7(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action49::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant7(__nt), __end));
        (2, 5)
    }
    fn __reduce9<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // ("|" <Parameters>)? = "|", Parameters => ActionFn(87);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant7(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action87::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant8(__nt), __end));
        (2, 6)
    }
    fn __reduce10<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // ("|" <Parameters>)? =  => ActionFn(48);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action48::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant8(__nt), __end));
        (0, 6)
    }
    fn __reduce11<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (<Statement> END) = Statement, END => ActionFn(66);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant9(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action66::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 7)
    }
    fn __reduce12<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (<Statement> END)* =  => ActionFn(64);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action64::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant10(__nt), __end));
        (0, 8)
    }
    fn __reduce13<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (<Statement> END)* = (<Statement> END)+ => ActionFn(65);
        let __sym0 = __pop_Variant10(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action65::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant10(__nt), __end));
        (1, 8)
    }
    fn __reduce14<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (<Statement> END)+ = Statement, END => ActionFn(90);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant9(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action90::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant10(__nt), __end));
        (2, 9)
    }
    fn __reduce15<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // (<Statement> END)+ = (<Statement> END)+, Statement, END => ActionFn(91);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant9(__symbols);
        let __sym0 = __pop_Variant10(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action91::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant10(__nt), __end));
        (3, 9)
    }
    fn __reduce16<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // @L =  => ActionFn(63);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action63::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant11(__nt), __end));
        (0, 10)
    }
    fn __reduce17<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // @R =  => ActionFn(55);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action55::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant11(__nt), __end));
        (0, 11)
    }
    fn __reduce18<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = WORD => ActionFn(16);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action16::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce19<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = STATE => ActionFn(17);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action17::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce20<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = "->" => ActionFn(18);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action18::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce21<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = "," => ActionFn(19);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action19::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce22<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = ":" => ActionFn(20);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action20::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce23<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = "|" => ActionFn(21);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action21::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce24<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = "[" => ActionFn(22);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action22::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce25<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = "]" => ActionFn(23);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action23::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce26<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = "(" => ActionFn(24);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action24::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce27<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = ")" => ActionFn(25);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action25::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce28<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = DEFAULT => ActionFn(26);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action26::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce29<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any = INVALID => ActionFn(27);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action27::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 12)
    }
    fn __reduce30<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any* =  => ActionFn(45);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action45::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (0, 13)
    }
    fn __reduce31<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any* = Any+ => ActionFn(46);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action46::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (1, 13)
    }
    fn __reduce32<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any+ = Any => ActionFn(71);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action71::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (1, 14)
    }
    fn __reduce33<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Any+ = Any+, Any => ActionFn(72);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action72::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (2, 14)
    }
    fn __reduce34<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Body =  => ActionFn(92);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action92::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant10(__nt), __end));
        (0, 15)
    }
    fn __reduce35<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Body = (<Statement> END)+ => ActionFn(93);
        let __sym0 = __pop_Variant10(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action93::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant10(__nt), __end));
        (1, 15)
    }
    fn __reduce36<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<Phrase> =  => ActionFn(42);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action42::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant12(__nt), __end));
        (0, 16)
    }
    fn __reduce37<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<Phrase> = Phrase => ActionFn(43);
        let __sym0 = __pop_Variant15(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action43::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant12(__nt), __end));
        (1, 16)
    }
    fn __reduce38<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<Phrase> = Commas<Phrase>, ",", Phrase => ActionFn(128);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant15(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant12(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action128::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant12(__nt), __end));
        (3, 16)
    }
    fn __reduce39<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<Phrase> = Commas<Phrase>, "," => ActionFn(129);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant12(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action129::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant12(__nt), __end));
        (2, 16)
    }
    fn __reduce40<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<WORD+> =  => ActionFn(56);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action56::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant13(__nt), __end));
        (0, 17)
    }
    fn __reduce41<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<WORD+> = WORD+ => ActionFn(57);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action57::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant13(__nt), __end));
        (1, 17)
    }
    fn __reduce42<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<WORD+> = Commas<WORD+>, ",", WORD+ => ActionFn(130);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant5(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant13(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action130::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant13(__nt), __end));
        (3, 17)
    }
    fn __reduce43<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Commas<WORD+> = Commas<WORD+>, "," => ActionFn(131);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant13(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action131::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant13(__nt), __end));
        (2, 17)
    }
    fn __reduce44<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // DEFAULT? = DEFAULT => ActionFn(35);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action35::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant2(__nt), __end));
        (1, 18)
    }
    fn __reduce45<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // DEFAULT? =  => ActionFn(36);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action36::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant2(__nt), __end));
        (0, 18)
    }
    fn __reduce46<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Fault = error => ActionFn(28);
        let __sym0 = __pop_Variant1(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action28::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant14(__nt), __end));
        (1, 19)
    }
    fn __reduce47<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Heading = PARAMETERS => ActionFn(14);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action14::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 20)
    }
    fn __reduce48<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Heading = PRIVATE => ActionFn(15);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action15::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant0(__nt), __end));
        (1, 20)
    }
    fn __reduce49<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Parameters = Commas<Phrase> => ActionFn(31);
        let __sym0 = __pop_Variant12(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action31::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant7(__nt), __end));
        (1, 21)
    }
    fn __reduce50<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Payload = "[", Parameters, "]" => ActionFn(29);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant7(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action29::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant7(__nt), __end));
        (3, 22)
    }
    fn __reduce51<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Payload = "(", Parameters, ")" => ActionFn(30);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant7(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action30::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant7(__nt), __end));
        (3, 22)
    }
    fn __reduce52<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Payload? = Payload => ActionFn(50);
        let __sym0 = __pop_Variant7(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action50::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant8(__nt), __end));
        (1, 23)
    }
    fn __reduce53<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Payload? =  => ActionFn(51);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action51::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant8(__nt), __end));
        (0, 23)
    }
    fn __reduce54<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Phrase = WORD+, ":", Tag+, DEFAULT => ActionFn(118);
        assert!(__symbols.len() >= 4);
        let __sym3 = __pop_Variant0(__symbols);
        let __sym2 = __pop_Variant3(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym3.2.clone();
        let __nt = super::__action118::<>(text, report, __sym0, __sym1, __sym2, __sym3);
        __symbols.push((__start, __Symbol::Variant15(__nt), __end));
        (4, 24)
    }
    fn __reduce55<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Phrase = WORD+, ":", Tag+ => ActionFn(119);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant3(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action119::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant15(__nt), __end));
        (3, 24)
    }
    fn __reduce56<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Phrase = WORD+, DEFAULT => ActionFn(120);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action120::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant15(__nt), __end));
        (2, 24)
    }
    fn __reduce57<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Phrase = WORD+ => ActionFn(121);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action121::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant15(__nt), __end));
        (1, 24)
    }
    fn __reduce58<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Phrase? = Phrase => ActionFn(73);
        let __sym0 = __pop_Variant15(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action73::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant16(__nt), __end));
        (1, 25)
    }
    fn __reduce59<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Phrase? =  => ActionFn(74);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action74::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant16(__nt), __end));
        (0, 25)
    }
    fn __reduce60<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = ROLES, ":", Commas<WORD+> => ActionFn(104);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant13(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action104::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (3, 26)
    }
    fn __reduce61<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = ROLES, Commas<WORD+> => ActionFn(105);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant13(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action105::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce62<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = PARAMETERS, ":", Parameters => ActionFn(106);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant7(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action106::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (3, 26)
    }
    fn __reduce63<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = PARAMETERS, Parameters => ActionFn(107);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant7(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action107::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce64<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = PRIVATE, ":", Parameters => ActionFn(108);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant7(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action108::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (3, 26)
    }
    fn __reduce65<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = PRIVATE, Parameters => ActionFn(109);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant7(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action109::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce66<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = MESSAGE, WORD, "->", Commas<WORD+>, ":", WORD+, Payload => ActionFn(124);
        assert!(__symbols.len() >= 7);
        let __sym6 = __pop_Variant7(__symbols);
        let __sym5 = __pop_Variant5(__symbols);
        let __sym4 = __pop_Variant0(__symbols);
        let __sym3 = __pop_Variant13(__symbols);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym6.2.clone();
        let __nt = super::__action124::<>(text, report, __sym0, __sym1, __sym2, __sym3, __sym4, __sym5, __sym6);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (7, 26)
    }
    fn __reduce67<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = MESSAGE, WORD, "->", Commas<WORD+>, ":", WORD+ => ActionFn(125);
        assert!(__symbols.len() >= 6);
        let __sym5 = __pop_Variant5(__symbols);
        let __sym4 = __pop_Variant0(__symbols);
        let __sym3 = __pop_Variant13(__symbols);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym5.2.clone();
        let __nt = super::__action125::<>(text, report, __sym0, __sym1, __sym2, __sym3, __sym4, __sym5);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (6, 26)
    }
    fn __reduce68<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = MESSAGE, WORD, "->", Commas<WORD+>, Payload => ActionFn(126);
        assert!(__symbols.len() >= 5);
        let __sym4 = __pop_Variant7(__symbols);
        let __sym3 = __pop_Variant13(__symbols);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym4.2.clone();
        let __nt = super::__action126::<>(text, report, __sym0, __sym1, __sym2, __sym3, __sym4);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (5, 26)
    }
    fn __reduce69<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = MESSAGE, WORD, "->", Commas<WORD+> => ActionFn(127);
        assert!(__symbols.len() >= 4);
        let __sym3 = __pop_Variant13(__symbols);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym3.2.clone();
        let __nt = super::__action127::<>(text, report, __sym0, __sym1, __sym2, __sym3);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (4, 26)
    }
    fn __reduce70<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = REFERENCE, WORD+, "(", Parameters, "|", Parameters, ")" => ActionFn(112);
        assert!(__symbols.len() >= 7);
        let __sym6 = __pop_Variant0(__symbols);
        let __sym5 = __pop_Variant7(__symbols);
        let __sym4 = __pop_Variant0(__symbols);
        let __sym3 = __pop_Variant7(__symbols);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant5(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym6.2.clone();
        let __nt = super::__action112::<>(text, report, __sym0, __sym1, __sym2, __sym3, __sym4, __sym5, __sym6);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (7, 26)
    }
    fn __reduce71<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = REFERENCE, WORD+, "(", Parameters, ")" => ActionFn(113);
        assert!(__symbols.len() >= 5);
        let __sym4 = __pop_Variant0(__symbols);
        let __sym3 = __pop_Variant7(__symbols);
        let __sym2 = __pop_Variant0(__symbols);
        let __sym1 = __pop_Variant5(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym4.2.clone();
        let __nt = super::__action113::<>(text, report, __sym0, __sym1, __sym2, __sym3, __sym4);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (5, 26)
    }
    fn __reduce72<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = REQUIREMENT => ActionFn(114);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action114::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (1, 26)
    }
    fn __reduce73<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = REQUIREMENT, Any+ => ActionFn(115);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant5(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action115::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce74<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = COMMITMENT => ActionFn(116);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action116::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (1, 26)
    }
    fn __reduce75<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = COMMITMENT, Any+ => ActionFn(117);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant5(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action117::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce76<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = ROLES, error => ActionFn(9);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant1(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action9::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce77<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = PARAMETERS, error => ActionFn(122);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant1(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action122::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce78<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = PRIVATE, error => ActionFn(123);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant1(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action123::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce79<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = MESSAGE, WORD, error => ActionFn(11);
        assert!(__symbols.len() >= 3);
        let __sym2 = __pop_Variant1(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym2.2.clone();
        let __nt = super::__action11::<>(text, report, __sym0, __sym1, __sym2);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (3, 26)
    }
    fn __reduce80<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = MESSAGE, Fault => ActionFn(12);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant14(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action12::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce81<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Statement = REFERENCE, Fault => ActionFn(13);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant14(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action13::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant9(__nt), __end));
        (2, 26)
    }
    fn __reduce82<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Tag = WORD => ActionFn(33);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action33::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant17(__nt), __end));
        (1, 27)
    }
    fn __reduce83<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Tag = WORD, "<", Tag, ">" => ActionFn(34);
        assert!(__symbols.len() >= 4);
        let __sym3 = __pop_Variant0(__symbols);
        let __sym2 = __pop_Variant17(__symbols);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym3.2.clone();
        let __nt = super::__action34::<>(text, report, __sym0, __sym1, __sym2, __sym3);
        __symbols.push((__start, __Symbol::Variant17(__nt), __end));
        (4, 27)
    }
    fn __reduce84<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Tag+ = Tag => ActionFn(40);
        let __sym0 = __pop_Variant17(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action40::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant3(__nt), __end));
        (1, 28)
    }
    fn __reduce85<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // Tag+ = Tag+, Tag => ActionFn(41);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant17(__symbols);
        let __sym0 = __pop_Variant3(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action41::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant3(__nt), __end));
        (2, 28)
    }
    fn __reduce86<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // WORD+ = WORD => ActionFn(59);
        let __sym0 = __pop_Variant0(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action59::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (1, 29)
    }
    fn __reduce87<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // WORD+ = WORD+, WORD => ActionFn(60);
        assert!(__symbols.len() >= 2);
        let __sym1 = __pop_Variant0(__symbols);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym1.2.clone();
        let __nt = super::__action60::<>(text, report, __sym0, __sym1);
        __symbols.push((__start, __Symbol::Variant5(__nt), __end));
        (2, 29)
    }
    fn __reduce88<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // WORD+? = WORD+ => ActionFn(69);
        let __sym0 = __pop_Variant5(__symbols);
        let __start = __sym0.0.clone();
        let __end = __sym0.2.clone();
        let __nt = super::__action69::<>(text, report, __sym0);
        __symbols.push((__start, __Symbol::Variant6(__nt), __end));
        (1, 30)
    }
    fn __reduce89<
    >(
        text: &str,
        report: &mut Report,
        __lookahead_start: Option<&Span>,
        __symbols: &mut alloc::vec::Vec<(Span,__Symbol<>,Span)>,
        _: core::marker::PhantomData<()>,
    ) -> (usize, usize)
    {
        // WORD+? =  => ActionFn(70);
        let __start = __lookahead_start.cloned().or_else(|| __symbols.last().map(|s| s.2.clone())).unwrap_or_default();
        let __end = __start.clone();
        let __nt = super::__action70::<>(text, report, &__start, &__end);
        __symbols.push((__start, __Symbol::Variant6(__nt), __end));
        (0, 30)
    }
}
#[allow(unused_imports)]
pub(crate) use self::__parse__Body::BodyParser;

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action0<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, alloc::vec::Vec<Statement>, Span),
) -> alloc::vec::Vec<Statement>
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action1<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, alloc::vec::Vec<Statement>, Span),
) -> alloc::vec::Vec<Statement>
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action2<
>(
    text: &str,
    report: &mut Report,
    (_, l, _): (Span, Span, Span),
    (_, _, _): (Span, Token, Span),
    (_, _, _): (Span, Option<Token>, Span),
    (_, names, _): (Span, Vec<alloc::vec::Vec<Token>>, Span),
    (_, r, _): (Span, Span, Span),
) -> Statement
{
    Statement::Roles(List { span: l.to(r), items: phrase::roles(names, report) })
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action3<
>(
    text: &str,
    report: &mut Report,
    (_, l, _): (Span, Span, Span),
    (_, _, _): (Span, Token, Span),
    (_, _, _): (Span, Option<Token>, Span),
    (_, items, _): (Span, Vec<Parameter>, Span),
    (_, r, _): (Span, Span, Span),
) -> Statement
{
    Statement::Parameters(List { span: l.to(r), items })
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action4<
>(
    text: &str,
    report: &mut Report,
    (_, l, _): (Span, Span, Span),
    (_, _, _): (Span, Token, Span),
    (_, _, _): (Span, Option<Token>, Span),
    (_, items, _): (Span, Vec<Parameter>, Span),
    (_, r, _): (Span, Span, Span),
) -> Statement
{
    Statement::Private(List { span: l.to(r), items })
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action5<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, l, _): (Span, Span, Span),
    (_, sender, _): (Span, Token, Span),
    (_, _, _): (Span, Token, Span),
    (_, recipients, _): (Span, Vec<alloc::vec::Vec<Token>>, Span),
    (_, name, _): (Span, Option<alloc::vec::Vec<Token>>, Span),
    (_, parameters, _): (Span, Option<Vec<Parameter>>, Span),
    (_, r, _): (Span, Span, Span),
) -> Statement
{
    phrase::message(l.to(r), &sender, recipients, name, parameters, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action6<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, l, _): (Span, Span, Span),
    (_, name, _): (Span, alloc::vec::Vec<Token>, Span),
    (_, _, _): (Span, Token, Span),
    (_, first, _): (Span, Vec<Parameter>, Span),
    (_, second, _): (Span, Option<Vec<Parameter>>, Span),
    (_, _, _): (Span, Token, Span),
    (_, r, _): (Span, Span, Span),
) -> Statement
{
    phrase::reference(l.to(r), &name, first, second, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action7<
>(
    text: &str,
    report: &mut Report,
    (_, head, _): (Span, Token, Span),
    (_, tokens, _): (Span, alloc::vec::Vec<Token>, Span),
) -> Statement
{
    query::requirement(&head, &tokens, text, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action8<
>(
    text: &str,
    report: &mut Report,
    (_, head, _): (Span, Token, Span),
    (_, tokens, _): (Span, alloc::vec::Vec<Token>, Span),
) -> Statement
{
    commitment::commitment(&head, &tokens, text, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action9<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, fault, _): (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span),
) -> Statement
{
    complaint::broken_list(fault.error, complaint::ROLES_SHAPE, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action10<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, fault, _): (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span),
) -> Statement
{
    complaint::broken_list(fault.error, complaint::LIST_SHAPE, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action11<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, first, _): (Span, Token, Span),
    (_, fault, _): (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span),
) -> Statement
{
    complaint::broken_head(&first, fault.error, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action12<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
    (_, __1, _): (Span, (), Span),
) -> Statement
{
    Statement::BrokenStep
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action13<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
    (_, __1, _): (Span, (), Span),
) -> Statement
{
    Statement::BrokenStep
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action14<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action15<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action16<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action17<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action18<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action19<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action20<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action21<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action22<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action23<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action24<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action25<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action26<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action27<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Token
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action28<
>(
    text: &str,
    report: &mut Report,
    (_, fault, _): (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span),
)
{
    report.push(complaint::describe(fault.error))
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action29<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, __0, _): (Span, Vec<Parameter>, Span),
    (_, _, _): (Span, Token, Span),
) -> Vec<Parameter>
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action30<
>(
    text: &str,
    report: &mut Report,
    (_, open, _): (Span, Token, Span),
    (_, parameters, _): (Span, Vec<Parameter>, Span),
    (_, close, _): (Span, Token, Span),
) -> Vec<Parameter>
{
    {
        report.push(complaint::round_brackets(open.span.to(close.span)));
        parameters
    }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action31<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Vec<Phrase>, Span),
) -> Vec<Parameter>
{
    phrase::parameters(__0, text, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action32<
>(
    text: &str,
    report: &mut Report,
    (_, words, _): (Span, alloc::vec::Vec<Token>, Span),
    (_, tags, _): (Span, Option<alloc::vec::Vec<TagWords>>, Span),
    (_, default, _): (Span, Option<Token>, Span),
) -> Phrase
{
    Phrase { words, tags: tags.unwrap_or_default(), default }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action33<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> TagWords
{
    TagWords::from(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action34<
>(
    text: &str,
    report: &mut Report,
    (_, list, _): (Span, Token, Span),
    (_, _, _): (Span, Token, Span),
    (_, item, _): (Span, TagWords, Span),
    (_, close, _): (Span, Token, Span),
) -> TagWords
{
    item.within(list, &close, report)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action35<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Option<Token>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action36<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<Token>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action37<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, alloc::vec::Vec<TagWords>, Span),
) -> Option<alloc::vec::Vec<TagWords>>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action38<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<alloc::vec::Vec<TagWords>>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action39<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, __0, _): (Span, alloc::vec::Vec<TagWords>, Span),
) -> alloc::vec::Vec<TagWords>
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action40<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, TagWords, Span),
) -> alloc::vec::Vec<TagWords>
{
    alloc::vec![__0]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action41<
>(
    text: &str,
    report: &mut Report,
    (_, v, _): (Span, alloc::vec::Vec<TagWords>, Span),
    (_, e, _): (Span, TagWords, Span),
) -> alloc::vec::Vec<TagWords>
{
    { let mut v = v; v.push(e); v }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action42<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Vec<Phrase>
{
    Vec::new()
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action43<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Phrase, Span),
) -> Vec<Phrase>
{
    vec![__0]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action44<
>(
    text: &str,
    report: &mut Report,
    (_, mut items, _): (Span, Vec<Phrase>, Span),
    (_, _, _): (Span, Token, Span),
    (_, item, _): (Span, Option<Phrase>, Span),
) -> Vec<Phrase>
{
    {
        items.extend(item);
        items
    }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action45<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> alloc::vec::Vec<Token>
{
    alloc::vec![]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action46<
>(
    text: &str,
    report: &mut Report,
    (_, v, _): (Span, alloc::vec::Vec<Token>, Span),
) -> alloc::vec::Vec<Token>
{
    v
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action47<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Vec<Parameter>, Span),
) -> Option<Vec<Parameter>>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action48<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<Vec<Parameter>>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action49<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, __0, _): (Span, Vec<Parameter>, Span),
) -> Vec<Parameter>
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action50<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Vec<Parameter>, Span),
) -> Option<Vec<Parameter>>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action51<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<Vec<Parameter>>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action52<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, alloc::vec::Vec<Token>, Span),
) -> Option<alloc::vec::Vec<Token>>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action53<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<alloc::vec::Vec<Token>>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action54<
>(
    text: &str,
    report: &mut Report,
    (_, _, _): (Span, Token, Span),
    (_, __0, _): (Span, alloc::vec::Vec<Token>, Span),
) -> alloc::vec::Vec<Token>
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::needless_lifetimes)]
fn __action55<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Span
{
    *__lookbehind
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action56<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Vec<alloc::vec::Vec<Token>>
{
    Vec::new()
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action57<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, alloc::vec::Vec<Token>, Span),
) -> Vec<alloc::vec::Vec<Token>>
{
    vec![__0]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action58<
>(
    text: &str,
    report: &mut Report,
    (_, mut items, _): (Span, Vec<alloc::vec::Vec<Token>>, Span),
    (_, _, _): (Span, Token, Span),
    (_, item, _): (Span, Option<alloc::vec::Vec<Token>>, Span),
) -> Vec<alloc::vec::Vec<Token>>
{
    {
        items.extend(item);
        items
    }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action59<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> alloc::vec::Vec<Token>
{
    alloc::vec![__0]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action60<
>(
    text: &str,
    report: &mut Report,
    (_, v, _): (Span, alloc::vec::Vec<Token>, Span),
    (_, e, _): (Span, Token, Span),
) -> alloc::vec::Vec<Token>
{
    { let mut v = v; v.push(e); v }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action61<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> Option<Token>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action62<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<Token>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::needless_lifetimes)]
fn __action63<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Span
{
    *__lookahead
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action64<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> alloc::vec::Vec<Statement>
{
    alloc::vec![]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action65<
>(
    text: &str,
    report: &mut Report,
    (_, v, _): (Span, alloc::vec::Vec<Statement>, Span),
) -> alloc::vec::Vec<Statement>
{
    v
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action66<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Statement, Span),
    (_, _, _): (Span, Token, Span),
) -> Statement
{
    __0
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action67<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Statement, Span),
) -> alloc::vec::Vec<Statement>
{
    alloc::vec![__0]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action68<
>(
    text: &str,
    report: &mut Report,
    (_, v, _): (Span, alloc::vec::Vec<Statement>, Span),
    (_, e, _): (Span, Statement, Span),
) -> alloc::vec::Vec<Statement>
{
    { let mut v = v; v.push(e); v }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action69<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, alloc::vec::Vec<Token>, Span),
) -> Option<alloc::vec::Vec<Token>>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action70<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<alloc::vec::Vec<Token>>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action71<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Token, Span),
) -> alloc::vec::Vec<Token>
{
    alloc::vec![__0]
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action72<
>(
    text: &str,
    report: &mut Report,
    (_, v, _): (Span, alloc::vec::Vec<Token>, Span),
    (_, e, _): (Span, Token, Span),
) -> alloc::vec::Vec<Token>
{
    { let mut v = v; v.push(e); v }
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action73<
>(
    text: &str,
    report: &mut Report,
    (_, __0, _): (Span, Phrase, Span),
) -> Option<Phrase>
{
    Some(__0)
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes, clippy::just_underscores_and_digits, clippy::extra_unused_type_parameters)]
fn __action74<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> Option<Phrase>
{
    None
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action75<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Span, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Span, Span),
) -> Statement
{
    let __start0 = __2.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action61(
        text,
        report,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action2(
        text,
        report,
        __0,
        __1,
        __temp0,
        __3,
        __4,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action76<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Span, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __3: (Span, Span, Span),
) -> Statement
{
    let __start0 = __1.2.clone();
    let __end0 = __2.0.clone();
    let __temp0 = __action62(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action2(
        text,
        report,
        __0,
        __1,
        __temp0,
        __2,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action77<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Span, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<Parameter>, Span),
    __4: (Span, Span, Span),
) -> Statement
{
    let __start0 = __2.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action61(
        text,
        report,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action3(
        text,
        report,
        __0,
        __1,
        __temp0,
        __3,
        __4,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action78<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Span, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<Parameter>, Span),
    __3: (Span, Span, Span),
) -> Statement
{
    let __start0 = __1.2.clone();
    let __end0 = __2.0.clone();
    let __temp0 = __action62(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action3(
        text,
        report,
        __0,
        __1,
        __temp0,
        __2,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action79<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Span, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<Parameter>, Span),
    __4: (Span, Span, Span),
) -> Statement
{
    let __start0 = __2.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action61(
        text,
        report,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action4(
        text,
        report,
        __0,
        __1,
        __temp0,
        __3,
        __4,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action80<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Span, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<Parameter>, Span),
    __3: (Span, Span, Span),
) -> Statement
{
    let __start0 = __1.2.clone();
    let __end0 = __2.0.clone();
    let __temp0 = __action62(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action4(
        text,
        report,
        __0,
        __1,
        __temp0,
        __2,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action81<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<TagWords>, Span),
) -> Option<alloc::vec::Vec<TagWords>>
{
    let __start0 = __0.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action39(
        text,
        report,
        __0,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action37(
        text,
        report,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action82<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Token>, Span),
    __1: (Span, Token, Span),
    __2: (Span, alloc::vec::Vec<TagWords>, Span),
    __3: (Span, Option<Token>, Span),
) -> Phrase
{
    let __start0 = __1.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action81(
        text,
        report,
        __1,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action32(
        text,
        report,
        __0,
        __temp0,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action83<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Token>, Span),
    __1: (Span, Option<Token>, Span),
) -> Phrase
{
    let __start0 = __0.2.clone();
    let __end0 = __1.0.clone();
    let __temp0 = __action38(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action32(
        text,
        report,
        __0,
        __temp0,
        __1,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action84<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
) -> Option<alloc::vec::Vec<Token>>
{
    let __start0 = __0.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action54(
        text,
        report,
        __0,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action52(
        text,
        report,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action85<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Span, Span),
    __2: (Span, Token, Span),
    __3: (Span, Token, Span),
    __4: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __5: (Span, Token, Span),
    __6: (Span, alloc::vec::Vec<Token>, Span),
    __7: (Span, Option<Vec<Parameter>>, Span),
    __8: (Span, Span, Span),
) -> Statement
{
    let __start0 = __5.0.clone();
    let __end0 = __6.2.clone();
    let __temp0 = __action84(
        text,
        report,
        __5,
        __6,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action5(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __temp0,
        __7,
        __8,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action86<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Span, Span),
    __2: (Span, Token, Span),
    __3: (Span, Token, Span),
    __4: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __5: (Span, Option<Vec<Parameter>>, Span),
    __6: (Span, Span, Span),
) -> Statement
{
    let __start0 = __4.2.clone();
    let __end0 = __5.0.clone();
    let __temp0 = __action53(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action5(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __temp0,
        __5,
        __6,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action87<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<Parameter>, Span),
) -> Option<Vec<Parameter>>
{
    let __start0 = __0.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action49(
        text,
        report,
        __0,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action47(
        text,
        report,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action88<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Span, Span),
    __2: (Span, alloc::vec::Vec<Token>, Span),
    __3: (Span, Token, Span),
    __4: (Span, Vec<Parameter>, Span),
    __5: (Span, Token, Span),
    __6: (Span, Vec<Parameter>, Span),
    __7: (Span, Token, Span),
    __8: (Span, Span, Span),
) -> Statement
{
    let __start0 = __5.0.clone();
    let __end0 = __6.2.clone();
    let __temp0 = __action87(
        text,
        report,
        __5,
        __6,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action6(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __temp0,
        __7,
        __8,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action89<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Span, Span),
    __2: (Span, alloc::vec::Vec<Token>, Span),
    __3: (Span, Token, Span),
    __4: (Span, Vec<Parameter>, Span),
    __5: (Span, Token, Span),
    __6: (Span, Span, Span),
) -> Statement
{
    let __start0 = __4.2.clone();
    let __end0 = __5.0.clone();
    let __temp0 = __action48(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action6(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __temp0,
        __5,
        __6,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action90<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Statement, Span),
    __1: (Span, Token, Span),
) -> alloc::vec::Vec<Statement>
{
    let __start0 = __0.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action66(
        text,
        report,
        __0,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action67(
        text,
        report,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action91<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Statement>, Span),
    __1: (Span, Statement, Span),
    __2: (Span, Token, Span),
) -> alloc::vec::Vec<Statement>
{
    let __start0 = __1.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action66(
        text,
        report,
        __1,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action68(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action92<
>(
    text: &str,
    report: &mut Report,
    __lookbehind: &Span,
    __lookahead: &Span,
) -> alloc::vec::Vec<Statement>
{
    let __start0 = __lookbehind.clone();
    let __end0 = __lookahead.clone();
    let __temp0 = __action64(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action1(
        text,
        report,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action93<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Statement>, Span),
) -> alloc::vec::Vec<Statement>
{
    let __start0 = __0.0.clone();
    let __end0 = __0.2.clone();
    let __temp0 = __action65(
        text,
        report,
        __0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action1(
        text,
        report,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action94<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __3: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action75(
        text,
        report,
        __temp0,
        __0,
        __1,
        __2,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action95<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __2: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action76(
        text,
        report,
        __temp0,
        __0,
        __1,
        __2,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action96<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<Parameter>, Span),
    __3: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action77(
        text,
        report,
        __temp0,
        __0,
        __1,
        __2,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action97<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<Parameter>, Span),
    __2: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action78(
        text,
        report,
        __temp0,
        __0,
        __1,
        __2,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action98<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<Parameter>, Span),
    __3: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action79(
        text,
        report,
        __temp0,
        __0,
        __1,
        __2,
        __3,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action99<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<Parameter>, Span),
    __2: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action80(
        text,
        report,
        __temp0,
        __0,
        __1,
        __2,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action100<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Token, Span),
    __5: (Span, alloc::vec::Vec<Token>, Span),
    __6: (Span, Option<Vec<Parameter>>, Span),
    __7: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.2.clone();
    let __end0 = __1.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action85(
        text,
        report,
        __0,
        __temp0,
        __1,
        __2,
        __3,
        __4,
        __5,
        __6,
        __7,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action101<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Option<Vec<Parameter>>, Span),
    __5: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.2.clone();
    let __end0 = __1.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action86(
        text,
        report,
        __0,
        __temp0,
        __1,
        __2,
        __3,
        __4,
        __5,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action102<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<Parameter>, Span),
    __4: (Span, Token, Span),
    __5: (Span, Vec<Parameter>, Span),
    __6: (Span, Token, Span),
    __7: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.2.clone();
    let __end0 = __1.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action88(
        text,
        report,
        __0,
        __temp0,
        __1,
        __2,
        __3,
        __4,
        __5,
        __6,
        __7,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action103<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<Parameter>, Span),
    __4: (Span, Token, Span),
    __5: (Span, Span, Span),
) -> Statement
{
    let __start0 = __0.2.clone();
    let __end0 = __1.0.clone();
    let __temp0 = __action63(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action89(
        text,
        report,
        __0,
        __temp0,
        __1,
        __2,
        __3,
        __4,
        __5,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action104<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<alloc::vec::Vec<Token>>, Span),
) -> Statement
{
    let __start0 = __2.2.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action94(
        text,
        report,
        __0,
        __1,
        __2,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action105<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<alloc::vec::Vec<Token>>, Span),
) -> Statement
{
    let __start0 = __1.2.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action95(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action106<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<Parameter>, Span),
) -> Statement
{
    let __start0 = __2.2.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action96(
        text,
        report,
        __0,
        __1,
        __2,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action107<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<Parameter>, Span),
) -> Statement
{
    let __start0 = __1.2.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action97(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action108<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Vec<Parameter>, Span),
) -> Statement
{
    let __start0 = __2.2.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action98(
        text,
        report,
        __0,
        __1,
        __2,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action109<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Vec<Parameter>, Span),
) -> Statement
{
    let __start0 = __1.2.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action99(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action110<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Token, Span),
    __5: (Span, alloc::vec::Vec<Token>, Span),
    __6: (Span, Option<Vec<Parameter>>, Span),
) -> Statement
{
    let __start0 = __6.2.clone();
    let __end0 = __6.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action100(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __5,
        __6,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action111<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Option<Vec<Parameter>>, Span),
) -> Statement
{
    let __start0 = __4.2.clone();
    let __end0 = __4.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action101(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action112<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<Parameter>, Span),
    __4: (Span, Token, Span),
    __5: (Span, Vec<Parameter>, Span),
    __6: (Span, Token, Span),
) -> Statement
{
    let __start0 = __6.2.clone();
    let __end0 = __6.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action102(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __5,
        __6,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action113<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<Parameter>, Span),
    __4: (Span, Token, Span),
) -> Statement
{
    let __start0 = __4.2.clone();
    let __end0 = __4.2.clone();
    let __temp0 = __action55(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action103(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action114<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
) -> Statement
{
    let __start0 = __0.2.clone();
    let __end0 = __0.2.clone();
    let __temp0 = __action45(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action7(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action115<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
) -> Statement
{
    let __start0 = __1.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action46(
        text,
        report,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action7(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action116<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
) -> Statement
{
    let __start0 = __0.2.clone();
    let __end0 = __0.2.clone();
    let __temp0 = __action45(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action8(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action117<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, alloc::vec::Vec<Token>, Span),
) -> Statement
{
    let __start0 = __1.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action46(
        text,
        report,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action8(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action118<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Token>, Span),
    __1: (Span, Token, Span),
    __2: (Span, alloc::vec::Vec<TagWords>, Span),
    __3: (Span, Token, Span),
) -> Phrase
{
    let __start0 = __3.0.clone();
    let __end0 = __3.2.clone();
    let __temp0 = __action35(
        text,
        report,
        __3,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action82(
        text,
        report,
        __0,
        __1,
        __2,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action119<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Token>, Span),
    __1: (Span, Token, Span),
    __2: (Span, alloc::vec::Vec<TagWords>, Span),
) -> Phrase
{
    let __start0 = __2.2.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action36(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action82(
        text,
        report,
        __0,
        __1,
        __2,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action120<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Token>, Span),
    __1: (Span, Token, Span),
) -> Phrase
{
    let __start0 = __1.0.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action35(
        text,
        report,
        __1,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action83(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action121<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, alloc::vec::Vec<Token>, Span),
) -> Phrase
{
    let __start0 = __0.2.clone();
    let __end0 = __0.2.clone();
    let __temp0 = __action36(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action83(
        text,
        report,
        __0,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action122<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.2.clone();
    let __temp0 = __action14(
        text,
        report,
        __0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action10(
        text,
        report,
        __temp0,
        __1,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action123<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, __lalrpop_util::ErrorRecovery<Span, Token, std::convert::Infallible>, Span),
) -> Statement
{
    let __start0 = __0.0.clone();
    let __end0 = __0.2.clone();
    let __temp0 = __action15(
        text,
        report,
        __0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action10(
        text,
        report,
        __temp0,
        __1,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action124<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Token, Span),
    __5: (Span, alloc::vec::Vec<Token>, Span),
    __6: (Span, Vec<Parameter>, Span),
) -> Statement
{
    let __start0 = __6.0.clone();
    let __end0 = __6.2.clone();
    let __temp0 = __action50(
        text,
        report,
        __6,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action110(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __5,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action125<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Token, Span),
    __5: (Span, alloc::vec::Vec<Token>, Span),
) -> Statement
{
    let __start0 = __5.2.clone();
    let __end0 = __5.2.clone();
    let __temp0 = __action51(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action110(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __4,
        __5,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action126<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __4: (Span, Vec<Parameter>, Span),
) -> Statement
{
    let __start0 = __4.0.clone();
    let __end0 = __4.2.clone();
    let __temp0 = __action50(
        text,
        report,
        __4,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action111(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action127<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Token, Span),
    __1: (Span, Token, Span),
    __2: (Span, Token, Span),
    __3: (Span, Vec<alloc::vec::Vec<Token>>, Span),
) -> Statement
{
    let __start0 = __3.2.clone();
    let __end0 = __3.2.clone();
    let __temp0 = __action51(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action111(
        text,
        report,
        __0,
        __1,
        __2,
        __3,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action128<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Vec<Phrase>, Span),
    __1: (Span, Token, Span),
    __2: (Span, Phrase, Span),
) -> Vec<Phrase>
{
    let __start0 = __2.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action73(
        text,
        report,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action44(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action129<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Vec<Phrase>, Span),
    __1: (Span, Token, Span),
) -> Vec<Phrase>
{
    let __start0 = __1.2.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action74(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action44(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action130<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __1: (Span, Token, Span),
    __2: (Span, alloc::vec::Vec<Token>, Span),
) -> Vec<alloc::vec::Vec<Token>>
{
    let __start0 = __2.0.clone();
    let __end0 = __2.2.clone();
    let __temp0 = __action69(
        text,
        report,
        __2,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action58(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(unused_variables)]
#[allow(clippy::too_many_arguments, clippy::needless_lifetimes,
    clippy::just_underscores_and_digits, clippy::clone_on_copy, clippy::unit_arg)]
fn __action131<
>(
    text: &str,
    report: &mut Report,
    __0: (Span, Vec<alloc::vec::Vec<Token>>, Span),
    __1: (Span, Token, Span),
) -> Vec<alloc::vec::Vec<Token>>
{
    let __start0 = __1.2.clone();
    let __end0 = __1.2.clone();
    let __temp0 = __action70(
        text,
        report,
        &__start0,
        &__end0,
    );
    let __temp0 = (__start0, __temp0, __end0);
    __action58(
        text,
        report,
        __0,
        __1,
        __temp0,
    )
}

#[allow(clippy::type_complexity, dead_code)]
pub(crate) trait __ToTriple<>
{
    fn to_triple(self) -> Result<(Span,Token,Span), __lalrpop_util::ParseError<Span, Token, std::convert::Infallible>>;
}

impl<> __ToTriple<> for (Span, Token, Span)
{
    fn to_triple(self) -> Result<(Span,Token,Span), __lalrpop_util::ParseError<Span, Token, std::convert::Infallible>> {
        Ok(self)
    }
}
impl<> __ToTriple<> for Result<(Span, Token, Span), std::convert::Infallible>
{
    fn to_triple(self) -> Result<(Span,Token,Span), __lalrpop_util::ParseError<Span, Token, std::convert::Infallible>> {
        self.map_err(|error| __lalrpop_util::ParseError::User { error })
    }
}
