//! The entry point for build scripts.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fmt, fs, iter};

use enact_core::collections::SortedMap;
use quote::ToTokens;

use crate::analysis::analyse;
use crate::diagnostic::Severity;
use crate::generate::{self, Options};
use crate::source::Source;

/// Compiles a protocol file from a build script, into `OUT_DIR/<its stem>.rs`.
///
/// ```no_run
/// // In build.rs:
/// enact_compiler::compile("protocols/purchase.bspl")?;
/// // In the crate: include!(concat!(env!("OUT_DIR"), "/purchase.rs"));
/// # Ok::<(), enact_compiler::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Builder::compile`].
pub fn compile(path: impl AsRef<Path>) -> Result<(), Error> {
    Builder::new().compile(path)
}

/// [`compile`] with options, which are those of the macros.
///
/// ```no_run
/// enact_compiler::Builder::new()
///     .map_type("price", "crate::Money")
///     .derive("Eq")
///     .import("protocols/payment.bspl")
///     .allow("shared-key")
///     .strict(true)
///     .compile("protocols/purchase.bspl")?;
/// # Ok::<(), enact_compiler::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `compile` is called"]
pub struct Builder {
    types: Vec<(String, String)>,
    derives: Vec<String>,
    imports: Vec<PathBuf>,
    allowed: Vec<String>,
    strict: bool,
    runtime: Option<String>,
    output: Option<PathBuf>,
}

/// Why a protocol was not compiled. `Debug` prints it in full, so it can be returned from `main`.
pub struct Error(String);

impl Builder {
    /// A builder with no options set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a parameter, spelled as in the protocol, a type of yours. The type must implement
    /// serde's `Serialize` and `Deserialize`, and `Debug`, `Clone` and `PartialEq`.
    pub fn map_type(mut self, parameter: impl Into<String>, rust_type: impl Into<String>) -> Self {
        self.types.push((parameter.into(), rust_type.into()));
        self
    }

    /// Adds a derive to the `msg`, `form` and `out` structs, and to the records and enums.
    pub fn derive(mut self, path: impl Into<String>) -> Self {
        self.derives.push(path.into());
        self
    }

    /// Names a further file whose protocols, records and enums may be used.
    pub fn import(mut self, path: impl Into<PathBuf>) -> Self {
        self.imports.push(path.into());
        self
    }

    /// Accepts the diagnostics with this code. A failure of verification, such as `"not-live"`,
    /// becomes a warning, and a warning, such as `"shared-key"`, is not shown.
    pub fn allow(mut self, code: impl Into<String>) -> Self {
        self.allowed.push(code.into());
        self
    }

    /// Sets whether a failure that needs a second value of some key, such as a second line of an
    /// order, is an error. By default it is a warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Gives the path of the `enact` crate, if the dependency has another name.
    pub fn runtime(mut self, path: impl Into<String>) -> Self {
        self.runtime = Some(path.into());
        self
    }

    /// Writes to this file, instead of `<stem>.rs`. A relative path is taken from `OUT_DIR`.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.output = Some(path.into());
        self
    }

    /// Compiles a file, tells Cargo what was read, and passes warnings on to it. Relative paths
    /// are taken from the current directory, which in a build script is the crate's root.
    ///
    /// # Errors
    ///
    /// If an option is malformed, a file cannot be read or written, or a protocol is ill-formed
    /// or fails verification in a way that is not allowed.
    pub fn compile(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, options) = (path.as_ref(), self.options()?);
        let paths = || iter::once(path).chain(self.imports.iter().map(PathBuf::as_path));
        for path in paths() {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        let sources = paths()
            .map(Source::read)
            .collect::<Result<_, _>>()
            .map_err(Error::new)?;
        let analysis = analyse(sources, options.policy());
        let mut errors = String::new();
        for diagnostic in &analysis.diagnostics {
            let text = analysis.render(diagnostic, false);
            match diagnostic.severity {
                Severity::Error => errors.push_str(&text),
                Severity::Warning => text
                    .trim_end()
                    .lines()
                    .for_each(|line| println!("cargo::warning={line}")),
            }
        }
        if !errors.is_empty() {
            return Err(Error(format!(
                "cannot compile {}\n\n{}",
                path.display(),
                errors.trim_end()
            )));
        }
        let modules = generate::generate(&analysis.protocols, &options).map_err(Error::new)?;
        let code: syn::Result<String> =
            generate::format(modules, &analysis.sources[0].name).collect();
        self.write(path, &code.map_err(Error::new)?)
    }

    fn options(&self) -> Result<Options, Error> {
        fn parse<T: syn::parse::Parse>(what: &str, text: &str) -> Result<T, Error> {
            syn::parse_str(text)
                .map_err(|error| Error(format!("`{text}` is not a Rust {what}: {error}")))
        }
        let mut options = Options::default();
        for (parameter, ty) in &self.types {
            options.types.push((parameter.clone(), parse("type", ty)?));
        }
        for derive in &self.derives {
            options.derives.push(parse("path", derive)?);
        }
        for code in &self.allowed {
            options.allow.insert(code).map_err(Error)?;
        }
        options.strict = self.strict;
        if let Some(runtime) = &self.runtime {
            options.runtime = Some(parse::<syn::Path>("path", runtime)?.into_token_stream());
        }
        Ok(options)
    }

    fn write(&self, source: &Path, code: &str) -> Result<(), Error> {
        static WRITTEN: Mutex<SortedMap<PathBuf, PathBuf>> = Mutex::new(SortedMap::new());

        let name = self.output.clone().unwrap_or_else(|| {
            Path::new(source.file_name().unwrap_or_default()).with_extension("rs")
        });
        let output = match env::var_os("OUT_DIR") {
            Some(directory) => Path::new(&directory).join(name),
            None if name.is_absolute() => name,
            None => {
                return Err(Error::new(
                    "OUT_DIR is not set: call this from a build script, or give `output` an absolute path",
                ));
            }
        };
        let earlier = WRITTEN
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(output.clone(), source.to_owned());
        if let Some(earlier) = earlier.filter(|earlier| earlier != source) {
            let (earlier, source, output) = (earlier.display(), source.display(), output.display());
            return Err(Error(format!(
                "{earlier} and {source} would both be written to {output}: name one with `output`"
            )));
        }
        // An untouched file does not make Cargo compile the crate again.
        if fs::read(&output).is_ok_and(|old| old == code.as_bytes()) {
            return Ok(());
        }
        fs::write(&output, code)
            .map_err(|error| Error(format!("cannot write {}: {error}", output.display())))
    }
}

impl Error {
    fn new(error: impl fmt::Display) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
