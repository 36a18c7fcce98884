//! The warm checker: our Lean program, holding one file's imports and elaborated text.

mod install;
mod process;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

pub use self::install::checker_folder;
pub(crate) use self::install::{install, is_installed};
pub(crate) use self::process::Process;
pub use self::process::end_checkers;
use crate::checker::*;
use crate::platform::Sandbox;
use crate::setup::Setup;
use crate::text::{Span, Text};
use crate::{Built, Catalog, Error, Result, cache_folder};

/// A request that meets this many dead processes in a row is taken to be the cause.
const RESTARTS: usize = 2;
/// What the checker answers for a text that it has dropped.
const UNKNOWN_DOCUMENT: &str = "unknown document";

const HOLES_REMEMBERED: usize = 1024;

/// Work in the process that goes on whether or not anyone waits for it.
type Job<T = ()> = Shared<BoxFuture<'static, Result<T>>>;

fn job<T: Clone + Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Job<T> {
    let ended = tokio::spawn(work);
    ended
        .map(|it| it.unwrap_or_else(|error| Err(Error::Crashed(error.to_string()))))
        .boxed()
        .shared()
}

struct Session {
    process: Arc<Process>,
    loaded: Job,
    library_search: OnceLock<Job>,
    imported: OnceLock<Job<Arc<Catalog>>>,
    /// The holes that this process has elaborated its way to, by text and offset.
    reached: Mutex<HashSet<(String, usize)>>,
}

impl Session {
    fn job(process: &Arc<Process>, request: Value) -> Job {
        let process = process.clone();
        job(async move { process.request(request, FILE_TIME).await.map(drop) })
    }

    fn forget(&self, text: &Text) {
        self.reached.lock().expect("not poisoned").retain(|(key, _)| key != text.key());
    }

    /// A request about the user's own text, which is sent only if the process lacks it.
    async fn ask_file(&self, text: &Text, mut request: Value) -> Result<Value> {
        request["document"] = text.key().into();
        match self.process.request(request.clone(), FILE_TIME).await {
            Err(Error::Checker(message)) if message == UNKNOWN_DOCUMENT => {
                self.forget(text);
                self.process.request(with_text(request, text), FILE_TIME).await
            }
            reply => reply,
        }
    }

    async fn holes(&self, text: &Text, span: Span, first_only: bool) -> Result<Value> {
        let request = json!({ "op": "holes", "span": span, "firstOnly": first_only });
        let holes = self.ask_file(text, request).await?;
        let mut reached = self.reached.lock().expect("not poisoned");
        if reached.len() > HOLES_REMEMBERED {
            reached.clear();
        }
        let starts = holes
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|hole| hole["span"]["start"].as_u64());
        reached.extend(starts.map(|start| (text.key().to_owned(), start as usize)));
        Ok(holes)
    }
}

pub(crate) struct WarmChecker {
    program: Built,
    setup: Arc<Setup>,
    /// Any text with the right header.
    header_text: Text,
    /// `bv_decide` talks to its solver through temporary files.
    needs_scratch: bool,
    /// One permit a core, shared by every checker.
    cores: Arc<Semaphore>,
    session: Mutex<Option<Arc<Session>>>,
}

impl WarmChecker {
    pub fn new(
        program: Built,
        setup: Arc<Setup>,
        text: &Text,
        needs_scratch: bool,
        cores: Arc<Semaphore>,
    ) -> WarmChecker {
        let (header_text, session) = (text.clone(), Mutex::new(None));
        WarmChecker { program, setup, header_text, needs_scratch, cores, session }
    }

    pub fn process(&self) -> Option<Arc<Process>> {
        let session = self.session.lock().expect("not poisoned");
        session.as_ref().map(|session| session.process.clone()).filter(|process| process.is_alive())
    }

    fn start(&self) -> std::io::Result<Session> {
        let Setup { file, project, module, .. } = &*self.setup;
        let mut command = self.program.command();
        let mut sandbox = Sandbox { readable: self.setup.readable(), writable: Vec::new() };
        sandbox.readable.push(self.program.folder.clone());
        if self.needs_scratch {
            let scratch = cache_folder().join("scratch");
            std::fs::create_dir_all(&scratch)?;
            command.env("TMPDIR", &scratch);
            sandbox.writable.push(scratch);
        }
        sandbox.confine(command.current_dir(&project.root))?;
        let process = Arc::new(Process::start(command)?);
        let load = json!({
            "op": "load", "file": file.to_string_lossy(), "text": &*self.header_text,
            "setup": module, "searchPath": project.default_search_path(),
        });
        let loaded = Session::job(&process, load);
        let (library_search, imported, reached) = Default::default();
        Ok(Session { process, loaded, library_search, imported, reached })
    }

    /// The running process with its imports loaded, started now if the last one is gone.
    async fn session(&self) -> Result<Arc<Session>> {
        let session = {
            let mut slot = self.session.lock().expect("not poisoned");
            match slot.as_ref().filter(|session| session.process.is_alive()) {
                Some(session) => session.clone(),
                None => {
                    let started = self.start().map_err(Error::at(&self.program.folder))?;
                    slot.insert(Arc::new(started)).clone()
                }
            }
        };
        match session.loaded.clone().await {
            Ok(()) => Ok(session),
            Err(error) => {
                session.process.kill("its imports did not load");
                Err(match error {
                    Error::Checker(message) => Error::Imports(self.setup.file.clone(), message),
                    other => other,
                })
            }
        }
    }

    /// Runs `exchange`, again on a new process if the one that it used died.
    async fn with_session<T, F>(&self, exchange: impl Fn(Arc<Session>) -> F) -> Result<T>
    where
        T: DeserializeOwned,
        F: Future<Output = Result<Value>>,
    {
        let mut restarts = 0;
        loop {
            match async { exchange(self.session().await?).await }.await {
                Err(Error::Crashed(_)) if restarts < RESTARTS => restarts += 1,
                reply => {
                    let reply = serde_json::from_value(reply?);
                    return reply.map_err(|error| Error::Checker(error.to_string()));
                }
            }
        }
    }

    async fn ask_file<T: DeserializeOwned>(&self, text: &Text, request: Value) -> Result<T> {
        let request = &request;
        self.with_session(|session| async move { session.ask_file(text, request.clone()).await })
            .await
    }

    /// Elaborates up to the hole. That takes the file's time, not the next candidate's.
    async fn reach(session: &Session, site: Site<'_>) -> Result<()> {
        let place = (site.text.key().to_owned(), site.hole.span.start);
        if !session.reached.lock().expect("not poisoned").contains(&place) {
            session.holes(site.text, site.hole.span, true).await?;
        }
        Ok(())
    }

    async fn ask_hole<T>(&self, site: Site<'_>, request: Value, time: Duration) -> Result<T>
    where
        T: DeserializeOwned,
    {
        let request = &at_hole(request, site);
        self.with_session(|session| async move {
            loop {
                WarmChecker::reach(&session, site).await?;
                let _core = self.cores.acquire().await;
                match session.process.request(request.clone(), time).await {
                    Err(Error::Checker(message)) if message == UNKNOWN_DOCUMENT => {
                        session.forget(site.text)
                    }
                    reply => return reply,
                }
            }
        })
        .await
    }
}

fn with_text(mut request: Value, text: &Text) -> Value {
    request["document"] = text.key().into();
    request["texts"][text.key()] = (**text).into();
    request
}

fn at_hole(mut request: Value, site: Site<'_>) -> Value {
    request["document"] = site.text.key().into();
    request["hole"] = site.hole.span.start.into();
    request["rules"] = json!(site.rules);
    request
}

fn on_path(operation: &str, path: &GoalPath, explain: bool) -> Value {
    let mut request = json!(path);
    request["op"] = operation.into();
    request["explain"] = explain.into();
    request
}

fn splicing(operation: &str, purpose: &str, splice: &Splice) -> Value {
    json!({
        "op": operation, "purpose": purpose, "text": &*splice.text, "key": splice.text.key(),
        "helpers": splice.helpers, "proof": splice.proof,
    })
}

#[async_trait]
impl Checker for WarmChecker {
    fn keeps_goals(&self) -> bool {
        true
    }

    async fn holes(&self, text: &Text, span: Span, first_only: bool) -> Result<Vec<HoleInfo>> {
        self.with_session(|session| async move { session.holes(text, span, first_only).await })
            .await
    }

    async fn notes(&self, text: &Text, span: Span) -> Result<Vec<Note>> {
        self.ask_file(text, json!({ "op": "notes", "span": span })).await
    }

    async fn axioms(&self, text: &Text, span: Span) -> Result<Vec<AxiomReport>> {
        self.ask_file(text, json!({ "op": "axioms", "span": span })).await
    }

    async fn facts(&self, site: Site<'_>, path: &GoalPath, explain: bool) -> Result<Vec<Facts>> {
        self.ask_hole(site, on_path("facts", path, explain), FILE_TIME).await
    }

    async fn outlook(&self, site: Site<'_>, path: &GoalPath) -> Result<Vec<Facts>> {
        self.ask_hole(site, on_path("outlook", path, false), FILE_TIME).await
    }

    async fn imported_theorems(&self, site: Site<'_>) -> Result<Arc<Catalog>> {
        let session = self.session().await?;
        let reading = session.imported.get_or_init(|| {
            let request = at_hole(with_text(json!({ "op": "imported" }), site.text), site);
            let process = session.process.clone();
            job(async move {
                let listing = process.request(request, FILE_TIME).await?;
                let parsing = tokio::task::spawn_blocking(move || Catalog::parse(&listing));
                parsing.await.map(Arc::new).map_err(|error| Error::Crashed(error.to_string()))
            })
        });
        reading.clone().await
    }

    async fn theorems_above(&self, site: Site<'_>) -> Result<Catalog> {
        Ok(Catalog::parse(&self.ask_hole(site, json!({ "op": "above" }), FILE_TIME).await?))
    }

    async fn probe(
        &self,
        site: Site<'_>,
        path: &GoalPath,
        wanted: &[Wanted],
    ) -> Result<Vec<Option<Fit>>> {
        let mut request = on_path("probe", path, false);
        request["wanted"] = json!(wanted);
        self.ask_hole(site, request, FILE_TIME).await
    }

    async fn warm_library_search(&self, site: Site<'_>) -> Result<()> {
        self.with_session(|session| async move {
            let job = session.library_search.get_or_init(|| {
                let request = at_hole(with_text(json!({ "op": "warm" }), site.text), site);
                Session::job(&session.process, request)
            });
            job.clone().await.map(|()| Value::Null)
        })
        .await
    }

    async fn attempt(
        &self,
        site: Site<'_>,
        path: &GoalPath,
        candidate: &str,
        limits: Limits,
    ) -> Result<Attempt> {
        let mut request = on_path("attempt", path, limits.explain);
        request["candidate"] = candidate.into();
        request["heartbeats"] = limits.heartbeats.into();
        self.ask_hole(site, request, limits.time).await
    }

    async fn draft(&self, site: Site<'_>, splice: &Splice, time: Duration) -> Verdict<Vec<Note>> {
        self.ask_hole(site, splicing("draft", "scratch", splice), time).await
    }

    async fn audit(&self, site: Site<'_>, splice: &Splice, time: Duration) -> Verdict<Audit> {
        self.ask_hole(site, splicing("audit", "final", splice), time).await
    }

    async fn confirm(&self, old: &Text, new: &Text, start: usize, adds_names: bool) -> Verdict<()> {
        let request = json!({
            "op": "confirm", "edited": new.key(), "texts": { new.key(): &**new }, "start": start,
            "addsNames": adds_names,
        });
        self.ask_file(old, request).await
    }
}
