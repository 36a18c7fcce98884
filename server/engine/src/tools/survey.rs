//! The tools that look at goals, files, projects and libraries.

use std::path::PathBuf;
use std::time::Duration;

use amends_lean::scan::{Kind, code_tokens};
use amends_lean::text::position_of;
use amends_lean::{
    Attempt, Candidate, Document, GoalPath, Hole, LAKEFILES, Limits, Project, Rules, Severity,
    platform, read_text_file,
};
use amends_protocol::{SearchHit, SearchMode};
use serde_json::{Value, json};

use super::Toolbox;
use super::definitions::{At, Scope};
use crate::prompts::tail;
use crate::run::Brief;
use crate::{CANDIDATE_TIME, Error, Question, Result, Target, lemmas, listing_of, select, sketch};

const BUILD_TIME: Duration = Duration::from_secs(30 * 60);
const MOST_RESULTS: usize = 50;

fn listings(holes: &[Hole]) -> Vec<Value> {
    holes.iter().map(|hole| json!(listing_of(hole, hole.document().path()))).collect()
}

/// Whether a file at `path` has a `sorry` that Lean may have been told to keep quiet about.
fn hides_sorry(project: &Project, path: PathBuf) -> Result<bool> {
    let is_quiet = |text: &str| text.contains("warn.sorry");
    let lakefiles = LAKEFILES.iter().flat_map(|name| read_text_file(&project.root.join(name)));
    let all_are_quiet = { lakefiles }.any(|text| is_quiet(&text));
    let files = select(&[Target { path, line: None, column: None }])?;
    Ok(files.iter().any(|file| all_are_quiet || is_quiet(file.source.text())))
}

impl Toolbox {
    async fn document(&self, at: &At) -> Result<Document> {
        let (path, source) = self.lean_file(at)?;
        self.open(&path, &source).await
    }

    /// The file's messages and holes. It is `ok` only with no error and no `sorry` of any spelling.
    async fn survey(&self, at: &At) -> Result<Value> {
        let document = self.document(at).await?;
        let whole = document.text().span();
        let (notes, holes) = (document.notes(whole).await?, document.holes(whole).await?);
        let describe = |note: &amends_lean::Note| {
            let (line, column) = position_of(document.text(), note.span.start.min(whole.stop));
            json!({ "line": line, "column": column, "severity": note.severity, "text": note.text })
        };
        let mut unproved =
            if document.keeps_goals() { document.axioms(whole).await? } else { Vec::new() };
        unproved.retain(|report| report.axioms.iter().any(|axiom| axiom == "sorryAx"));
        let has_error = notes.iter().any(|note| {
            note.severity == Severity::Error || note.text.starts_with("declaration uses")
        });
        Ok(json!({
            "ok": !has_error && holes.is_empty() && unproved.is_empty(),
            "diagnostics": notes.iter().map(describe).collect::<Vec<_>>(),
            "holes": listings(&holes),
            "rest_on_sorry": unproved.iter().map(|report| &report.declaration).collect::<Vec<_>>(),
        }))
    }

    pub(super) async fn verify_on_disk(&self, at: &At, scope: Scope) -> Result<Value> {
        if scope == Scope::File {
            return self.survey(at).await;
        }
        let project = Project::find(&self.path(at.file.as_deref())?)?;
        if !project.has_lakefile {
            return Err(Error::Input(format!(
                "{} has no lakefile, so there is nothing to build",
                project.root.display()
            )));
        }
        let mut lake = project.fetching_lake();
        lake.arg("build");
        let mut subject = project.root.clone();
        if scope == Scope::Module {
            subject = self.lean_file(at)?.0;
            lake.arg(&subject);
        }
        let output = tokio::time::timeout(BUILD_TIME, platform::run(lake, "")).await;
        let output = output
            .map_err(|_| amends_lean::Error::Timeout(BUILD_TIME))?
            .map_err(amends_lean::Error::at(&project.root))?;
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let has_sorry = log.contains("declaration uses") || hides_sorry(&project, subject)?;
        let built = output.status.success();
        Ok(json!({
            "ok": built && !has_sorry, "built": built, "has_sorry": has_sorry,
            "log": tail(&log, 20_000),
        }))
    }

    pub(super) async fn inspect(&self, at: &At, after: &str) -> Result<Value> {
        if self.run().is_none() && at.line.is_none() && after.is_empty() {
            return self.survey(at).await;
        }
        let hole = self.hole_for(at, after).await?;
        if after.is_empty() {
            return Ok(json!({ "goals": hole.goals, "error": hole.obstacle() }));
        }
        let limits = Limits { time: CANDIDATE_TIME, heartbeats: 0, explain: true };
        Ok(match hole.attempt(&GoalPath::root(), &Candidate::new(after).proof, limits).await? {
            Attempt::Ran(ran) if ran.goals.is_empty() => {
                json!({ "goals": [], "note": "No goals are left, but this is not verified yet." })
            }
            Attempt::Ran(ran) => {
                json!({ "goals": ran.goals.iter().map(|goal| &goal.text).collect::<Vec<_>>() })
            }
            Attempt::Unparsed { message }
            | Attempt::Rejected { message }
            | Attempt::Failed { message } => json!({ "error": message }),
        })
    }

    pub(super) async fn proof_context(&self, at: &At) -> Result<Value> {
        let hole = self.hole(at).await?;
        let Brief { scope, declaration, goals, definitions, .. } = Brief::of(&hole).await?;
        let facts =
            hole.facts(&GoalPath::root(), false).await?.into_iter().next().unwrap_or_default();
        let related = crate::automation::related_lemmas(&facts, true);
        let above = lemmas::split(&hole.document().text()[..hole.command.start]);
        let similar =
            above.iter().filter(|item| related.iter().any(|name| name.ends_with(&item.name)));
        Ok(json!({
            "declaration": declaration, "scope": scope, "goals": goals, "definitions": definitions,
            "related_theorems": similar.map(|item| &item.text).collect::<Vec<_>>(),
        }))
    }

    pub(super) async fn axioms(&self, at: &At, name: Option<String>) -> Result<Value> {
        let Some(name) = name else {
            let document = self.document(at).await?;
            return Ok(json!({ "declarations": document.axioms(document.text().span()).await? }));
        };
        if !matches!(code_tokens(&name).collect::<Vec<_>>()[..], [token] if token.kind == Kind::Word)
        {
            return Err(Error::Input("`name` must be the name of one declaration".to_owned()));
        }
        let hole = self.anchor(at, "").await?;
        let query = lemmas::with_stored(
            &self.lemmas(&hole),
            &Candidate::with_helpers(&format!("#print axioms {name}"), ""),
        );
        let draft = hole
            .draft(&query, sketch::PROOF_TIME)
            .await?
            .map_err(|it| Error::Input(sketch::feedback_on(&it)))?;
        let answer = draft.notes.last().map(|note| note.text.as_str()).unwrap_or_default();
        let axioms = amends_lean::parse_axioms(answer).ok_or(Error::Input(answer.to_owned()))?;
        let settings = self.settings(hole.document().path())?;
        let rules = Rules::new(&settings.allowed_axioms, settings.allow_native);
        let is_proved = axioms.iter().all(|it| rules.allows(it));
        Ok(json!({ "declaration": name, "is_proved": is_proved, "axioms": axioms }))
    }

    pub(super) async fn search(
        &self,
        at: &At,
        query: &str,
        mode: SearchMode,
        limit: Option<usize>,
    ) -> Result<Value> {
        let library = self
            .engine
            .library
            .as_ref()
            .ok_or(Error::Input("search is not available".to_owned()))?;
        let limit = limit.unwrap_or(8).clamp(1, MOST_RESULTS);
        let has_hole = self.run().map_or(at.line.is_some(), |run| run.hole.is_some());
        let mut question =
            match (has_hole || query.trim().is_empty() && at.file.is_some(), &at.file) {
                (true, _) => crate::run::premise_question(&self.hole(at).await?, limit).await?,
                (false, Some(_)) => {
                    let (path, source) = self.lean_file(at)?;
                    Question {
                        place: Some((source.text().clone(), source.text().len())),
                        ..Question::new(&path, "", mode, limit)
                    }
                }
                (false, None) => Question::new(&self.path(None)?, "", mode, limit),
            };
        if !query.trim().is_empty() {
            (question.query, question.mode, question.constants) =
                (query.to_owned(), mode, Vec::new());
        }
        // A worker cannot add an import, so what needs one is no use to it.
        question.imported_only = self.run().is_some() && has_hole;
        let answer = library.search_when_ready(question).await.map_err(Error::Input)?;
        Ok(match self.run() {
            None => json!(answer),
            Some(_) if answer.results.is_empty() => json!("Nothing matches."),
            Some(_) => json!(answer.results.iter().map(SearchHit::describe).collect::<Vec<_>>()),
        })
    }

    pub(super) async fn sorries(&self, file: Option<String>) -> Result<Value> {
        let target = file.as_deref().map(Target::parse).map_or_else(Target::project, Ok)?;
        let mut holes = Vec::new();
        let files = select(&[target])?;
        for file in &files {
            let _visit = self.engine.pool.visit(&file.path, files.len());
            holes.extend(listings(&file.holes(&self.open(&file.path, &file.source).await?).await?));
        }
        Ok(json!({ "holes": holes }))
    }

    pub(super) fn capabilities(&self, file: Option<String>) -> Result<Value> {
        let path = self.path(file.as_deref())?;
        let project = Project::find(&path);
        let index = self
            .engine
            .library
            .as_ref()
            .filter(|_| project.is_ok())
            .map(|it| it.prepare(&path).borrow().clone());
        let problems = [
            project.as_ref().err().map(ToString::to_string),
            index.as_ref().and_then(|it| it.error.clone()),
        ];
        Ok(json!({
            "amends": env!("CARGO_PKG_VERSION"),
            "project": Project::root_of(&path),
            "has_lakefile": project.as_ref().ok().map(|project| project.has_lakefile),
            "lean": project.as_ref().ok().map(|project| &project.toolchain.version),
            "checker_is_compiled": project.as_ref().ok().map(|project| !self.engine.pool.needs_build(project)),
            "search_is_ready": index.as_ref().is_some_and(|index| index.is_ready),
            "tools": self.specs().into_iter().map(|spec| spec.name).collect::<Vec<_>>(),
            "problems": problems.into_iter().flatten().collect::<Vec<_>>(),
        }))
    }
}
