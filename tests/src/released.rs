//! The source of the first release, for the tests and benchmarks that hold today's code against it.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::here;

pub const COMMIT: &str = "c994dbf";

pub fn unpack(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let (archive, mut git) = (folder.join("source.tar"), Command::new("git"));
    git.current_dir(here(".."));
    git.args(["archive", COMMIT, "--output"]).arg(&archive);
    let git = git.output().expect("this needs git");
    assert!(
        git.status.success(),
        "git cannot find the released commit, {COMMIT}. This needs a clone with its history: \
         try `git fetch --unshallow`.\n{}",
        String::from_utf8_lossy(&git.stderr)
    );
    let mut tar = Command::new("tar");
    let tar = tar.arg("-xf").arg(&archive).current_dir(folder).status();
    assert!(
        tar.unwrap().success(),
        "cannot unpack {}",
        archive.display()
    );
}

/// The manifest of a crate from `enact new`, made to depend on the source in this folder.
pub fn depend_on(source: &Path, manifest: &str) -> String {
    let today = manifest.lines().find(|it| it.starts_with("enact = "));
    let path = source.join("runtime").display().to_string();
    manifest.replace(today.unwrap(), &format!("enact = {{ path = {path:?} }}"))
}
