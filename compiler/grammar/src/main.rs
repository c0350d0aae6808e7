//! Makes the compiler's parser from its grammar. A build script would make every user compile LALRPOP.

use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    generate(&syntax().join("generated"))
}

fn syntax() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../src/syntax")
}

fn generate(folder: &Path) -> Result<(), Box<dyn Error>> {
    lalrpop::Configuration::new()
        .force_build(true)
        .set_in_dir(syntax())
        .set_out_dir(folder)
        .process()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parser_is_made_from_todays_grammar() -> Result<(), Box<dyn Error>> {
        let fresh = tempfile::tempdir()?;
        generate(fresh.path())?;
        let read = |folder: &Path| std::fs::read_to_string(folder.join("grammar.rs"));
        let is_current = read(fresh.path())? == read(&syntax().join("generated"))?;
        assert!(is_current, "run `cargo run -p enact-grammar`");
        Ok(())
    }
}
