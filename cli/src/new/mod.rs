//! `enact new`: a program with every role of a protocol.

mod cast;
mod client;
mod dependency;
mod module;
mod rust;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use enact_compiler::internal::{Allow, Policy, analyse};
use miette::{IntoDiagnostic, WrapErr, bail};

use self::dependency::Dependency;
pub(crate) use self::module::module_name;
use crate::generate::{self, Lang};
use crate::output;
use crate::protocols::{self, Imports};

/// Create a program that implements every role of a protocol, and enacts it once
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  enact new shop --protocol purchase.bspl && cd shop && cargo run\n  enact new shop --protocol purchase.bspl --lang python"
)]
pub(crate) struct Args {
    /// The folder to create; it may exist if it is empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The .bspl file
    #[arg(long, value_name = "FILE", value_parser = crate::files::not_stdin())]
    protocol: PathBuf,
    /// Enact only this protocol of the file, instead of each that no other references
    #[arg(long, value_name = "P")]
    only: Option<String>,
    /// The language of the program
    #[arg(long, value_enum, default_value_t)]
    lang: Lang,
    #[command(flatten)]
    imports: Imports,
    #[command(flatten)]
    dependency: Dependency,
}

pub(crate) fn run(args: &Args) -> miette::Result<ExitCode> {
    let folder = &args.folder;
    refuse_occupied(folder)?;
    // As the new crate will be built, but that it allows only the failures that are found here.
    let policy = Policy {
        allow: Allow::FAILURES,
        strict: true,
    };
    let analysis = protocols::read(&args.protocol, &args.imports, |sources| {
        analyse(sources, policy)
    })?;
    let chosen = generate::chosen(&analysis.protocols, args.only.as_deref())?;
    chosen
        .iter()
        .try_for_each(|&protocol| protocols::refuse_fragment(&analysis.protocols[protocol]))?;
    output::diagnostics(&analysis);

    let absolute = std::path::absolute(folder).into_diagnostic()?;
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    let files = match args.lang.client() {
        Some(language) => client::all(&name, &args.dependency, &analysis, &chosen, language)?,
        None => cast::as_bytes(rust::all(
            &name,
            &args.dependency.source()?,
            &analysis,
            &chosen,
        )),
    };
    for (path, contents) in files {
        let path = folder.join(path);
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, contents));
        written
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot write {}", path.display()))?;
    }
    let commands = match args.lang {
        Lang::Rust => "cargo run",
        Lang::Python => "pip install -r requirements.txt && python main.py",
        Lang::Typescript => "npm install && npm start",
    };
    output::to_stdout(&format!(
        "Created {0}. To enact the protocol once: cd {0} && {commands}\n",
        folder.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn refuse_occupied(folder: &Path) -> miette::Result<()> {
    match fs::read_dir(folder).map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(()),
        Ok(false) => bail!(
            help = "choose a new or empty folder",
            "{} is not empty",
            folder.display()
        ),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => bail!("cannot create {}: {error}", folder.display()),
    }
}
