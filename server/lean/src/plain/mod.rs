//! The fallback for a Lean that cannot build our checker: every question is a run of plain `lean`.
//!
//! It uses none of Lean's internals. Where it cannot tell, it refuses or says `conditional`.

mod policy;
mod probe;
mod run;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Semaphore;

pub use self::probe::parse_axioms;
use self::probe::{Answers, OTHER_AXIOM, Probe, THIS_AXIOM, THIS_HOLE, is_goal};
use self::run::Lean;
use crate::checker::*;
use crate::layout::hang;
use crate::outline::{Declaration, Header, declaration_at, declarations};
use crate::scan::code_tokens;
use crate::setup::Setup;
use crate::text::{Edit, Span, Text, position_of};
use crate::{Error, Result};

pub(crate) struct PlainChecker {
    lean: Lean,
}

fn first_error(notes: &[Note], from: usize) -> Option<&Note> {
    notes.iter().find(|note| note.severity == Severity::Error && note.span.start >= from)
}

fn rejected<T>(message: impl Into<String>) -> Verdict<T> {
    Ok(Err(Refusal::Rejected { message: message.into() }))
}

fn declaration_of(site: Site<'_>) -> Result<(Declaration, Vec<Span>)> {
    let declaration = declaration_at(site.text, site.hole.span.start)
        .ok_or(Error::NeedsChecker("a hole outside a plain declaration"))?;
    let others = declaration.holes.iter().copied().filter(|&span| span != site.hole.span).collect();
    Ok((declaration, others))
}

impl PlainChecker {
    pub fn new(setup: Arc<Setup>, cores: Arc<Semaphore>) -> Result<PlainChecker> {
        let replayer = setup.project.toolchain.tool_path("leanchecker");
        if !replayer.exists() {
            let reason = "it is missing, and proofs cannot be verified without it; update Lean";
            return Err(Error::BrokenToolchain(replayer, reason.to_owned()));
        }
        Ok(PlainChecker { lean: Lean { setup, cores } })
    }

    async fn probe(&self, probe: Probe, time: Duration) -> Result<Vec<Note>> {
        Ok(probe.restore(self.lean.check(&probe.text, false, time).await?.notes))
    }

    /// Checks the declaration with `filling` in the hole; with `replay`, in the kernel again too.
    async fn examine(
        &self,
        site: Site<'_>,
        filling: Edit,
        replay: bool,
        time: Duration,
    ) -> Verdict<Answers> {
        let (declaration, others) = declaration_of(site)?;
        let (naming, questions) = probe::questions(site.text, &declaration);
        let moved = naming.as_ref().map_or(0, |edit| edit.text.len() - edit.span.range().len());
        let filled = Span::at(filling.span.start + moved, filling.text.len());
        let edits = naming.into_iter().chain([filling]).collect();
        let probe = Probe::new(site.text, declaration.span.stop, &others, edits, &questions);
        let checked = self.lean.check(&probe.text, replay, time).await?;
        let notes = probe.restore(checked.notes);
        if let Some(error) = first_error(&notes, declaration.span.start) {
            return Ok(Err(Refusal::Layout { message: error.text.clone() }));
        }
        if first_error(&notes, 0).is_some() {
            return Err(Error::NeedsChecker("a proof below an error in the same file"));
        }
        let has_sorry = |note: &Note| note.text.starts_with("declaration uses");
        if notes.iter().any(|note| note.span.start >= declaration.span.start && has_sorry(note)) {
            return rejected("the proof leaves a `sorry` behind");
        }
        if replay && let Some(objection) = self.lean.replay(checked.compiled.path(), time).await? {
            return rejected(format!("the kernel refuses the proof: {objection}"));
        }
        let unreadable = || Error::NeedsChecker("reading this Lean's list of axioms");
        probe::answers(&notes, filled).map(Ok).ok_or_else(unreadable)
    }
}

#[async_trait]
impl Checker for PlainChecker {
    fn keeps_goals(&self) -> bool {
        false
    }

    async fn holes(&self, text: &Text, span: Span, first_only: bool) -> Result<Vec<HoleInfo>> {
        let is_wanted = |hole: &Span| hole.overlaps(span);
        let mut wanted = declarations(text);
        wanted.retain(|declaration| declaration.holes.iter().any(is_wanted));
        let Some(end) = wanted.last().map(|last| last.span.stop) else { return Ok(Vec::new()) };
        let all = wanted.iter().flat_map(|it| it.holes.iter().copied()).collect::<Vec<_>>();
        let notes = self.probe(Probe::new(text, end, &all, Vec::new(), ""), FILE_TIME).await?;
        if let Some(error) =
            first_error(&notes, 0).filter(|it| it.span.start <= Header::parse(text).1)
        {
            return Err(Error::Imports(self.lean.setup.file.clone(), error.text.clone()));
        }
        let mut holes = Vec::new();
        for declaration in &wanted {
            let error = first_error(&notes, declaration.span.start)
                .filter(|error| error.span.start <= declaration.span.stop);
            for &span in declaration.holes.iter().filter(|hole| is_wanted(hole)) {
                let here = || notes.iter().filter(|note| note.span.start == span.start);
                let says = |text: &str| here().any(|note| note.text == text);
                let goals = here().filter(|note| is_goal(note)).map(|note| note.text.clone());
                let goals = goals.collect::<Vec<_>>();
                if goals.is_empty() && error.is_none() {
                    continue;
                }
                let previous = code_tokens(&text[declaration.span.start..span.start]).last();
                holes.push(HoleInfo {
                    span,
                    command: declaration.span,
                    is_tactic: says("amends: tactic"),
                    is_argument: !previous
                        .is_some_and(|it| [":=", "=>", "⟨", ",", "("].contains(&it.text)),
                    is_proposition: !says("amends: data"),
                    declaration: declaration.name.map(|name| text[name.range()].to_owned()),
                    goals,
                    error: error.map(|error| error.text.clone()),
                });
            }
            if first_only && !holes.is_empty() {
                break;
            }
        }
        Ok(holes)
    }

    async fn notes(&self, text: &Text, span: Span) -> Result<Vec<Note>> {
        let mut notes = self.lean.check(text, false, FILE_TIME).await?.notes;
        notes.retain(|note| span.touches(note.span.start));
        Ok(notes)
    }

    async fn axioms(&self, _: &Text, _: Span) -> Result<Vec<AxiomReport>> {
        Err(Error::NeedsChecker("listing axioms"))
    }

    /// Reads the printed goal: the file's definitions that it names, and its numbers and lists.
    async fn facts(&self, site: Site<'_>, _: &GoalPath, _: bool) -> Result<Vec<Facts>> {
        let text = &site.text[..site.hole.command.start];
        let defined =
            declarations(text).into_iter().filter(|it| &text[it.keyword.range()] == "def");
        let defined = defined.filter_map(|it| Some(&text[it.name?.range()])).collect::<Vec<_>>();
        let describe = |goal: &String| {
            let mentioned =
                defined.iter().filter(|name| code_tokens(goal).any(|it| it.text == **name));
            let definition = |name: &&str| Definition {
                name: name.to_string(),
                is_nearby: true,
                is_mentioned: true,
                in_target: true,
                ..Definition::default()
            };
            let binders = goal.lines().filter_map(|line| line.split_once(" : "));
            let locals = binders.flat_map(|(names, kind)| {
                let head = kind.split(' ').next().unwrap_or_default();
                names.split(' ').map(move |name| Local {
                    name: (!name.contains('✝')).then(|| name.to_owned()),
                    head: head.to_owned(),
                    in_target: true,
                    is_recursive: matches!(head, "Nat" | "ℕ" | "List"),
                    ..Local::default()
                })
            });
            let definitions = mentioned.map(definition).collect();
            Facts { locals: locals.collect(), definitions, ..Facts::default() }
        };
        Ok(site.hole.goals.iter().map(describe).collect())
    }

    async fn warm_library_search(&self, _: Site<'_>) -> Result<()> {
        Ok(())
    }

    async fn attempt(
        &self,
        site: Site<'_>,
        path: &GoalPath,
        candidate: &str,
        limits: Limits,
    ) -> Result<Attempt> {
        if !path.is_root() {
            return Err(Error::NeedsChecker("going on from a goal"));
        }
        if let Some(message) = policy::objection(candidate, site.rules, false) {
            return Ok(Attempt::Rejected { message });
        }
        let (declaration, others) = declaration_of(site)?;
        let margin = position_of(site.text, site.hole.span.start).1 + 2;
        let mut first_message = None;
        for is_term in [false, true] {
            // The brackets show that the text is tactics and nothing more.
            let opening = if site.hole.is_tactic { "(amends_try (" } else { "(by amends_try (" };
            let opening = format!("{opening}{}", if is_term { "exact" } else { "" });
            let text = hang(&format!("{opening}\n{candidate}\n))"), margin + 24);
            let filled = Span::at(site.hole.span.start, text.len());
            let edits = vec![Edit { span: site.hole.span, text }];
            let probe = Probe::new(site.text, declaration.span.stop, &others, edits, "");
            let notes = self.probe(probe, limits.time).await?;
            if let Some(error) = first_error(&notes, declaration.span.start) {
                first_message.get_or_insert(error.text.clone());
                if error.text.starts_with("unknown tactic") || error.text.starts_with("unexpected")
                {
                    continue;
                }
                return Ok(Attempt::Failed { message: error.text.clone() });
            }
            let inside = || notes.iter().filter(|note| filled.range().contains(&note.span.start));
            let found = inside().filter_map(|note| note.text.strip_prefix("Try this:"));
            let search = code_tokens(candidate).find(|token| token.text.ends_with('?'));
            let suggestions = search.into_iter().flat_map(|search| {
                let text = |found: &str| found.trim().trim_start_matches("[apply] ").to_owned();
                found.clone().map(move |found| Suggestion { span: search.span, text: text(found) })
            });
            let goals = inside().filter(|note| is_goal(note));
            let goals =
                goals.map(|note| GoalLeft { text: note.text.clone(), ..GoalLeft::default() });
            let (goals, suggestions) = (goals.collect(), suggestions.collect());
            return Ok(Attempt::Ran(Ran { goals, is_term, suggestions, ..Ran::default() }));
        }
        Ok(Attempt::Unparsed { message: first_message.unwrap_or_default() })
    }

    async fn draft(&self, _: Site<'_>, _: &Splice, _: Duration) -> Verdict<Vec<Note>> {
        Err(Error::NeedsChecker("a sketch or a helper lemma"))
    }

    async fn audit(&self, site: Site<'_>, splice: &Splice, time: Duration) -> Verdict<Audit> {
        let has_unknown = |goal: &String| code_tokens(goal).any(|token| token.text == "?");
        if site.hole.goals.iter().any(has_unknown) {
            return Err(Error::NeedsChecker("a goal that shares an unknown with others"));
        }
        // Statements can only be compared as text here, which a helper could fool.
        let Some(proof) = splice.proof.filter(|_| splice.helpers.is_empty()) else {
            return Err(Error::NeedsChecker("a helper lemma"));
        };
        if let Some(objection) = policy::objection(&splice.text[proof.range()], site.rules, true) {
            return rejected(objection);
        }
        let start = site.text[..site.hole.span.start].trim_end_matches(' ').len().min(proof.start);
        let span = Span::new(start, site.hole.span.stop);
        let filling = Edit { span, text: splice.text[start..proof.stop].to_owned() };
        let marker = Edit { span: site.hole.span, text: THIS_HOLE.to_owned() };
        let (was, now) = tokio::try_join!(
            self.examine(site, marker, false, time),
            self.examine(site, filling, true, time)
        )?;
        let (was, now) = match (was, now) {
            (Ok(was), Ok(now)) => (was, now),
            (_, Err(refusal)) | (Err(refusal), _) => return Ok(Err(refusal)),
        };
        let is = |axiom: &String, name: &str| axiom.ends_with(name);
        if !was.axioms.iter().any(|axiom| is(axiom, THIS_AXIOM)) {
            return Err(Error::NeedsChecker("a hole that its declaration does not use"));
        }
        if was.statement != now.statement {
            return rejected("the statement would change");
        }
        if was.goals != now.goals {
            return rejected("the proof changes the goal of another hole");
        }
        let mut assumes = Vec::new();
        for axiom in now.axioms.iter().filter(|axiom| !site.rules.axioms.contains(axiom)) {
            let is_native = axiom.contains("._native.") || axiom.contains("ofReduce");
            if is(axiom, OTHER_AXIOM) && was.axioms.contains(axiom)
                || is_native && site.rules.native
            {
                continue;
            }
            if is_native || axiom.contains("_amends") {
                return rejected(format!("the proof adds the axiom `{axiom}`"));
            }
            assumes.push(axiom.replace("sorryAx", "a declaration that is still `sorry`"));
        }
        Ok(Ok(Audit { assumes, adds_names: false }))
    }

    async fn confirm(&self, old: &Text, new: &Text, _: usize, _: bool) -> Verdict<()> {
        let errors = async |text: &Text| -> Result<Vec<String>> {
            let notes = self.lean.check(text, false, FILE_TIME).await?.notes.into_iter();
            Ok(notes
                .filter(|note| note.severity == Severity::Error)
                .map(|note| note.text)
                .collect())
        };
        let now = errors(new).await?;
        if !now.is_empty() && now != errors(old).await? {
            let message = format!("the proof breaks a later declaration: {}", now[0]);
            return Ok(Err(Refusal::Failed { message }));
        }
        Ok(Ok(()))
    }
}
