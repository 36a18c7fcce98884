//! Makes the TypeScript types and the protocol's tables, and fails if those on disk are stale.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use crate::extension::{InitializationOptions, methods};

const HEADER: &str = "\
// Made from server/lsp/src/extension.rs by `./dev fmt`. Do not edit.

export type Position = { line: number, character: number };

export type Range = { start: Position, end: Position };
";
const MARK: &str = "<!-- The rest is made by `./dev fmt`. -->\n";

pub struct Method {
    pub table: &'static str,
    pub name: &'static str,
    pub doc: &'static str,
    pub params: String,
    pub result: Option<String>,
}

/// The declarations of the types that were named, and of those that they use.
#[derive(Default)]
pub struct Types(BTreeMap<String, String>);

impl Types {
    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&Config::default())
    }
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = &Config::default();
        if T::output_path().is_some() {
            let declaration =
                format!("{}export {}", T::docs().unwrap_or_default(), T::decl(config));
            if self.0.insert(T::ident(config), declaration).is_some() {
                return;
            }
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

fn check(path: &str, make: impl FnOnce(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let new = make(&old);
    match std::env::var_os("AMENDS_UPDATE") {
        Some(_) => std::fs::write(path, new).unwrap(),
        None => assert!(old == new, "{} is stale; run `./dev fmt`", path.display()),
    }
}

#[test]
fn generated_files_are_current() {
    let mut types = Types::default();
    types.name::<InitializationOptions>();
    let methods = methods(&mut types);
    let (mut script, mut page) = (HEADER.to_owned(), String::new());
    for declaration in types.0.values() {
        writeln!(script, "\n{}", declaration.replace(" \n", "\n")).unwrap();
    }
    for group in methods.chunk_by(|a, b| a.table == b.table) {
        let title = match group[0].table {
            "ServerRequests" => "Requests to the server",
            "ClientRequests" => "Requests to the client",
            _ => "Notifications to the client",
        };
        writeln!(script, "\nexport interface {} {{", group[0].table).unwrap();
        writeln!(page, "\n## {title}\n\n| Method | Types | Meaning |\n|---|---|---|").unwrap();
        for Method { name, doc, params, result, .. } in group {
            let (shape, types) = match result {
                Some(result) => (
                    format!("{{ params: {params}, result: {result} }}"),
                    format!("`{params}` → `{}`", result.replace('|', "\\|")),
                ),
                None => (params.clone(), format!("`{params}`")),
            };
            writeln!(script, "  /**{doc} */\n  \"{name}\": {shape};").unwrap();
            writeln!(page, "| `{name}` | {types} |{doc} |").unwrap();
        }
        script += "}\n";
    }
    check("editors/vscode/src/protocol.ts", |_| script);
    check("docs/protocol.md", |old| format!("{}{MARK}{page}", old.split(MARK).next().unwrap()));
}
