//! Replaces a proof that is there by a better one: shorter, mended, clearer, or with fewer axioms.
//!
//! The proof is taken out, and what is found for the hole goes through the gate like any other.
//! The last layer then compares the result with the file as it was.

mod ask;
mod golf;
mod mend;
mod pace;
mod script;

use std::path::Path;
use std::time::Duration;

use amends_lean::outline::{declaration_at, possible_holes};
use amends_lean::scan::{Kind, code_tokens, tokens};
use amends_lean::text::position_of;
use amends_lean::{
    Attempt, Audited, Candidate, Document, GoalPath, Hole, Judgement, Limits, Note, Rules,
    Severity, Span,
};
use amends_protocol::{HolePlace, HoleReport, Settings};

use self::pace::Pace;
pub use self::script::proofs;
use crate::reply::excerpt;
use crate::sketch::{PROOF_TIME, feedback_on};
use crate::{Context, Error, Found, Outcome, Result, Solved};

#[derive(Debug, Clone, PartialEq)]
pub enum Rework {
    Golf,
    Repair,
    Refactor,
    /// These axioms; with none, all but Lean's standard three.
    Eliminate(Vec<String>),
}

impl Rework {
    pub fn workflow(&self) -> &'static str {
        match self {
            Rework::Golf => "golf",
            Rework::Repair => "repair",
            Rework::Refactor => "refactor",
            Rework::Eliminate(_) => "eliminate",
        }
    }

    pub fn settings(&self, settings: Settings) -> Result<Settings> {
        match self {
            Rework::Refactor if !settings.names_model() => {
                Err(Error::Input("`refactor` needs a model; name one with --model".to_owned()))
            }
            Rework::Eliminate(named) if named.is_empty() => {
                Ok(Settings { allowed_axioms: Vec::new(), allow_native: false, ..settings })
            }
            _ => Ok(settings),
        }
    }

    async fn unwanted_axioms(&self, document: &Document, span: Span) -> Result<Vec<String>> {
        let Rework::Eliminate(named) = self else { return Ok(Vec::new()) };
        let is_unwanted = |axiom: &String| match named.is_empty() {
            true => !Rules::default().allows(axiom) && axiom != "sorryAx",
            false => named.contains(axiom),
        };
        Ok(document
            .axioms(span)
            .await?
            .into_iter()
            .flat_map(|it| it.axioms)
            .filter(is_unwanted)
            .collect())
    }
}

fn is_fault(note: &Note) -> bool {
    note.severity == Severity::Error || mend::successor(note).is_some()
}

/// Reports for the errors that no change to a proof can mend.
pub(crate) async fn errors_outside_proofs(
    document: &Document,
    file: &Path,
) -> Result<Vec<HoleReport>> {
    let (text, notes) = (document.text(), document.notes(document.text().span()).await?);
    let proofs = proofs(text);
    let errors = notes.into_iter().filter(|it| {
        it.severity == Severity::Error && !proofs.iter().any(|proof| proof.touches(it.span.start))
    });
    let report = |error: Note| {
        let (line, column) = position_of(text, error.span.start.min(text.len()));
        let place = HolePlace { file: file.to_owned(), line, column, ..HolePlace::default() };
        Solved::from(Outcome::Error(format!("this is not in a proof: {}", error.text))).report(
            place,
            Duration::ZERO,
            false,
        )
    };
    Ok(errors.map(report).collect())
}

/// A proof that is to be replaced.
pub struct Site {
    rework: Rework,
    /// Where the proof stood, in the text without it.
    pub hole: Hole,
    original: Document,
    span: Span,
    /// The old proof, at the left margin.
    proof: String,
    /// What is wrong with it, in words for the user or a model.
    fault: String,
}

impl Site {
    /// None if the proof at `span` needs nothing of this kind.
    pub async fn at(rework: &Rework, document: &Document, mut span: Span) -> Result<Option<Site>> {
        let text = document.text();
        let has_hole = |span: Span| !possible_holes(&text[span.range()]).is_empty();
        let fault = match rework {
            Rework::Golf
                if code_tokens(&text[span.range()]).filter(|it| it.text != "by").count() < 2 =>
            {
                return Ok(None);
            }
            Rework::Repair => {
                let notes = document.notes(span).await?;
                let Some(note) =
                    notes.iter().find(|it| is_fault(it) && span.touches(it.span.start))
                else {
                    return Ok(None);
                };
                // The gate takes no `sorry`, so the user's own must stay outside what is replaced.
                if has_hole(span)
                    && let Some(steps) = mend::broken_part(text, span, note)
                {
                    span = steps;
                }
                note.text.clone()
            }
            _ if has_hole(span) => return Ok(None),
            Rework::Eliminate(_) => {
                match rework.unwanted_axioms(document, span).await?.join(", ") {
                    axioms if axioms.is_empty() => return Ok(None),
                    axioms => format!("it uses {axioms}"),
                }
            }
            Rework::Golf | Rework::Refactor => String::new(),
        };
        let hole = document
            .without_proof(span)
            .await?
            .filter(|it| it.is_proposition || *rework == Rework::Repair);
        let proof = excerpt(text, span);
        Ok(hole.map(|hole| Site {
            rework: rework.clone(),
            hole,
            original: document.clone(),
            span,
            proof,
            fault,
        }))
    }

    fn found(&self, audited: &Audited, by: &str) -> Found {
        let text = self.original.text();
        let keyword = declaration_at(text, self.span.start).map(|it| &text[it.keyword.range()]);
        let is_theorem = matches!(keyword, Some("theorem" | "lemma" | "example"));
        Found {
            audited: audited.in_place_of(&self.original, self.span, is_theorem),
            by: by.to_owned(),
        }
    }

    /// What was found on an earlier text, judged on this one.
    pub async fn again(&self, found: &Found) -> Result<Option<Found>> {
        let again = found.again(&self.hole).await?.filter(|it| {
            it.audited.assumes.iter().all(|name| found.audited.assumes.contains(name))
        });
        Ok(again.map(|it| self.found(&it.audited, &it.by)))
    }

    /// With `confirm`, only a proof that also passes the gate's last layer counts.
    pub async fn rework(
        &self,
        context: &Context,
        settings: &Settings,
        confirm: bool,
    ) -> Result<Solved> {
        let is_optional = matches!(self.rework, Rework::Golf | Rework::Refactor);

        if let Some(obstacle) = self.obstacle().await? {
            return Ok(if is_optional {
                Outcome::Unchanged(obstacle)
            } else {
                Outcome::Error(obstacle)
            }
            .into());
        }
        let mut judge =
            Judge { site: self, settings, confirm: confirm || settings.names_model(), pace: None };
        if is_optional {
            match context.unless_stopped(Pace::of(&self.hole, &self.proof)).await?? {
                Ok(pace) => judge.pace = Some(pace),
                Err(why) => return Ok(Outcome::Unchanged(why).into()),
            }
        }
        context.activity(format!("{}: trying without a model", self.rework.workflow()));
        let searching = async {
            match self.rework {
                _ if !settings.automation => Ok(None),
                Rework::Golf => Box::pin(golf::shorten(&judge)).await,
                Rework::Repair => Box::pin(mend::mend(&judge, &context.engine)).await,
                Rework::Eliminate(_) => Box::pin(mend::replace(&judge)).await,
                Rework::Refactor => Ok(None),
            }
        };
        let nothing = |budget: Option<&str>| {
            let budget = budget.map(|it| format!(", as {it}")).unwrap_or_default();
            match is_optional {
                true => Outcome::Unchanged(format!("no better proof was found{budget}")),
                false => {
                    Outcome::Unproved(format!("no other proof was found{budget}; {}", self.fault))
                }
            }
        };
        match context.unless_stopped(searching).await?? {
            Some(found) => Ok(Outcome::Found(found.into()).into()),
            None if settings.names_model() => Box::pin(ask::ask(context, &judge, nothing)).await,
            None => Ok(nothing(None).into()),
        }
    }

    /// Text that is not all one proof must not be replaced, or part of it would be lost.
    async fn obstacle(&self) -> Result<Option<String>> {
        if let Some(obstacle) = self.hole.obstacle() {
            return Ok(Some(obstacle));
        }
        if !possible_holes(&self.proof).is_empty() {
            return Ok(Some(format!("the broken steps have a `sorry` among them: {}", self.fault)));
        }
        if self.rework == Rework::Golf && self.proof.len() > golf::MOST_BYTES {
            return Ok(Some(format!("it is longer than {} kB", golf::MOST_BYTES >> 10)));
        }
        let limits = Limits { time: PROOF_TIME, heartbeats: 1, explain: true };
        Ok(match self.hole.try_out(&GoalPath::root(), &self.proof, limits).await? {
            Some(Attempt::Unparsed { message }) if !self.proof.is_empty() => {
                Some(format!("it does not parse as one proof: {message}"))
            }
            // The old proof may fail in any way once it runs.
            _ => None,
        })
    }
}

/// Decides whether a candidate may take the old proof's place.
struct Judge<'a> {
    site: &'a Site,
    settings: &'a Settings,
    confirm: bool,
    /// Of the old proof, if that works.
    pace: Option<Pace>,
}

fn comments(proof: &str) -> impl Iterator<Item = &str> {
    tokens(proof).filter(|it| it.kind == Kind::Comment).map(|it| it.text.trim_end())
}

impl Judge<'_> {
    /// The error is worded for a model.
    async fn judge(&self, candidate: &Candidate, by: &str) -> Result<Result<Found, String>> {
        let (site, mut candidate) = (self.site, crate::lemmas::pruned(candidate));
        let lost = comments(&site.proof)
            .filter(|it| !candidate.proof.contains(it) && !candidate.helpers.contains(it));
        candidate.proof = lost.map(|it| format!("{it}\n")).collect::<String>() + &candidate.proof;
        if amends_lean::scan::words(&candidate.proof) == amends_lean::scan::words(&site.proof)
            && candidate.helpers.is_empty()
        {
            return Ok(Err("That is the proof as it stands.".to_owned()));
        }
        if site.rework == Rework::Golf
            && !golf::is_shorter(
                &format!("{}\n{}", candidate.helpers, candidate.proof),
                &site.proof,
            )
        {
            return Ok(Err(
                "That is not shorter, or has more lines, or lines over 100 columns.".to_owned()
            ));
        }
        let started = std::time::Instant::now();
        let audited = match crate::clash::judge(&site.hole, &candidate).await? {
            Judgement::Passed(audited) => audited,
            refusal => return Ok(Err(feedback_on(&refusal))),
        };
        let written = Span::new(audited.end - audited.written.len(), audited.end);
        if site.rework == Rework::Golf
            && !golf::keeps_width(
                (audited.after().text(), written),
                (site.original.text(), site.span),
            )
        {
            return Ok(Err("In its place, that makes a line of over 100 columns.".to_owned()));
        }
        if let Some(pace) = &self.pace
            && !pace.allows(&site.hole, &audited, started.elapsed()).await?
        {
            return Ok(
                Err("Lean accepts it, but it is much slower than the old proof.".to_owned()),
            );
        }
        let was_assumed = |name: &String| match &self.pace {
            Some(pace) => pace.assumes.contains(name),
            None => {
                site.rework == Rework::Repair
                    && crate::lemmas::mentions(&site.proof).any(|it| it == mend::last_part(name))
            }
        };
        let new = audited
            .assumes
            .iter()
            .filter(|name| !was_assumed(name) && !self.settings.assume_sorries);
        let mut unwanted = new.cloned().collect::<Vec<_>>();
        unwanted.extend(
            site.rework.unwanted_axioms(audited.after(), Span::at(audited.end - 1, 1)).await?,
        );
        if !unwanted.is_empty() {
            return Ok(Err(format!(
                "Lean accepts it, but it rests on {}. Do without.",
                unwanted.join(", ")
            )));
        }
        let found = site.found(&audited, by);
        if self.confirm
            && let Err(reason) = found.audited.confirm().await?
        {
            return Ok(Err(format!("Refused: {reason}.")));
        }
        Ok(Ok(found))
    }

    async fn first_of(&self, proofs: impl IntoIterator<Item = String>) -> Result<Option<Found>> {
        for proof in proofs.into_iter().collect::<Vec<_>>() {
            if let Ok(found) = self.judge(&Candidate::new(&proof), "automation").await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
