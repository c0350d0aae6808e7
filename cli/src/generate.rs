//! `enact gen`: the module that the macro would expand to, or one for Python or TypeScript.

use std::path::PathBuf;
use std::process::ExitCode;

use enact_compiler::internal::{
    Allow, ClientModule, Language, Options, Protocol, analyse, format, generate,
};
use miette::{IntoDiagnostic, bail};

use crate::output;
use crate::protocols::{self, Imports};

/// Print the typed messages and roles of each protocol, in Rust, Python or TypeScript
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  enact gen purchase.bspl > src/protocol.rs\n  enact gen purchase.bspl --lang python > purchase.py"
)]
pub(crate) struct Args {
    /// The .bspl file, or - for standard input. A failure of verification is a warning here
    file: PathBuf,
    /// The language of the code
    #[arg(long, value_enum, default_value_t)]
    lang: Lang,
    /// For Python or TypeScript, only this protocol, instead of each that no other references
    #[arg(long, value_name = "P")]
    protocol: Option<String>,
    #[command(flatten)]
    imports: Imports,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Lang {
    #[default]
    Rust,
    Python,
    Typescript,
}

impl Lang {
    /// The language, if its programs are clients of the gateway.
    pub(crate) fn client(self) -> Option<Language> {
        match self {
            Self::Rust => None,
            Self::Python => Some(Language::Python),
            Self::Typescript => Some(Language::TypeScript),
        }
    }
}

/// The positions of the protocols that a client's module, or a new program, is for.
pub(crate) fn chosen(protocols: &[Protocol], only: Option<&str>) -> miette::Result<Vec<usize>> {
    let mut chosen = match only {
        Some(name) => vec![protocols::named(protocols, name)?],
        None => protocols::outermost(protocols, |_| true),
    };
    if chosen.is_empty() {
        chosen.extend(0..protocols.len());
    }
    Ok(chosen)
}

pub(crate) fn client_module<'a>(
    protocols: &'a [Protocol],
    chosen: &[usize],
    language: Language,
) -> miette::Result<ClientModule<'a>> {
    let chosen: Vec<_> = chosen.iter().map(|&it| &protocols[it]).collect();
    ClientModule::new(&chosen, language).into_diagnostic()
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let analysis = protocols::read(&args.file, &args.imports, |sources| {
        analyse(sources, Allow::FAILURES)
    })?;
    output::diagnostics(&analysis);
    if let Some(language) = args.lang.client() {
        let chosen = chosen(&analysis.protocols, args.protocol.as_deref())?;
        let module = client_module(&analysis.protocols, &chosen, language)?;
        output::to_stdout(&module.code(&analysis.sources[0].name))?;
        return Ok(ExitCode::SUCCESS);
    }
    if args.protocol.is_some() {
        bail!(
            "--protocol is for Python and TypeScript; in Rust, each protocol has a module of its own"
        );
    }
    let options = Options::default();
    let modules = generate(&analysis.protocols, &options).into_diagnostic()?;
    for piece in format(modules, &analysis.sources[0].name).take_while(|_| !output::is_closed()) {
        output::to_stdout(&piece.into_diagnostic()?)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Text as one argument of a command that is shown to the user.
pub(crate) fn shell_word(text: &str) -> String {
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./".contains(c))
    {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
