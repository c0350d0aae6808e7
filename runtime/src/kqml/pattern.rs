//! Matches expressions against patterns.

use foldhash::HashMap;

use super::Expr;

/// What a pattern may use besides `?variables`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "facilitator"), allow(dead_code))]
pub(super) enum Dialect {
    /// A list that ends in `:name value` pairs needs those pairs, in any order, among any others.
    Facts,
    /// `*` is any element, `. *` any remainder, and only `&key` starts such pairs.
    Trips,
    /// Both of those. The subject may be a query too, whose variables match anything.
    Template,
}

/// What a list pattern wants after the items that it matches by position.
pub(super) enum Rest<'a> {
    Nothing,
    Anything,
    Pairs(&'a [Expr]),
}

impl Dialect {
    /// Whether a term of the subject matches any pattern.
    pub(super) fn is_open(self, subject: &Expr) -> bool {
        self == Self::Template && is_variable(subject)
    }

    pub(super) fn is_star(self, pattern: &Expr) -> bool {
        self != Self::Facts && pattern.is("*")
    }

    /// The items of a list pattern that match by position, and what follows them.
    pub(super) fn split(self, patterns: &[Expr]) -> (&[Expr], Rest<'_>) {
        let has_marks = self != Self::Facts;
        let pairs = patterns.rchunks_exact(2);
        let final_pairs = match self {
            Self::Trips => 0,
            _ => pairs.take_while(|pair| is_keyword(&pair[0])).count(),
        };
        for position in 0..patterns.len() {
            let (firsts, later) = patterns.split_at(position);
            let rest = match later {
                [dot, rest] if has_marks && dot.is(".") && (rest.is("*") || is_variable(rest)) => {
                    Rest::Anything
                }
                [key, pairs @ ..] if has_marks && key.is("&key") => Rest::Pairs(pairs),
                _ if later.len() == 2 * final_pairs => Rest::Pairs(later),
                _ => continue,
            };
            return (firsts, rest);
        }
        (patterns, Rest::Nothing)
    }
}

/// A match in progress, or the variables of one that succeeded.
pub(super) struct Match<'a> {
    dialect: Dialect,
    bound: HashMap<String, &'a Expr>,
}

impl<'a> Match<'a> {
    pub(super) fn new(dialect: Dialect) -> Self {
        let bound = HashMap::default();
        Self { dialect, bound }
    }

    pub(super) fn of(pattern: &Expr, fact: &'a Expr) -> Option<Self> {
        let mut found = Self::new(Dialect::Facts);
        found.extend(pattern, fact).then_some(found)
    }

    /// The first match with the fact or with any term in it.
    pub(super) fn within(pattern: &Expr, fact: &'a Expr) -> Option<Self> {
        Self::of(pattern, fact).or_else(|| {
            let mut terms = fact.as_list()?.iter();
            terms.find_map(|term| Self::within(pattern, term))
        })
    }

    /// Whether the subject matches, given the variables that are bound already.
    pub(super) fn extend(&mut self, pattern: &Expr, subject: &'a Expr) -> bool {
        if self.dialect.is_open(subject) || self.dialect.is_star(pattern) {
            return true;
        }
        match (pattern, subject) {
            _ if is_variable(pattern) => {
                let earlier = *self.bound.entry(pattern.key()).or_insert(subject);
                std::ptr::eq(earlier, subject) || is_same(earlier, subject)
            }
            (Expr::List(patterns), Expr::List(subjects)) => self.extend_list(patterns, subjects),
            _ => is_same(pattern, subject),
        }
    }

    fn extend_list(&mut self, patterns: &[Expr], subjects: &'a [Expr]) -> bool {
        let (firsts, rest) = self.dialect.split(patterns);
        let Some((subjects, others)) = subjects.split_at_checked(firsts.len()) else {
            return false;
        };
        (firsts.iter().zip(subjects)).all(|(pattern, subject)| self.extend(pattern, subject))
            && match rest {
                Rest::Nothing => others.is_empty(),
                Rest::Anything => true,
                Rest::Pairs(pairs) => self.extend_pairs(pairs, others),
            }
    }

    fn extend_pairs(&mut self, patterns: &[Expr], subjects: &'a [Expr]) -> bool {
        patterns.chunks(2).all(|wanted| match wanted {
            [name, pattern] => value_in(subjects, name).is_some_and(|it| self.extend(pattern, it)),
            _ => false,
        })
    }

    /// The template with the values of its variables.
    pub(super) fn fill(&self, template: &Expr) -> Expr {
        match template {
            Expr::List(items) => Expr::list(items.iter().map(|item| self.fill(item))),
            _ if is_variable(template) => {
                let value = self.bound.get(&template.key());
                value.copied().unwrap_or(template).clone()
            }
            _ => template.clone(),
        }
    }
}

/// The value of the first pair with this name.
pub(super) fn value_in<'a>(pairs: &'a [Expr], name: &Expr) -> Option<&'a Expr> {
    let mut pairs = pairs.chunks_exact(2);
    Some(&pairs.find(|pair| is_same(&pair[0], name))?[1])
}

pub(super) fn is_variable(expr: &Expr) -> bool {
    expr.as_word()
        .is_some_and(|word| word.len() > 1 && word.starts_with('?'))
}

fn is_keyword(expr: &Expr) -> bool {
    expr.as_word().is_some_and(|word| word.starts_with(':'))
}

/// Equality that ignores the case of words, except between bars.
fn is_same(one: &Expr, other: &Expr) -> bool {
    match (one, other) {
        (Expr::Word(one), Expr::Word(other)) => one.folded().eq(other.folded()),
        (Expr::List(one), Expr::List(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_same(a, b))
        }
        (Expr::Quoted(mark, one), Expr::Quoted(its_mark, other)) => {
            mark == its_mark && is_same(one, other)
        }
        _ => one == other,
    }
}

/// One spelling for all the expressions that are the same.
pub(super) fn fold(expr: &Expr) -> Expr {
    match expr {
        Expr::Word(word) => Expr::word(&word.folded().collect::<String>()),
        Expr::List(items) => Expr::list(items.iter().map(fold)),
        Expr::Quoted(mark, quoted) => Expr::Quoted(*mark, Box::new(fold(quoted))),
        Expr::String(_) => expr.clone(),
    }
}

/// Whether they differ only in case, the order of pairs and the names of variables.
pub(super) fn is_variant(one: &Expr, other: &Expr) -> bool {
    Match::of(one, other).is_some() && Match::of(other, one).is_some()
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Facts, Template, Trips};
    use super::*;

    #[test]
    fn each_dialect_matches_what_it_should() {
        for (dialect, pattern, subject, expected) in [
            (Facts, "(price IBM ?p)", "(PRICE ibm (14 usd))", true),
            (Facts, "(price ibm ?p)", "(price ibm 14 usd)", false),
            (Facts, "(same ?x ?X)", "(same a A)", true),
            (Facts, "(same ?x ?x)", "(same a b)", false),
            (Facts, "(name \"Bo\")", "(name \"bo\")", false),
            (Facts, "(name \"?x\")", "(name \"bo\")", false),
            (Facts, "(name |?x|)", "(name bo)", false),
            (Facts, "(name |a b|)", "(name |A B|)", false),
            (Facts, "(name '?x)", "(name 'a)", false),
            (Facts, "(* 2 ?x)", "(+ 2 3)", false),
            (Facts, "(price ibm 14)", "(price ibm ?p)", false),
            (Facts, "(Quote :b ?b :a 1)", "(Quote :a 1 :c 3 :b 2)", true),
            (Facts, "(Quote :b ?b)", "(Quote :a :b :c 3)", false),
            (
                Trips,
                "(ask &key :c (add . *))",
                "(ASK :s a :c (add))",
                true,
            ),
            (Trips, "(ask &key :c (add . *))", "(ask :c (sub 1))", false),
            (Trips, "(ask &key :c (add . *))", "(ask :c add)", false),
            (Trips, "(* &key :c (a * c))", "(ask :c (a (b) c))", true),
            (
                Trips,
                "(ask &key :c (a :b 1))",
                "(ask :c (a :b 1 :d 2))",
                false,
            ),
            (Trips, "(ask &key :c)", "(ask :c 1)", false),
            (Template, "(price ibm ?p)", "(price ?who 14)", true),
            (Template, "(price ibm . *)", "(price dec ?p)", false),
        ] {
            let parsed = subject.parse().unwrap();
            let found = Match::new(dialect).extend(&pattern.parse().unwrap(), &parsed);
            assert_eq!(found, expected, "{pattern} against {subject}");
        }
    }
}
