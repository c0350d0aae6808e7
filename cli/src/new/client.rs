//! The contents of a new program in Python or TypeScript.

use std::fs;
use std::path::{Path, PathBuf};

use enact_compiler::internal::{Analysis, Language};
use miette::{IntoDiagnostic, WrapErr};

use super::cast::{self, plain, quoted};
use super::dependency::Dependency;
use super::module::module_name;
use crate::generate;

/// Each file's path and contents.
pub(super) fn all(
    folder: &str,
    dependency: &Dependency,
    analysis: &Analysis,
    chosen: &[usize],
    language: Language,
) -> miette::Result<Vec<(PathBuf, Vec<u8>)>> {
    let module = generate::client_module(&analysis.protocols, chosen, language)?;
    let players = cast::players(analysis, chosen, |word| language.is_keyword(word));
    let mut files = cast::protocol_files(analysis);
    let paths: Vec<String> = files.iter().map(|(path, _)| path.clone()).collect();
    let (sources, extension) = match language {
        Language::Python => ("", "py"),
        Language::TypeScript => ("src/", "ts"),
    };
    let name = module_name(analysis, language);
    files.push((
        format!("{sources}{name}.{extension}"),
        module.code(&paths[0]),
    ));
    files.push(("everyone.toml".to_owned(), cast::everyone(&players)));
    files.extend(cast::deployments(&players));

    let mut classes = Vec::new();
    for (protocol, cast) in players.chunk_by(cast::Player::shares_protocol).enumerate() {
        for (role, player) in cast.iter().enumerate() {
            let path = format!("{sources}agents/{}.{extension}", player.module);
            files.push((path, module.skeleton(&name, protocol, role, None)));
            classes.push((player.module.as_str(), module.implementor(protocol, role)));
        }
    }
    classes.sort_unstable();
    let mut arguments = paths.join(" --import ");
    if chosen != generate::chosen(&analysis.protocols, None)? {
        let name = &analysis.protocols[chosen[0]].name;
        arguments = format!("{arguments} --protocol {}", generate::shell_word(name));
    }
    let main = Main {
        paths,
        arguments,
        module: name,
        classes,
    };
    match language {
        Language::Python => {
            files.extend(python(&main, &dependency.python()?));
            Ok(cast::as_bytes(files))
        }
        Language::TypeScript => {
            let (copies, package) = dependency.typescript()?;
            files.extend(typescript(&main, folder, package));
            let mut files = cast::as_bytes(files);
            for (source, path) in copies {
                let contents = fs::read(&source).into_diagnostic();
                let contents =
                    contents.wrap_err_with(|| format!("cannot read {}", source.display()))?;
                files.push((Path::new("vendor").join(path), contents));
            }
            Ok(files)
        }
    }
}

/// What the main module names.
struct Main<'a> {
    /// The .bspl file, and then those that it imports.
    paths: Vec<String>,
    /// Those with which `enact gen` writes the protocol's module again.
    arguments: String,
    module: String,
    /// Each role's module, and the class in it.
    classes: Vec<(&'a str, String)>,
}

impl Main<'_> {
    /// `import` and `role` make the lines for one class.
    fn fill(
        &self,
        template: &str,
        import: fn(&str, &str) -> String,
        role: fn(&str) -> String,
    ) -> String {
        let imported: Vec<_> = self.paths[1..].iter().map(|it| quoted(it)).collect();
        let imports: String = self
            .classes
            .iter()
            .map(|(module, class)| import(module, class))
            .collect();
        let roles: String = self.classes.iter().map(|(_, class)| role(class)).collect();
        template
            .replace("$MODULE", &self.module)
            .replace("$GEN", &self.arguments)
            .replace("$FILE", &self.paths[0])
            .replace("$IMPORTED", &imported.join(", "))
            .replace("$AGENTS\n", &imports)
            .replace("$ROLES\n", &roles)
    }
}

fn python(main: &Main<'_>, requirement: &str) -> [(String, String); 4] {
    let code = main.fill(
        include_str!("main.py.txt"),
        |module, class| format!("from agents.{module} import {class}\n"),
        |class| format!("    agent.role({class}())\n"),
    );
    [
        ("main.py", code),
        ("agents/__init__.py", String::new()),
        ("requirements.txt", format!("{requirement}\n")),
        (
            ".gitignore",
            "__pycache__/\n/.venv\n/deploy/*.db*\n".to_owned(),
        ),
    ]
    .map(|(path, text)| (path.to_owned(), text))
}

fn typescript(main: &Main<'_>, folder: &str, package: &str) -> [(String, String); 4] {
    let code = main.fill(
        include_str!("main.ts.txt"),
        |module, class| format!("import {{ {class} }} from \"./agents/{module}.js\";\n"),
        |class| format!("  agent.role(new {class}());\n"),
    );
    // npm runs no script of a dependency unless it is told to, so the project builds the source.
    let prepare = match package {
        "enact" => "    \"prepare\": \"tsc --project vendor/enact\",\n",
        _ => "",
    };
    let manifest = include_str!("package.json.txt")
        .replace("$PREPARE\n", prepare)
        .replace("$NAME", &plain(folder, '-', "app", |_| false))
        .replace("$PACKAGE", package);
    [
        ("src/main.ts", code),
        ("package.json", manifest),
        (
            "tsconfig.json",
            include_str!("tsconfig.json.txt").to_owned(),
        ),
        (
            ".gitignore",
            "dist/\nnode_modules/\n/deploy/*.db*\n".to_owned(),
        ),
    ]
    .map(|(path, text)| (path.to_owned(), text))
}
