//! `enact skeleton`: an implementation of one role.

use std::path::PathBuf;
use std::process::ExitCode;

use enact_compiler::internal::{Analysis, Language, Launch, resolve, skeletons};

use crate::generate::{self, Lang, shell_word};
use crate::output;
use crate::protocols::{self, Imports, RoleChoice};

/// Print an implementation of one role, ready to fill in
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  enact skeleton purchase.bspl --role Buyer >> src/main.rs\n  enact skeleton purchase.bspl --role Seller --lang python > seller.py"
)]
pub(crate) struct Args {
    /// The .bspl file
    #[arg(value_parser = crate::files::not_stdin())]
    file: PathBuf,
    #[command(flatten)]
    choice: RoleChoice,
    /// The language of the code. In Python and TypeScript it is a whole program
    #[arg(long, value_enum, default_value_t)]
    lang: Lang,
    #[command(flatten)]
    imports: Imports,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let analysis = protocols::read(&args.file, &args.imports, resolve)?;
    let (protocol, role) = args.choice.find(&analysis.protocols)?;
    if let Some(language) = args.lang.client() {
        output::to_stdout(&program(&analysis, protocol, role, language)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let member = |role: usize| format!("some {}", analysis.protocols[protocol].roles[role].name);
    let skeleton = skeletons(&analysis.protocols, protocol, &member).swap_remove(role);
    let (module, file) = (&skeleton.module, &analysis.sources[0].name);
    let heading = format!(
        "// This needs the module `{module}` in scope, from enact::include_protocol!({file:?})."
    );
    output::to_stdout(&format!("{heading}\n\n{}", skeleton.code))?;
    Ok(ExitCode::SUCCESS)
}

/// A program that plays the role. It fits what a plain `enact gen` prints, if that has its protocol.
fn program(
    analysis: &Analysis,
    protocol: usize,
    role: usize,
    language: Language,
) -> miette::Result<String> {
    let files: Vec<&str> = analysis.sources.iter().map(|it| it.name.as_str()).collect();
    let (file, imports) = (files[0], &files[1..]);
    let mut words = vec!["enact gen".to_owned(), shell_word(file)];
    words.extend(
        imports
            .iter()
            .map(|it| format!("--import {}", shell_word(it))),
    );

    let mut chosen = generate::chosen(&analysis.protocols, None)?;
    let position = chosen
        .iter()
        .position(|&it| it == protocol)
        .unwrap_or_else(|| {
            words.push(format!(
                "--protocol {}",
                shell_word(&analysis.protocols[protocol].name)
            ));
            chosen = vec![protocol];
            0
        });
    let name = crate::new::module_name(analysis, language);
    words.push(match language {
        Language::Python => format!("--lang python > {name}.py"),
        Language::TypeScript => format!("--lang typescript > {name}.ts"),
    });
    let heading = &[
        "Run this with the path of an agent's configuration. It needs the protocol's types beside it:".to_owned(),
        String::new(),
        words.join(" "),
    ];
    let module = generate::client_module(&analysis.protocols, &chosen, language)?;
    Ok(module.skeleton(
        &name,
        position,
        role,
        Some(&Launch {
            file,
            imports,
            heading,
        }),
    ))
}
