//! The only way to a [`VerifiedProof`]. The layers are listed in `docs/verification.md`.

use std::time::Duration;

use crate::checker::*;
use crate::layout::{helpers_edit, layouts, tidy, with_suggestions};
use crate::text::{Edit, Span, Text, apply_edits, position_of};
use crate::{Document, Error, Hole, Result};

/// Far above any proof that a person would merge.
const MAX_CANDIDATE_BYTES: usize = 256 << 10;
/// The audit runs the whole declaration again, twice over, and the rest of it is the user's.
const AUDIT_TIME: Duration = Duration::from_secs(180);

/// Untrusted text for a hole.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Candidate {
    /// Theorems to put above the declaration.
    pub helpers: String,
    /// Tactics or a term.
    pub proof: String,
}

impl Candidate {
    pub fn new(proof: &str) -> Candidate {
        Candidate::with_helpers("", proof)
    }

    pub fn with_helpers(helpers: &str, proof: &str) -> Candidate {
        Candidate { helpers: tidy(helpers), proof: tidy(proof) }
    }

    fn objection(&self) -> Option<String> {
        // Even in a comment these would reach a terminal, or make code read unlike how it runs.
        let is_hidden = |c: char| {
            c.is_control() && c != '\n'
                || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        if self.helpers.len() + self.proof.len() > MAX_CANDIDATE_BYTES {
            return Some(format!("the text is longer than {} kB", MAX_CANDIDATE_BYTES >> 10));
        }
        let hidden = self.helpers.chars().chain(self.proof.chars()).find(|&c| is_hidden(c))?;
        Some(format!("the text holds the control character {}", hidden.escape_default()))
    }
}

#[derive(Debug)]
pub enum Judgement {
    /// It passed layers 1 to 8; [`Audited::confirm`] runs the last.
    Passed(Box<Audited>),
    /// It ran, and left these goals.
    Progress(Vec<String>),
    /// Lean reports this error.
    Failed(String),
    /// It breaks this rule.
    Rejected(String),
    Timeout,
}

impl From<Refusal> for Judgement {
    fn from(refusal: Refusal) -> Judgement {
        match refusal {
            Refusal::Layout { message } | Refusal::Failed { message } => Judgement::Failed(message),
            Refusal::Rejected { message } => Judgement::Rejected(message),
        }
    }
}

/// Proofs that have passed all but the last layer, which can be run once for all of them.
#[derive(Debug, Clone)]
pub struct Audited {
    before: Document,
    after: Document,
    /// In order, on the text before.
    edits: Vec<Edit>,
    adds_names: bool,
    /// What passed, with search tactics replaced. For several proofs, this and the rest are the last's.
    pub candidate: Candidate,
    /// The proof as it stands in the file.
    pub written: String,
    /// Where the written proof ends in the text after.
    pub end: usize,
    /// The unproved declarations that it leans on. Unless this is empty, it is conditional.
    pub assumes: Vec<String>,
}

impl Audited {
    pub fn after(&self) -> &Document {
        &self.after
    }

    /// Joins a proof that was audited on the text that this one leaves, if it lies wholly below.
    pub fn followed_by(&self, next: &Audited) -> Option<Audited> {
        let (added, removed) = (self.after.text().len(), self.before.text().len());
        if next.before != self.after || next.edits[0].span.start < self.end {
            return None;
        }
        let back = |offset| offset + removed - added;
        let moved = next.edits.iter().map(|edit| Edit {
            span: Span::new(back(edit.span.start), back(edit.span.stop)),
            text: edit.text.clone(),
        });
        Some(Audited {
            before: self.before.clone(),
            edits: self.edits.iter().cloned().chain(moved).collect(),
            adds_names: self.adds_names || next.adds_names,
            ..next.clone()
        })
    }

    /// The same result as an edit of `original`, in which the hole was the old proof at `proof`.
    /// Layer 9 then compares with that, and so sees whatever needed the old proof.
    pub fn in_place_of(&self, original: &Document, proof: Span, is_theorem: bool) -> Audited {
        let mut edits = self.edits.clone();
        let last = &mut edits.last_mut().expect("a proof was spliced").span;
        last.stop = last.stop + original.text().len() - self.before.text().len();
        assert!(
            last.start <= proof.start && proof.stop <= last.stop,
            "the hole stands for the proof"
        );
        // In a definition, a proof can settle part of the statement.
        let adds_names = self.adds_names || !is_theorem;
        Audited { before: original.clone(), edits, adds_names, ..self.clone() }
    }

    /// Layer 9: elaborates the rest of the file. The inner error says what broke.
    pub async fn confirm(&self) -> Result<Result<VerifiedProof, String>> {
        let (old, new) = (self.before.text(), self.after.text());
        assert_eq!(apply_edits(old, &self.edits), **new, "the edits must give the audited text");
        let start = self.edits[0].span.start;
        Ok(match self.before.checker.confirm(old, new, start, self.adds_names).await? {
            Ok(()) => Ok(VerifiedProof(self.clone())),
            Err(
                Refusal::Layout { message }
                | Refusal::Rejected { message }
                | Refusal::Failed { message },
            ) => Err(message),
        })
    }
}

/// Edits that passed every layer, tied to the exact text that they were judged on.
///
/// The last layer is the only way to one:
/// ```
/// async fn verify(audited: amends_lean::Audited) -> amends_lean::VerifiedProof {
///     audited.confirm().await.unwrap().unwrap()
/// }
/// ```
/// ```compile_fail
/// async fn verify(audited: amends_lean::Audited) -> amends_lean::VerifiedProof {
///     amends_lean::VerifiedProof(audited)
/// }
/// ```
#[derive(Debug, Clone)]
pub struct VerifiedProof(Audited);

impl VerifiedProof {
    pub fn before(&self) -> &Document {
        &self.0.before
    }

    pub fn audited(&self) -> &Audited {
        &self.0
    }

    pub(crate) fn edits(&self) -> &[Edit] {
        &self.0.edits
    }
}

/// Text that was elaborated in place only to learn from. It can never become an edit.
#[derive(Debug, Clone)]
pub struct Draft {
    pub document: Document,
    pub helpers: Span,
    /// The proof, or the hole if no proof was given.
    pub proof: Span,
    pub notes: Vec<Note>,
}

impl Draft {
    pub fn errors(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| note.severity == Severity::Error)
    }
}

impl Hole {
    /// Why nothing can be proved here, if that is so.
    pub fn obstacle(&self) -> Option<String> {
        match &self.error {
            Some(error) => Some(format!("this command cannot be checked: {error}")),
            None => (!self.is_proposition)
                .then(|| "this is a missing value, not a missing proof".to_owned()),
        }
    }

    /// The text with `helpers` and `proof` put in, and the edits that do so.
    fn splice(&self, helpers: &str, proof: Option<Edit>) -> (Splice, Vec<Edit>) {
        let text = self.document().text();
        let above = helpers_edit(text, self.command.start, helpers);
        let helpers = Span::at(above.span.start, above.text.len());
        let place = proof.as_ref().map(|edit| {
            let blanks = edit.text.len() - edit.text.trim_start().len();
            Span::at(edit.span.start + above.text.len() + blanks, edit.text.len() - blanks)
        });
        let edits =
            (!helpers.is_empty()).then_some(above).into_iter().chain(proof).collect::<Vec<_>>();
        (Splice { text: Text::new(&apply_edits(text, &edits)), helpers, proof: place }, edits)
    }

    /// Elaborates `candidate` in place. It may have holes, and its proof may be empty.
    pub async fn draft(
        &self,
        candidate: &Candidate,
        time: Duration,
    ) -> Result<Result<Draft, Judgement>> {
        if let Some(objection) = candidate.objection() {
            return Ok(Err(Judgement::Rejected(objection)));
        }
        let text = self.document().text();
        let edits = match candidate.proof.as_str() {
            "" => vec![None],
            proof => [false, true]
                .into_iter()
                .flat_map(|is_term| layouts(text, self, proof, is_term).pop().unwrap_or_default())
                .map(Some)
                .collect(),
        };
        let rules = self.document().rules.allowing_holes();
        let mut first_refusal = None;
        for edit in edits {
            let (splice, _) = self.splice(&candidate.helpers, edit);
            let site = Site { rules: &rules, ..self.site() };
            match self.document().checker.draft(site, &splice, time).await {
                Ok(Ok(notes)) => {
                    let hole = Span::at(
                        self.span.start + splice.helpers.range().len(),
                        self.span.range().len(),
                    );
                    let document = self.document().with_text(splice.text);
                    let (helpers, proof) = (splice.helpers, splice.proof.unwrap_or(hole));
                    return Ok(Ok(Draft { document, helpers, proof, notes }));
                }
                Ok(Err(refusal @ Refusal::Layout { .. })) => {
                    first_refusal = first_refusal.or(Some(refusal));
                }
                Ok(Err(refusal)) => return Ok(Err(refusal.into())),
                Err(error) => return blame(error).map(Err),
            }
        }
        Ok(Err(first_refusal.expect("there is always a layout").into()))
    }

    /// Layers 1 to 8 for helper lemmas alone. Gives what they assume.
    pub async fn judge_helpers(&self, helpers: &str) -> Result<Result<Vec<String>, Judgement>> {
        let candidate = Candidate::with_helpers(helpers, "");
        if let Some(objection) = candidate.objection() {
            return Ok(Err(Judgement::Rejected(objection)));
        }
        let (splice, _) = self.splice(&candidate.helpers, None);
        match self.document().checker.audit(self.site(), &splice, AUDIT_TIME).await {
            Ok(verdict) => {
                Ok(verdict.map(|audit| distinct(audit.assumes)).map_err(Judgement::from))
            }
            Err(error) => blame(error).map(Err),
        }
    }

    /// This hole as it is once `helpers` stand above it.
    pub async fn below_helpers(
        &self,
        helpers: &str,
        time: Duration,
    ) -> Result<Result<Hole, Judgement>> {
        if helpers.is_empty() {
            return Ok(Ok(self.clone()));
        }
        let draft = match self.draft(&Candidate::with_helpers(helpers, ""), time).await? {
            Ok(draft) => draft,
            Err(judgement) => return Ok(Err(judgement)),
        };
        if let Some(error) = draft.errors().next() {
            let helpers = &draft.document.text()[draft.helpers.start..];
            let line = position_of(helpers, error.span.start.saturating_sub(draft.helpers.start)).0;
            return Ok(Err(Judgement::Failed(format!(
                "line {line} of the helpers: {}",
                error.text
            ))));
        }
        let lost = || Judgement::Rejected("the helpers break the declaration".to_owned());
        Ok(draft
            .document
            .first_hole(draft.proof)
            .await?
            .filter(|it| it.error.is_none())
            .ok_or_else(lost))
    }

    /// Runs `candidate` on the saved goals, within `time`; if it closes them, layers 1 to 8 follow.
    pub async fn judge(&self, candidate: &Candidate, time: Duration) -> Result<Judgement> {
        if let Some(objection) = self.obstacle().or_else(|| candidate.objection()) {
            return Ok(Judgement::Rejected(objection));
        }
        let hole = match self.below_helpers(&candidate.helpers, time).await? {
            Ok(hole) => hole,
            Err(judgement) => return Ok(judgement),
        };
        let limits = Limits { time, heartbeats: 0, explain: true };
        let ran = match hole.attempt(&GoalPath::root(), &candidate.proof, limits).await {
            Ok(Attempt::Ran(ran)) => ran,
            Ok(Attempt::Rejected { message }) => return Ok(Judgement::Rejected(message)),
            Ok(Attempt::Unparsed { message } | Attempt::Failed { message }) => {
                return Ok(Judgement::Failed(message));
            }
            Err(error) => return blame(error),
        };
        if !ran.goals.is_empty() {
            return Ok(Judgement::Progress(ran.goals.into_iter().map(|goal| goal.text).collect()));
        }
        let mut first_failure = None;
        for proof in with_suggestions(&candidate.proof, &ran.suggestions) {
            let candidate = Candidate { helpers: candidate.helpers.clone(), proof };
            match self.audit(candidate, ran.is_term).await.or_else(blame)? {
                passed @ Judgement::Passed(_) => return Ok(passed),
                failure => first_failure = first_failure.or(Some(failure)),
            }
        }
        Ok(first_failure.expect("there is always one way to write a proof"))
    }

    async fn audit(&self, candidate: Candidate, is_term: bool) -> Result<Judgement> {
        let before = self.document();
        let mut last_refusal = None;
        for group in layouts(before.text(), self, &candidate.proof, is_term) {
            for edit in group {
                let (splice, edits) = self.splice(&candidate.helpers, Some(edit));
                match before.checker.audit(self.site(), &splice, AUDIT_TIME).await? {
                    Ok(Audit { assumes, adds_names }) => {
                        let proof = splice.proof.expect("a proof was spliced");
                        return Ok(Judgement::Passed(Box::new(Audited {
                            written: splice.text[proof.range()].to_owned(),
                            end: proof.stop,
                            before: before.clone(),
                            after: before.with_text(splice.text),
                            assumes: distinct(assumes),
                            edits,
                            adds_names,
                            candidate,
                        })));
                    }
                    Err(refusal @ Refusal::Layout { .. }) => last_refusal = Some(refusal),
                    Err(refusal) => {
                        last_refusal = Some(refusal);
                        break;
                    }
                }
            }
        }
        Ok(last_refusal.expect("there is always a layout").into())
    }
}

/// Running out of time, stack or memory is the candidate's failure. Anything else is ours.
fn blame(error: Error) -> Result<Judgement> {
    match error {
        Error::Timeout(_) => Ok(Judgement::Timeout),
        Error::Crashed(_) => Ok(Judgement::Failed(error.to_string())),
        other => Err(other),
    }
}

fn distinct(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}
