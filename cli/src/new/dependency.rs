//! Where a new program gets `enact` from: by default, where this command got it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, bail, miette};

use super::cast::quoted;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const HELP: &str = "give a checkout, or a folder of unpacked packages, with --enact-path; or a repository with --enact-git";

#[derive(clap::Args)]
#[group(multiple = false)]
pub(super) struct Dependency {
    /// Depend on the checkout or the unpacked packages of enact in this folder, instead of the
    /// source that this command was built from. For Python it may be a wheel, and for TypeScript
    /// the file that `npm pack` makes
    #[arg(long, value_name = "PATH")]
    enact_path: Option<PathBuf>,
    /// Depend on this git repository of enact
    #[arg(long, value_name = "URL")]
    enact_git: Option<String>,
}

/// What a manifest says to get `enact`.
pub(super) struct Source {
    /// The keys of the dependency, with their values.
    pub(super) keys: String,
    /// A `[patch]` table, or nothing.
    pub(super) patch: String,
}

impl From<String> for Source {
    fn from(keys: String) -> Self {
        let patch = String::new();
        Self { keys, patch }
    }
}

impl Dependency {
    pub(super) fn source(&self) -> miette::Result<Source> {
        if let Some(url) = &self.enact_git {
            return Ok(format!("git = {}", quoted(&as_url(url))).into());
        }
        if let Some(folder) = &self.enact_path {
            return in_folder(folder);
        }
        let built_from = Path::new(enact::__private::SOURCE);
        origin(built_from).map_or_else(|| in_folder(built_from), |keys| Ok(keys.into()))
    }

    /// The line of `requirements.txt`. It is never a bare name, since the library is in no registry.
    pub(super) fn python(&self) -> miette::Result<String> {
        let in_git = |url: &str| format!("enact @ git+{url}#subdirectory=clients/python");
        if let Some(url) = &self.enact_git {
            return Ok(in_git(&as_url(url)));
        }
        if let (None, Some((url, commit))) = (
            &self.enact_path,
            git_origin(Path::new(enact::__private::SOURCE)),
        ) {
            return Ok(in_git(&format!("{url}@{commit}")));
        }
        match self.client("python", "pyproject.toml", "whl") {
            Ok(path) => Ok(format!("enact @ {}", as_url(&path.to_string_lossy()))),
            // The command is in the wheel, so whoever has the one has the other.
            Err(_) if self.enact_path.is_none() => {
                Ok("# Add the path of enact's wheel here.".to_owned())
            }
            Err(error) => Err(error),
        }
    }

    /// The files to put in `vendor`, and the name of the package there. The library is copied, since
    /// npm can neither install one folder of a repository nor build one that lies elsewhere.
    pub(super) fn typescript(&self) -> miette::Result<(Vec<(PathBuf, PathBuf)>, &'static str)> {
        if self.enact_git.is_some() {
            bail!(
                help = "clone it, and give the clone with --enact-path",
                "npm cannot install the TypeScript library from enact's repository"
            );
        }
        let library = self.client("typescript", "package.json", "tgz")?;
        if library.is_file() {
            return Ok((vec![(library, "enact.tgz".into())], "enact.tgz"));
        }
        let mut pending = [
            "package.json",
            "tsconfig.json",
            "LICENSE-APACHE",
            "LICENSE-MIT",
            "src",
        ]
        .map(PathBuf::from)
        .to_vec();
        let mut copies = Vec::new();
        while let Some(path) = pending.pop() {
            let source = library.join(&path);
            if source.is_dir() {
                for entry in source.read_dir().into_diagnostic()? {
                    pending.push(path.join(entry.into_diagnostic()?.file_name()));
                }
            } else {
                copies.push((source, Path::new("enact").join(path)));
            }
        }
        Ok((copies, "enact"))
    }

    /// The folder of a library in `clients`, or its package if that is what was given.
    fn client(&self, name: &str, manifest: &str, extension: &str) -> miette::Result<PathBuf> {
        let built_from = Path::new(enact::__private::SOURCE);
        let given = (self.enact_path.as_deref())
            .or(built_from.parent())
            .unwrap_or(built_from);
        let is_package = given.is_file() && given.extension().is_some_and(|it| it == extension);
        let folders = [given.join("clients").join(name), given.to_owned()];
        let found = folders.into_iter().find(|it| it.join(manifest).is_file());
        found.or(is_package.then(|| given.to_owned())).ok_or_else(|| {
            let help = format!("give a checkout of enact, or the library's .{extension} file, with --enact-path");
            miette!(help = help, "enact's {name} library is not in {}", given.display())
        })
    }
}

/// Cargo and pip take what is on this machine only as a URL.
fn as_url(location: &str) -> String {
    let path = Path::new(location).canonicalize().ok();
    let local = path.and_then(|path| url::Url::from_file_path(path).ok());
    local.map_or_else(|| location.to_owned(), String::from)
}

/// Where Cargo fetched the runtime from, if it did. Its cache is no place to depend on, since it is
/// on one machine and is cleaned from time to time.
fn origin(runtime: &Path) -> Option<String> {
    // The cache names a folder after its registry's host, or its commit.
    let parent = runtime.parent()?.file_name()?.to_str()?;
    if parent.starts_with("index.crates.io-") {
        return Some(format!("version = {}", quoted(VERSION)));
    }
    let (url, commit) = git_origin(runtime)?;
    Some(format!("git = {}, rev = {}", quoted(&url), quoted(&commit)))
}

/// The repository and the commit that Cargo installed this command from, if it did.
fn git_origin(runtime: &Path) -> Option<(String, String)> {
    let parent = runtime.parent()?.file_name()?.to_str()?;
    let command = std::env::current_exe().ok()?;
    let record = fs::read(command.parent()?.with_file_name(".crates2.json")).ok()?;
    let record: serde_json::Value = serde_json::from_slice(&record).ok()?;
    record["installs"].as_object()?.keys().find_map(|package| {
        let source = package.strip_prefix(&format!("enact-cli {VERSION} (git+"))?;
        let (url, commit) = source.strip_suffix(')')?.rsplit_once('#')?;
        let url = url.split_once('?').map_or(url, |(url, _branch)| url);
        (commit.starts_with(parent)).then(|| (url.to_owned(), commit.to_owned()))
    })
}

/// `folder` is a checkout, a folder of unpacked packages, or the runtime's folder in either.
fn in_folder(folder: &Path) -> miette::Result<Source> {
    let runtime = [folder.join("runtime"), folder.to_owned()]
        .into_iter()
        .find(|folder| declares(folder, "name = \"enact\"\n"))
        .or_else(|| unpacked(folder, "enact"))
        .and_then(|folder| folder.canonicalize().ok())
        .ok_or_else(|| {
            let folder = folder.display();
            miette!(help = HELP, "the source of enact is not in {folder}")
        })?;
    let mut source = Source::from(path_key(&runtime));
    if declares(&runtime, "version.workspace = true\n") {
        return Ok(source);
    }
    // Packaging has turned the paths of the other packages into versions on the registry.
    source.patch.push_str(
        "\n# The packages that enact needs. In a workspace, this belongs in the root's manifest.\n[patch.crates-io]\n",
    );
    for name in ["enact-compiler", "enact-core", "enact-macros"] {
        let sibling =
            (runtime.parent().and_then(|parent| unpacked(parent, name))).ok_or_else(|| {
                let runtime = runtime.display();
                miette!(
                    help = HELP,
                    "{name} {VERSION} is not unpacked beside {runtime}"
                )
            })?;
        let _ = writeln!(source.patch, "{name} = {{ {} }}", path_key(&sibling));
    }
    Ok(source)
}

/// The folder in `parent`, whatever it is called, that holds this version of a package.
fn unpacked(parent: &Path, name: &str) -> Option<PathBuf> {
    let lines = format!("name = \"{name}\"\nversion = \"{VERSION}\"\n");
    let folders = parent.read_dir().ok()?.flatten().map(|entry| entry.path());
    folders.filter(|folder| declares(folder, &lines)).min()
}

/// Whether the `[package]` table of a folder's manifest, which Cargo or this project wrote, has these lines.
fn declares(folder: &Path, lines: &str) -> bool {
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    let table = (manifest.lines())
        .skip_while(|line| *line != "[package]")
        .skip(1)
        .take_while(|line| !line.starts_with('['));
    let table: String = table.flat_map(|line| ["\n", line]).collect();
    (table + "\n").contains(&format!("\n{lines}"))
}

fn path_key(folder: &Path) -> String {
    format!("path = {}", quoted(&folder.to_string_lossy()))
}
