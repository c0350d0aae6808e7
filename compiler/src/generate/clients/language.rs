//! How each language spells identifiers, and which it keeps for itself.

use unicode_normalization::UnicodeNormalization;

use crate::generate::names::{Case, distinct_when};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    TypeScript,
}

/// What an identifier stands for.
#[derive(Clone, Copy)]
pub(super) enum Sort {
    /// A role, a message, a record or an enum.
    Class,
    /// A field, a method, or a group of classes.
    Member,
    Variant,
}

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else \
    except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
/// What annotations and decorators name, which a field or a class would hide. Then the names that
/// `Enum` has, and those that linters take for digits.
const PYTHON_USED: &str =
    "Decimal UTC UUID bool bytes dataclass datetime enact enum float int list str types mro l I O";
/// Every object has these, so a field that is left out would not be missing. `then` makes a promise.
const OBJECT_MEMBERS: &str = "constructor hasOwnProperty isPrototypeOf propertyIsEnumerable then toLocaleString toString valueOf";
/// Only names that merge can keep a spelling that begins in lower case, such as these.
const TYPESCRIPT_KEYWORDS: &str = "abstract any arguments as asserts await bigint boolean break case catch class const \
    continue debugger default delete do else enact enum eval export extends false finally for function if implements \
    import in infer instanceof interface keyof let never new null number object package private protected public \
    readonly return rt static string super switch symbol this throw true try type typeof types undefined unique unknown \
    var void while with yield";
/// The standard classes, which linters do not let a declaration hide.
const TYPESCRIPT_GLOBALS: &str = "AggregateError Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean \
    DataView Date Error EvalError FinalizationRegistry Float16Array Float32Array Float64Array Function Infinity \
    Int16Array Int32Array Int8Array Intl Iterator JSON Map Math NaN Number Object Promise Proxy RangeError \
    ReferenceError Reflect RegExp Set SharedArrayBuffer String Symbol SyntaxError TypeError URIError Uint16Array \
    Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet";

impl Language {
    /// Whether a word cannot be the name of a module.
    #[must_use]
    pub fn is_keyword(self, word: &str) -> bool {
        self == Self::Python && PYTHON_KEYWORDS.split(' ').any(|it| it == word)
    }

    /// A distinct identifier for each name, and none of `taken`.
    pub(super) fn identifiers(
        self,
        sort: Sort,
        names: impl Iterator<Item = impl AsRef<str>>,
        taken: &[&str],
    ) -> Vec<String> {
        let (case, reserved): (_, &[_]) = match (self, sort) {
            (Self::Python, Sort::Class) => (Case::Camel, &[PYTHON_KEYWORDS, PYTHON_USED]),
            (Self::Python, Sort::Member) => (Case::Snake, &[PYTHON_KEYWORDS, PYTHON_USED]),
            (Self::Python, Sort::Variant) => {
                (Case::Shouty, &[PYTHON_KEYWORDS, PYTHON_USED, "name value"])
            }
            (Self::TypeScript, Sort::Class) => {
                (Case::Camel, &[TYPESCRIPT_KEYWORDS, TYPESCRIPT_GLOBALS])
            }
            (Self::TypeScript, _) => (Case::LowerCamel, &[OBJECT_MEMBERS]),
        };
        let reserved = reserved.iter().flat_map(|words| words.split(' '));
        let reserved: Vec<&str> = reserved.chain(taken.iter().copied()).collect();
        let names: Vec<_> = names.collect();
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        distinct_when(&names, case, &reserved, |identifier| {
            // Python takes `ａ` for `a`. Both languages give a meaning to some names that begin with `_`.
            let identifier: String = identifier.nfkc().collect();
            match sort {
                _ if !identifier.starts_with('_') => identifier,
                Sort::Member => format!("n{identifier}"),
                Sort::Class | Sort::Variant => format!("N{identifier}"),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(language: Language, sort: Sort, names: &str) -> String {
        language.identifiers(sort, names.split(' '), &[]).join(" ")
    }

    #[test]
    fn names_take_the_casing_of_the_language_and_keep_off_its_words() {
        let fields = "orderID in-stock Pay/fee 3d from int größe constructor";
        assert_eq!(
            spelled(Language::Python, Sort::Member, fields),
            "order_id in_stock pay_fee n3d from_ int_ größe constructor"
        );
        assert_eq!(
            spelled(Language::TypeScript, Sort::Member, fields),
            "orderId inStock payFee n3d from int größe constructor_"
        );
        let classes = "RFQ offer.2 Pay/Transfer None Error";
        assert_eq!(
            spelled(Language::Python, Sort::Class, classes),
            "Rfq Offer2 PayTransfer None_ Error"
        );
        assert_eq!(
            spelled(Language::TypeScript, Sort::Class, classes),
            "Rfq Offer2 PayTransfer None Error_"
        );
    }

    #[test]
    fn names_that_the_language_would_merge_or_hide_stay_apart() {
        assert_eq!(
            spelled(Language::Python, Sort::Member, "ａb ab __x__ x"),
            "ab_ ab n__x__ x"
        );
        assert_eq!(
            spelled(Language::TypeScript, Sort::Member, "__proto__ proto"),
            "n__proto__ proto"
        );
    }
}
