//! What we ask of Lean. The warm checker answers from memory; plain `lean` starts afresh each time.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::text::{Span, Text};
use crate::{Catalog, Error, Result, Rules, Symbol};

/// How long Lean may take over the user's own text: importing, or elaborating a whole file.
pub(crate) const FILE_TIME: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HoleInfo {
    pub span: Span,
    /// The whole command around the hole.
    pub command: Span,
    pub is_tactic: bool,
    pub is_argument: bool,
    pub is_proposition: bool,
    pub declaration: Option<String>,
    pub goals: Vec<String>,
    /// The first error in the command. A hole in a broken declaration cannot be checked.
    pub error: Option<String>,
}

/// Goals of a hole, named by the steps that lead to them, so that they survive a restart.
#[derive(Debug, Clone, Default, Serialize)]
pub struct GoalPath {
    negated: bool,
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize)]
struct Step {
    tactic: String,
    goal: usize,
}

impl GoalPath {
    /// All the goals of the hole itself.
    pub fn root() -> GoalPath {
        GoalPath::default()
    }

    /// `¬ ∀ hypotheses, target`. What closes this has been through the kernel.
    pub fn negation() -> GoalPath {
        GoalPath { negated: true, steps: Vec::new() }
    }

    /// The goal at `index` among those that `tactic` leaves here.
    pub fn then(&self, tactic: &str, index: usize) -> GoalPath {
        let mut path = self.clone();
        path.steps.push(Step { tactic: tactic.to_owned(), goal: index });
        path
    }

    pub fn is_root(&self) -> bool {
        !self.negated && self.steps.is_empty()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// In thousands, as `maxHeartbeats` counts them; 0 takes the file's own limit.
    pub heartbeats: u64,
    /// Whether to print goals and errors, which costs more than most tactics do.
    pub explain: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "outcome", rename_all = "camelCase")]
pub enum Attempt {
    Unparsed { message: String },
    Rejected { message: String },
    Failed { message: String },
    Ran(Ran),
}

impl Attempt {
    /// Whether more heartbeats might help. This is known only without [`Limits::explain`].
    pub fn is_out_of_heartbeats(&self) -> bool {
        matches!(self, Attempt::Failed { message } if message == "out of heartbeats")
    }

    /// Whether it ran out of heartbeats or of recursion depth, as a `simp` that loops does.
    pub fn may_loop(&self) -> bool {
        self.is_out_of_heartbeats()
            || matches!(self, Attempt::Failed { message } if message == "too deep")
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ran {
    /// Whether the proof calls the very theorem that it is part of.
    #[serde(default)]
    pub recurses: bool,
    pub goals: Vec<GoalLeft>,
    pub is_term: bool,
    pub suggestions: Vec<Suggestion>,
    /// Unproved declarations that the proof leans on.
    pub assumes: Vec<String>,
    /// The declarations in the proof, if it is complete.
    pub uses: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GoalLeft {
    /// Empty unless [`Limits::explain`] was set.
    pub text: String,
    /// Equal for goals with the same variables, hypotheses and target.
    pub fingerprint: u64,
    /// Whether it shares an unknown with other goals, so that it cannot be solved alone.
    pub entangled: bool,
    /// How many distinct subterms it has.
    pub size: usize,
    pub is_false: bool,
    /// The name of its case.
    pub tag: String,
    /// The arguments of `rename_i` that make all of its context accessible.
    pub unnamed: Vec<String>,
}

/// What a search tactic at `span` in the candidate found.
#[derive(Debug, Clone, Deserialize)]
pub struct Suggestion {
    pub span: Span,
    pub text: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Facts {
    pub locals: Vec<Local>,
    /// The target's outermost constant, or `∀`.
    pub head: String,
    /// Unused names for the variables and hypotheses that `intro` would give.
    pub binders: Vec<String>,
    pub constants: Vec<String>,
    /// The constants as the [`Catalog`] has them.
    pub symbols: Vec<Symbol>,
    pub target_symbols: Vec<Symbol>,
    pub terms: Terms,
    pub definitions: Vec<Definition>,
    /// The fields of classes, which unfold to what an instance makes of them.
    pub operations: Vec<Definition>,
    /// Theorems from higher up in the file that share a constant with the goal.
    pub lemmas: Vec<Lemma>,
    /// The definitions as text, if that was asked for.
    pub explanations: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Local {
    /// None if a proof cannot refer to it.
    pub name: Option<String>,
    /// The outermost constant of its type.
    pub head: String,
    /// The same for what it returns, if it is a function.
    pub result: String,
    pub is_proof: bool,
    pub is_instance: bool,
    pub is_let: bool,
    pub in_target: bool,
    pub constructors: Vec<String>,
    pub is_recursive: bool,
}

/// Parts of a goal that a step may name, as Lean prints them.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Terms {
    pub conditions: Vec<String>,
    /// Options, Booleans and orderings that are not yet known.
    pub values: Vec<String>,
    /// Terms of the type that an existential target asks for.
    pub witnesses: Vec<String>,
}

/// A theorem, a definition or a hypothesis to hold against a goal.
#[derive(Debug, Clone, Serialize)]
pub struct Wanted {
    pub name: String,
    /// Also unfold definitions to make it apply.
    pub deep: bool,
}

/// What a [`Wanted`] name can do for a goal.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fit {
    /// As a proof would write it there.
    pub name: String,
    pub is_proof: bool,
    pub is_simp: bool,
    pub is_equation: bool,
    pub uses: Vec<Use>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Use {
    pub how: How,
    /// The name with the arguments that it needs.
    pub term: String,
    /// The hypothesis that it rewrites, if not the target.
    pub place: Option<String>,
    /// How many of its own hypotheses are left to prove.
    pub conditions: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum How {
    Apply,
    Rewrite,
    RewriteBack,
    /// It gives a new fact about the goal's terms.
    Have,
    /// It gives the target from two links, as transitivity does.
    Chain,
    /// It relates the target's left side to something.
    FirstLink,
    LastLink,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition {
    pub name: String,
    /// From this file or this library, not from a dependency.
    pub is_nearby: bool,
    pub is_recursive: bool,
    pub symbol: Symbol,
    /// In the goal itself, and not just behind another definition.
    pub is_mentioned: bool,
    pub in_target: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lemma {
    pub name: String,
    pub constants: Vec<String>,
    pub is_unproved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Error,
    Warning,
    Information,
}

/// One of Lean's messages.
#[derive(Debug, Clone, Deserialize)]
pub struct Note {
    pub span: Span,
    pub severity: Severity,
    pub text: String,
    pub broken: Option<BrokenSteps>,
}

/// The steps of a tactic block from the one that failed to the last; empty if it just ended early.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct BrokenSteps {
    /// Where the block's first step is.
    pub block: usize,
    pub steps: Span,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AxiomReport {
    pub declaration: String,
    pub axioms: Vec<String>,
}

/// A text with untrusted parts in it.
#[derive(Debug, Clone)]
pub(crate) struct Splice {
    pub text: Text,
    pub helpers: Span,
    pub proof: Option<Span>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Refusal {
    /// It does not parse in place as just the hole's replacement. Another layout may.
    Layout {
        message: String,
    },
    Rejected {
        message: String,
    },
    Failed {
        message: String,
    },
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Audit {
    pub assumes: Vec<String>,
    pub adds_names: bool,
}

pub(crate) type Verdict<T> = Result<Result<T, Refusal>>;

/// A hole in a text, and the rules for what may go into it.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub text: &'a Text,
    pub hole: &'a HoleInfo,
    pub rules: &'a Rules,
}

#[async_trait]
pub(crate) trait Checker: Send + Sync {
    /// Whether it saves goals, so that a search can go on from them.
    fn keeps_goals(&self) -> bool;

    /// With `first_only`, stops after the first command that has any.
    async fn holes(&self, text: &Text, span: Span, first_only: bool) -> Result<Vec<HoleInfo>>;

    async fn notes(&self, text: &Text, span: Span) -> Result<Vec<Note>>;

    async fn axioms(&self, text: &Text, span: Span) -> Result<Vec<AxiomReport>>;

    async fn facts(&self, site: Site<'_>, path: &GoalPath, explain: bool) -> Result<Vec<Facts>>;

    /// The facts without the lemmas, which are dear in a long file.
    async fn outlook(&self, site: Site<'_>, path: &GoalPath) -> Result<Vec<Facts>> {
        self.facts(site, path, false).await
    }

    async fn imported_theorems(&self, _: Site<'_>) -> Result<Arc<Catalog>> {
        Err(Error::NeedsChecker("listing theorems"))
    }

    async fn theorems_above(&self, _: Site<'_>) -> Result<Catalog> {
        Err(Error::NeedsChecker("listing theorems"))
    }

    async fn probe(&self, _: Site<'_>, _: &GoalPath, _: &[Wanted]) -> Result<Vec<Option<Fit>>> {
        Err(Error::NeedsChecker("matching a theorem with a goal"))
    }

    /// Returns once `exact?` is quick. The work goes on if the caller stops waiting.
    async fn warm_library_search(&self, site: Site<'_>) -> Result<()>;

    async fn attempt(
        &self,
        site: Site<'_>,
        path: &GoalPath,
        candidate: &str,
        limits: Limits,
    ) -> Result<Attempt>;

    /// Layers 1 to 4, for text that is only to be learnt from.
    async fn draft(&self, site: Site<'_>, splice: &Splice, time: Duration) -> Verdict<Vec<Note>>;

    /// Layers 1 to 8.
    async fn audit(&self, site: Site<'_>, splice: &Splice, time: Duration) -> Verdict<Audit>;

    /// Layer 9, for edits that begin at `start`.
    async fn confirm(&self, old: &Text, new: &Text, start: usize, adds_names: bool) -> Verdict<()>;
}
