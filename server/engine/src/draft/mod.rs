//! From prose to a Lean statement that compiles in its context.

mod place;
mod statement;
mod traps;

use std::path::Path;

use amends_lean::scan::without_comments;
use amends_lean::{Candidate, Draft, Hole, Source, Span};
use amends_llm::Request;
use amends_protocol::{Drafted, RunEvent, RunSummary, SearchHit, SearchMode, Settings};
use minijinja::context;
use minijinja::value::Serde;

pub use self::place::{Placement, comment_at, end_of_file, paragraph_at};
use self::statement::Statement;
pub use self::statement::docstring;
use crate::run::{Brief, Run};
use crate::sketch::{PROOF_TIME, feedback_on};
use crate::{Context, Engine, Error, Question, Result};

/// One statement, not a chapter: `formalize` takes whole documents.
pub const MOST_PROSE_BYTES: usize = 16 << 10;
const ANCHOR: &str = "example : True := sorry";

/// A hole that stands for the place `offset` of `text`, where a new declaration may begin.
pub async fn anchor(
    engine: &Engine,
    path: &Path,
    text: &str,
    offset: usize,
    settings: &Settings,
) -> Result<Hole> {
    let source = Source::new(format!("{}\n\n{ANCHOR}", &text[..offset]));
    let end = Span::at(source.text().len() - 1, 1);
    let hole = engine.open(path, source.text(), settings).await?.first_hole(end).await?;
    hole.filter(|hole| hole.error.is_none()).ok_or(Error::Input(
        "Lean cannot begin a declaration here; mend the text just above".to_owned(),
    ))
}

/// Elaborates `code` above `anchor`, running none of it. The inner error is worded for a model.
pub async fn compile(anchor: &Hole, code: &str) -> Result<Result<Draft, String>> {
    let draft = match anchor.draft(&Candidate::with_helpers(code, ""), PROOF_TIME).await? {
        Ok(draft) => draft,
        Err(refusal) => return Ok(Err(feedback_on(&refusal))),
    };
    let errors = draft.errors().take(5).map(|error| error.text.clone()).collect::<Vec<_>>();
    Ok(if errors.is_empty() { Ok(draft) } else { Err(errors.join("\n\n")) })
}

/// Drafts a statement of `prose` for the place `offset` in the Lean file at `path`.
pub async fn draft(
    context: &Context,
    settings: &Settings,
    (path, text, offset): (&Path, &str, usize),
    prose: &str,
) -> Result<(Drafted, RunSummary)> {
    if prose.trim().is_empty() || prose.len() > MOST_PROSE_BYTES {
        let most = MOST_PROSE_BYTES >> 10;
        return Err(Error::Input(format!("give the prose of one statement, in at most {most} kB")));
    }
    if !settings.names_model() {
        return Err(Error::Input("prose needs a model; name one with --model".to_owned()));
    }
    crate::check_provers(settings)?;
    context.activity(context.engine.opening_activity(path));
    let anchoring = anchor(&context.engine, path, text, offset, settings);
    let anchor = context.unless_stopped(anchoring).await??;
    let root = &anchor.document().project().root;
    let run = Run::for_workflow(context, settings, root, "draft", prose).await?;
    let wanted = Wanted { prose, guidance: "", calls: "", below: &text[offset..] };
    let drafted = run.perform(async { run.draft(&anchor, wanted).await?.map_err(Error::Stuck) });
    Ok((drafted.await?, run.summary()))
}

#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    /// It becomes the docstring.
    pub prose: &'a str,
    /// More for the drafting model, such as a name to use or a reviewer's objection.
    pub guidance: &'a str,
    /// What the names of its calls begin with, if one run drafts several statements.
    pub calls: &'a str,
    /// The rest of the file, whose names are taken.
    pub below: &'a str,
}

impl Run {
    /// Proposes, and goes back with Lean's errors. The inner error says why no round compiled.
    pub(crate) async fn draft(
        &self,
        anchor: &Hole,
        wanted: Wanted<'_>,
    ) -> Result<Result<Drafted, String>> {
        let Wanted { prose, guidance, calls, below } = wanted;
        let place = Brief::of(anchor).await?;
        let (mut failure, rounds) = (None, self.settings.repair_rounds.max(1));
        for round in 1..=rounds {
            let call = format!("{calls}statement-{round}");
            let related = self.declarations_about(anchor, prose).await;
            let values = context! { prose, guidance, place => Serde(&place), related, failure => Serde(&failure) };
            let asker = self.asker(&self.models.planner, &call);
            let reply = self.ask_afresh(asker, "statement.md", values, &Request::default()).await?;
            let feedback = match Statement::read(&reply.text, anchor.document().text(), below) {
                Ok(statement) => match compile(anchor, &statement.documented(prose)).await? {
                    Ok(draft) => {
                        let describing = self.describe(anchor, &draft, &statement, wanted);
                        return Box::pin(describing).await.map(Ok);
                    }
                    Err(errors) => errors,
                },
                Err(reason) => reason,
            };
            let proof = crate::reply::lean_blocks(&reply.text).pop().unwrap_or(reply.text);
            self.record(RunEvent::AttemptFailed {
                proof: proof.clone(),
                feedback: feedback.clone(),
            })?;
            failure = Some((proof, feedback));
        }
        let last = failure.unwrap_or_default().1;
        Ok(Err(format!("no statement compiled in {rounds} rounds. The last error: {last}")))
    }

    /// Adds the back-translation and the warnings.
    async fn describe(
        &self,
        anchor: &Hole,
        draft: &Draft,
        statement: &Statement,
        wanted: Wanted<'_>,
    ) -> Result<Drafted> {
        let goal = draft.document.holes(draft.helpers).await?.pop();
        let definitions = match &goal {
            Some(goal) => Brief::of(goal).await?.definitions,
            None => Vec::new(),
        };
        // The reader sees no comment and no theorem's name, since both tell what was meant.
        let values = context! {
            code => statement.anonymous(),
            scope => Brief::of(anchor).await?.scope,
            goal => goal.as_ref().map(Hole::goal),
            definitions => definitions.iter().map(|it| without_comments(it)).collect::<Vec<_>>(),
        };
        let call = format!("{}back-translation", wanted.calls);
        let (asker, base) = (self.asker(&self.models.worker, &call), Request::default());
        let (reading, warnings) = futures::try_join!(
            Box::pin(self.ask_afresh(asker, "back_translation.md", values, &base)),
            Box::pin(traps::find(self, anchor, draft, statement, goal.as_ref())),
        )?;
        Ok(Drafted {
            prose: wanted.prose.trim().to_owned(),
            code: statement.documented(wanted.prose),
            statement: statement.code(),
            name: statement.name.clone(),
            back_translation: reading.text.trim().to_owned(),
            warnings,
        })
    }

    /// What the index has on the prose, if it is ready. No prompt waits for it.
    async fn declarations_about(&self, anchor: &Hole, prose: &str) -> Vec<String> {
        let (path, text) = (anchor.document().path(), anchor.document().text());
        let library = self.context.engine.library.as_ref().filter(|_| self.settings.premises);
        let Some(library) = library.filter(|it| it.prepare(path).borrow().is_ready) else {
            return Vec::new();
        };
        let question = Question {
            place: Some((text.clone(), anchor.span.start)),
            imported_only: true,
            ..Question::new(path, &crate::prompts::head(prose, 1000), SearchMode::Text, 12)
        };
        let hits = library.search(question).await.map(|it| it.results).unwrap_or_default();
        hits.iter().map(SearchHit::line).collect()
    }
}
