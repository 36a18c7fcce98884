//! The tools of workers and of MCP clients. Both get the same ones, on the same warm checkers.

mod definitions;
mod proofs;
mod survey;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use amends_lean::outline::Header;
use amends_lean::{Document, Hole, Project, Source, Span};
use amends_llm::{McpServer, ToolSpec};
use amends_protocol::{Item, RunEvent, Settings};
use serde_json::{Map, Value};

pub use self::definitions::WRITING_TOOLS;
use self::definitions::*;
use crate::prompts::head;
use crate::reply::is_plain_name;
use crate::run::Run;
use crate::workflows::{Request, Spec};
use crate::{Engine, Error, Result, Target, schema, select};

/// What a worker reads of one result.
const RESULT_BYTES: usize = 12_000;

/// Serves a worker's tools to a back end that runs its own loop over MCP.
pub trait ToolHost: Send + Sync {
    /// The server ends when the second value is dropped.
    fn serve(&self, toolbox: Toolbox) -> Result<(McpServer, Box<dyn Send + Sync>)>;
}

#[derive(Clone)]
pub struct Toolbox {
    engine: Engine,
    user: User,
}

#[derive(Clone)]
enum User {
    Worker {
        run: Arc<Run>,
        agent: String,
    },
    /// With the lemmas that it has stored, by file.
    Client(Arc<Mutex<HashMap<PathBuf, Vec<Item>>>>),
}

impl Toolbox {
    pub fn for_client(engine: &Engine) -> Toolbox {
        Toolbox { engine: engine.clone(), user: User::Client(Arc::default()) }
    }

    pub(crate) fn for_worker(run: &Arc<Run>, agent: &str) -> Toolbox {
        let user = User::Worker { run: run.clone(), agent: agent.to_owned() };
        Toolbox { engine: run.context.engine.clone(), user }
    }

    fn run(&self) -> Option<&Run> {
        if let User::Worker { run, .. } = &self.user { Some(run) } else { None }
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        let mut specs = schema::specs::<Tool>(TAG);
        if let Some(spec) = specs.iter_mut().find(|spec| spec.name == "lean_workflow") {
            let workflows = Spec::all().iter().filter(|it| it.name != "search");
            spec.description.extend(workflows.map(|it| format!(" `{}`: {}.", it.name, it.summary)));
        }
        if let Some(run) = self.run() {
            specs.retain(|spec| match run.hole {
                Some(_) => !CLIENT_TOOLS.contains(&&*spec.name),
                None => {
                    run.settings.lean_project.is_some() && HOLELESS_TOOLS.contains(&&*spec.name)
                }
            });
            specs
                .iter_mut()
                .for_each(|spec| schema::remove_fields(&mut spec.schema, &PLACE_FIELDS));
        }
        specs
    }

    /// A call that came over MCP. A client gets JSON; a worker gets text, and its call is logged.
    pub async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<Value, String> {
        match &self.user {
            User::Client(_) => {
                Box::pin(self.dispatch(name, arguments)).await.map_err(|error| error.to_string())
            }
            User::Worker { run, agent } => {
                static CALLS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
                let serial = CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                let call =
                    format!("{agent}/tool-{}-{serial}", run.state(|state| state.last_number));
                let result = self.use_logged(&call, name, arguments).await;
                result.map_err(|error| error.to_string())?.map(Value::String)
            }
        }
    }

    /// A worker's call, under its name in the log. The outer error ends the run.
    pub(crate) async fn use_logged(
        &self,
        call: &str,
        name: &str,
        mut arguments: Map<String, Value>,
    ) -> Result<Result<String, String>> {
        let run = self.run().expect("only workers have a log");
        arguments.retain(|field, _| !PLACE_FIELDS.contains(&field.as_str()));
        let using = async {
            match Box::pin(self.dispatch(name, arguments.clone())).await {
                Ok(value) => Ok(Ok(head(&as_text(&value), RESULT_BYTES))),
                Err(error @ Error::Store(_)) => Err(error),
                Err(error) => Ok(Err(error.to_string())),
            }
        };
        run.use_tool(call, name, arguments.clone().into(), using).await
    }

    async fn dispatch(&self, name: &str, arguments: Map<String, Value>) -> Result<Value> {
        if self.run().is_some() && self.specs().iter().all(|spec| spec.name != name) {
            return Err(Error::Input(format!("there is no tool `{name}`")));
        }
        match schema::parse(TAG, name, arguments).map_err(Error::Input)? {
            Tool::LeanVerify { at, code, proof, scope }
                if code.is_empty() && proof.is_empty() && self.run().is_none() =>
            {
                self.verify_on_disk(&at, scope).await
            }
            Tool::LeanVerify { at, code, proof, .. } => {
                self.verify(&at, &code, &proof, self.run().is_some()).await
            }
            Tool::LeanStore { at, code } => self.store(&at, &code).await,
            Tool::LeanSearch { at, query, mode, limit } => {
                self.search(&at, &query, mode, limit).await
            }
            Tool::LeanMultiAttempt { at, candidates } => self.multi_attempt(&at, candidates).await,
            Tool::LeanInspect { at, after } => self.inspect(&at, &after).await,
            Tool::LeanProofContext { at } => self.proof_context(&at).await,
            Tool::LeanAutoSearch { at, code, proof } if code.is_empty() && proof.is_empty() => {
                self.auto_search(&at).await
            }
            Tool::LeanAutoSearch { at, code, proof } => self.verify(&at, &code, &proof, true).await,
            Tool::LeanAxioms { at, name } => self.axioms(&at, name).await,
            Tool::LeanWorkflow { name, targets, dry_run, text, axioms } => {
                let request = Request {
                    targets: targets.iter().map(|it| Target::parse(it)).collect(),
                    dry_run,
                    text,
                    axioms,
                };
                Ok(serde_json::json!(
                    Spec::named(&name)?.run_whole(&self.engine, request, |_| ()).await?
                ))
            }
            Tool::LeanSorries { file } => self.sorries(file).await,
            Tool::LeanCapabilities { file } => self.capabilities(file),
            Tool::ApplyVerifiedPatch { at, proof, code } => {
                self.apply_patch(&at, &code, &proof).await
            }
        }
    }

    /// The statements of the lemmas that this worker has stored.
    pub(crate) fn stored(&self) -> Vec<String> {
        let User::Worker { run, agent } = &self.user else { return Vec::new() };
        let line = |item: &Item| format!("- [[{}]]: `{}`", item.name, item.summary);
        run.state(|state| {
            state.items.iter().filter(|it| it.is_lean && it.author == *agent).map(line).collect()
        })
    }

    fn lemmas(&self, hole: &Hole) -> Vec<Item> {
        match &self.user {
            User::Worker { run, .. } => run.state(|state| state.items.clone()),
            User::Client(stored) => stored
                .lock()
                .expect("not poisoned")
                .get(hole.document().path())
                .cloned()
                .unwrap_or_default(),
        }
    }

    fn settings(&self, path: &Path) -> Result<Settings> {
        self.run().map_or_else(|| self.engine.config.settings(path), |run| Ok(run.settings.clone()))
    }

    /// The file that `file` names, or else the folder that we work in.
    fn path(&self, file: Option<&str>) -> Result<PathBuf> {
        let path = self.run().map_or(Path::new(file.unwrap_or(".")), |run| &run.root);
        Ok(path.canonicalize().map_err(amends_lean::Error::at(path))?)
    }

    fn lean_file(&self, at: &At) -> Result<(PathBuf, Source)> {
        let file = at.file.as_deref().filter(|file| file.ends_with(".lean"));
        let path = self
            .path(Some(file.ok_or(Error::Input("name a `.lean` file with `file`".to_owned()))?))?;
        Ok((path.clone(), Source::read(&path)?))
    }

    async fn open(&self, path: &Path, source: &Source) -> Result<Document> {
        self.engine.open(path, source.text(), &self.settings(path)?).await
    }

    /// The worker's own hole, or the one that a client names.
    async fn hole(&self, at: &At) -> Result<Hole> {
        if let Some(run) = self.run() {
            return run
                .hole
                .clone()
                .ok_or(Error::Input("there is no hole here; give `code`".to_owned()));
        }
        let path = at
            .file
            .clone()
            .ok_or(Error::Input("name the hole with `file` and `line`".to_owned()))?;
        let target = Target {
            path: path.into(),
            line: at.line,
            column: at.column.filter(|_| at.line.is_some()),
        };
        let mut holes = Vec::new();
        for file in select(std::slice::from_ref(&target))?.iter().filter(|_| target.path.is_file())
        {
            holes = file.holes(&self.open(&file.path, &file.source).await?).await?;
        }
        target.only(holes)
    }

    /// Where `code` is to be checked: at a hole, at the end of a file, or alone below its imports.
    async fn anchor(&self, at: &At, code: &str) -> Result<Hole> {
        if at.line.is_some() || self.run().is_some_and(|run| run.hole.is_some()) {
            return self.hole(at).await;
        }
        let (path, above) = match at.file {
            Some(_) => {
                self.lean_file(at).map(|(path, source)| (path, source.text().to_string()))?
            }
            None => {
                let imports = Header::parse(code).0.imports;
                if !imports.iter().all(|it| is_plain_name(&it.module)) {
                    return Err(Error::Input("an import must name a module".to_owned()));
                }
                let imports = imports.iter().map(|it| format!("import {}\n", it.module));
                (Project::root_of(&self.path(None)?).join("AmendsScratch.lean"), imports.collect())
            }
        };
        let source = Source::new(format!("{above}\n\nexample : True := sorry"));
        let anchor = Span::new(source.text().len() - 1, source.text().len());
        let hole = self.open(&path, &source).await?.first_hole(anchor).await?;
        hole.ok_or(Error::Input(
            "Lean does not read the file to its end, so name a hole with `line`".to_owned(),
        ))
    }
}

impl Run {
    /// The result that the log has for this use of a tool; failing that, the result of `using`.
    pub(crate) async fn use_tool(
        &self,
        call: &str,
        tool: &str,
        arguments: Value,
        using: impl Future<Output = Result<Result<String, String>>>,
    ) -> Result<Result<String, String>> {
        if let Some(result) = self.state(|state| state.tool_results.get(call).cloned()) {
            return Ok(result);
        }
        let outcome = using.await?;
        let (Ok(result) | Err(result)) = outcome.clone();
        let (call, tool) = (call.to_owned(), tool.to_owned());
        self.record(RunEvent::ToolFinished {
            call,
            tool,
            arguments,
            result,
            is_error: outcome.is_err(),
        })?;
        Ok(outcome)
    }
}

/// A result as plain lines, which a model reads more easily than goals with `\n` in them.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join("\n\n"),
        Value::Object(fields) => {
            let line = |(name, value): (&String, &Value)| match as_text(value) {
                text if text.is_empty() || name == "seconds" => None,
                text if text.contains('\n') => Some(format!("{name}:\n{text}")),
                text => Some(format!("{name}: {text}")),
            };
            fields.iter().filter_map(line).collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}
