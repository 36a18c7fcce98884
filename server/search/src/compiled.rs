//! Completes what was read from source with what Lean compiled: generated declarations, true
//! names, and the constants that statements and proofs really use.

use std::cell::OnceCell;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::Stdio;

use amends_lean::platform::Group;
use amends_lean::{Built, Program, Toolchain};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::json;

use crate::declaration::{Declaration, Deprecation, Kind, Module, Origin, split_name};
use crate::error::{AtPath, Result};
use crate::hash::{NameHash, hash};
use crate::progress::{Reporter, Stage};

const PROGRAM: Program =
    Program { name: "reader", modules: &[include_str!("../reader/Reader.lean")] };
/// Each failed run costs an import, and a library that fails this often will not stop.
const MOST_FAILURES: usize = 40;

#[derive(Deserialize)]
struct Constant {
    name: String,
    kind: Kind,
    signature: Option<String>,
    doc: Option<String>,
    lines: Option<(u32, u32)>,
    is_private: bool,
    is_deprecated: bool,
    replacement: Option<String>,
    is_simp: bool,
    mentions: String,
    uses: String,
}

fn hashes(names: &str) -> Vec<NameHash> {
    let mut hashes: Vec<_> = names.split_whitespace().map(hash).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

fn merge(module: &mut Module, constants: Vec<Constant>) {
    let written = std::mem::take(&mut module.declarations);
    let by_name: FxHashMap<_, _> =
        written.iter().map(|declaration| (declaration.name.as_str(), declaration)).collect();
    let last_line = written.iter().map(|declaration| declaration.end_line).max().unwrap_or(1);
    for constant in constants {
        let own = by_name.get(constant.name.as_str()).copied();
        // A generated declaration belongs to the command that made it. If that is unknown, it is
        // put last, so that it is never offered too early.
        let parent =
            by_name.get(split_name(&constant.name).0).map(|parent| (parent.line, parent.end_line));
        let (line, end_line) = constant.lines.or(parent).unwrap_or((last_line, last_line));
        let maker = own.or_else(|| {
            written
                .iter()
                .find(|other| other.end_line >= end_line)
                .filter(|other| other.line <= end_line + 3)
        });
        let mut declaration = own.cloned().unwrap_or_else(|| Declaration {
            line,
            end_line: maker.map_or(end_line, |maker| maker.end_line),
            heading: maker.map(|maker| maker.heading.clone()).unwrap_or_default(),
            ..Declaration::default()
        });
        if let Some(signature) = constant.signature.filter(|signature| !signature.is_empty()) {
            declaration.variables.clear();
            declaration.signature = signature.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        let uses = hashes(&constant.uses);
        module.declarations.push(Declaration {
            name: constant.name,
            kind: constant.kind,
            origin: Origin::Compiled,
            doc: constant.doc.map_or(declaration.doc, |doc| doc.trim().replace("\r\n", "\n")),
            deprecation: constant
                .is_deprecated
                .then_some(Deprecation { replacement: constant.replacement }),
            is_simp: constant.is_simp,
            is_private: constant.is_private,
            has_sorry: uses.contains(&hash("sorryAx")),
            mentions: hashes(&constant.mentions),
            uses,
            ..declaration
        });
    }
    module.declarations.sort_by(|a, b| (a.line, &a.name).cmp(&(b.line, &b.name)));
}

pub struct Reader<'a> {
    toolchain: &'a Toolchain,
    search_path: &'a [PathBuf],
    program: OnceCell<Result<Built, String>>,
    /// Why some modules are known only from their source.
    pub warnings: std::cell::RefCell<Vec<String>>,
}

impl<'a> Reader<'a> {
    pub fn new(toolchain: &'a Toolchain, search_path: &'a [PathBuf]) -> Self {
        Reader { toolchain, search_path, program: OnceCell::new(), warnings: <_>::default() }
    }

    /// Runs the program once. Returns how many modules it got through, and its complaint.
    fn run(
        &self,
        program: &Built,
        modules: &mut [&mut Module],
        mut report: impl FnMut() -> Result<()>,
    ) -> Result<(usize, String)> {
        let wanted = modules.iter().map(|module| {
            let written = module.declarations.iter().filter(|declaration| declaration.origin == Origin::Source && !declaration.signature.is_empty());
            json!({ "name": module.name, "written": written.map(|declaration| &declaration.name).collect::<Vec<_>>() })
        });
        let request =
            json!({ "searchPath": self.search_path, "modules": wanted.collect::<Vec<_>>() });
        let folder = &program.folder;
        let (mut input, mut errors) =
            (tempfile::tempfile().at(folder)?, tempfile::tempfile().at(folder)?);
        input
            .write_all(format!("{request}\n").as_bytes())
            .and_then(|()| input.rewind())
            .at(folder)?;
        let mut command = program.command();
        command.stdin(input).stdout(Stdio::piped()).stderr(errors.try_clone().at(folder)?);
        let group = Group::around(&mut command, None).at(folder)?;
        let mut child = command.spawn().at(folder)?;
        let (mut done, mut outcome) = (0, Ok(()));
        let lines = child
            .stdout
            .take()
            .into_iter()
            .flat_map(|output| BufReader::new(output).lines())
            .map_while(Result::ok);
        // A library's initialisers may print lines of their own.
        for (constants, module) in
            lines.filter_map(|line| serde_json::from_str(&line).ok()).zip(modules)
        {
            merge(module, constants);
            done += 1;
            outcome = report();
            if outcome.is_err() {
                break;
            }
        }
        drop(group);
        let _ = (child.kill(), child.wait());
        let mut complaint = String::new();
        let _ = errors.rewind().and_then(|()| errors.read_to_string(&mut complaint));
        outcome.map(|()| (done, complaint))
    }

    /// A module that Lean cannot load keeps what its source says.
    pub fn complete(&self, mut modules: Vec<&mut Module>, reporter: Reporter) -> Result<()> {
        let (total, mut done, mut failures) = (modules.len(), 0, 0);
        if total == 0 {
            return Ok(());
        }
        reporter.report(Stage::ReadingCompiled, 0, total)?;
        let warn = |warning: String| self.warnings.borrow_mut().push(warning);
        let program = match self
            .program
            .get_or_init(|| PROGRAM.build(self.toolchain).map_err(|error| error.to_string()))
        {
            Ok(program) => program,
            Err(error) => {
                warn(format!("{} is indexed from source only: {error}", reporter.subject));
                return Ok(());
            }
        };
        // Two modules that declare the same name cannot be imported together, so halve until they part.
        let mut batches = vec![modules.as_mut_slice()];
        while let Some(batch) = batches.pop() {
            let (read, complaint) = self.run(program, batch, || {
                done += 1;
                reporter.report(Stage::ReadingCompiled, done, total)
            })?;
            let rest = &mut batch[read..];
            failures += usize::from(!rest.is_empty());
            match rest {
                [] => {}
                _ if rest.len() == 1 || failures > MOST_FAILURES => {
                    let reason = complaint.lines().next().unwrap_or("the reader stopped");
                    warn(format!(
                        "{} module(s) from {} on are indexed from source only: {reason}",
                        rest.len(),
                        rest[0].name
                    ));
                }
                _ => batches.extend(<[_; 2]>::from(rest.split_at_mut(rest.len() / 2))),
            }
        }
        Ok(())
    }
}
