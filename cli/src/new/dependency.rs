//! Where a new crate gets `enact` from. It is not on the registry, so never a bare version.

use std::path::{Path, PathBuf};

use miette::bail;

use super::files::quoted;

#[derive(clap::Args)]
#[group(multiple = false)]
pub(super) struct Dependency {
    /// Depend on the enact checkout in this folder, instead of the one that this command was built from
    #[arg(long, value_name = "DIR")]
    enact_path: Option<PathBuf>,
    /// Depend on this git repository of enact
    #[arg(long, value_name = "URL")]
    enact_git: Option<String>,
}

impl Dependency {
    /// The `path` or `git` key of the dependency, with its value.
    pub(super) fn source(&self) -> miette::Result<String> {
        if let Some(url) = &self.enact_git {
            // Cargo takes a local repository only as a URL.
            let local = Path::new(url)
                .canonicalize()
                .map(|path| format!("file://{}", path.display()));
            return Ok(format!("git = {}", quoted(local.as_ref().unwrap_or(url))));
        }
        let root = self
            .enact_path
            .as_deref()
            .unwrap_or(Path::new(enact::__private::SOURCE));
        let runtime = [root.join("runtime"), root.to_owned()]
            .into_iter()
            .find(|folder| folder.join("src/lib.rs").is_file());
        let Some(runtime) = runtime.and_then(|folder| folder.canonicalize().ok()) else {
            bail!(
                help = "give a checkout with --enact-path, or a repository with --enact-git",
                "the source of enact is not in {}",
                root.display()
            );
        };
        Ok(format!("path = {}", quoted(&runtime.to_string_lossy())))
    }
}
