//! Prints TypeScript, for the library in `clients/typescript`.

mod module;
mod skeleton;

pub(super) use self::module::module;
pub(super) use self::skeleton::skeleton;
use super::model::{Handler, Interface};
use super::text::{Lines, bracketed};
use crate::generate::docs::as_text;

const INDENT: &str = "  ";

/// A comment for editors to show. Nothing in it becomes a tag, markup, or an order to a checker.
fn doc_comment(lines: &[String]) -> Lines {
    let text = |line: &String| {
        let line = as_text(line).replace("*/", "*\\/").replace('@', "\\@");
        line.replace("biome-ignore", "biome\\-ignore")
    };
    match lines {
        [] => Lines::new(),
        [only] => vec![format!("/** {} */", text(only))],
        _ => {
            let lines = lines
                .iter()
                .map(|line| format!("* {}", text(line)).trim_end().to_owned());
            bracketed("/**".to_owned(), " ", lines.collect(), " */")
        }
    }
}

/// `head`, and then `inner` between braces.
fn block(head: &str, inner: Lines) -> Lines {
    bracketed(format!("{head} {{"), INDENT, inner, "}")
}

/// The parameters of a handler, with these names.
fn signature(
    interface: &Interface<'_>,
    role: &str,
    handler: Handler<'_>,
    [first, second]: [&str; 2],
) -> String {
    let ty = interface.path(handler.takes, handler.message);
    format!("{first}: {ty}, {second}: enact.Enactment<{role}>")
}

#[cfg(test)]
mod tests {
    use super::doc_comment;

    #[test]
    fn a_comment_cannot_end_itself_or_silence_the_compiler() {
        assert_eq!(
            doc_comment(&["@ts-ignore */ `*/`".to_owned()]),
            [r"/** \@ts-ignore *\/ `*\/` */"]
        );
    }
}
