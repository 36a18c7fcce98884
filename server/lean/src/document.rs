//! A text with the checker that holds its imports, and the holes in it.

use std::collections::HashSet;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::checker::*;
use crate::outline::declarations;
use crate::scan::code_tokens;
use crate::setup::Setup;
use crate::text::{Span, Text, position_of};
use crate::{Catalog, Error, Project, Result, Rules};

#[derive(Clone)]
pub struct Document {
    pub(crate) checker: Arc<dyn Checker>,
    setup: Arc<Setup>,
    text: Text,
    pub(crate) rules: Arc<Rules>,
}

impl Document {
    pub(crate) fn new(
        checker: Arc<dyn Checker>,
        setup: Arc<Setup>,
        text: Text,
        rules: Arc<Rules>,
    ) -> Self {
        Document { checker, setup, text, rules }
    }

    /// Another version, which must have the same header.
    pub(crate) fn with_text(&self, text: Text) -> Document {
        Document { text, ..self.clone() }
    }

    /// The hole that is left when the proof at `span` is taken out.
    pub async fn without_proof(&self, span: Span) -> Result<Option<Hole>> {
        let text = format!("{}sorry{}", &self.text[..span.start], &self.text[span.stop..]);
        self.with_text(Text::new(&text)).first_hole(Span::at(span.start, 1)).await
    }

    pub fn text(&self) -> &Text {
        &self.text
    }

    pub fn path(&self) -> &Path {
        &self.setup.file
    }

    pub fn project(&self) -> &Project {
        &self.setup.project
    }

    /// A path by which its project is found, even if the file itself lies outside.
    pub fn anchor(&self) -> &Path {
        let root = &self.project().root;
        if self.path().starts_with(root) { self.path() } else { root }
    }

    /// The name of its module, as Lake knows it.
    pub fn module(&self) -> &str {
        self.setup.module["name"].as_str().unwrap_or_default()
    }

    /// The source file of a module that this one imports, if it is in a usual place.
    pub fn source_of(&self, module: &str) -> Option<PathBuf> {
        self.setup.source_of(module)
    }

    /// Whether a search can go on from the goals that a tactic leaves.
    pub fn keeps_goals(&self) -> bool {
        self.checker.keeps_goals()
    }

    /// The holes that overlap `span`. Nothing below the last one is elaborated.
    pub async fn holes(&self, span: Span) -> Result<Vec<Hole>> {
        self.find_holes(span, false).await
    }

    /// The first hole that overlaps `span`.
    pub async fn first_hole(&self, span: Span) -> Result<Option<Hole>> {
        Ok(self.find_holes(span, true).await?.into_iter().next())
    }

    async fn find_holes(&self, span: Span, first_only: bool) -> Result<Vec<Hole>> {
        let possible = self.text.possible_holes_in(span);
        let (Some(first), Some(last)) = (possible.first(), possible.last()) else {
            return Ok(Vec::new());
        };
        let span = Span::new(first.start, last.stop);
        let mut holes = self.checker.holes(&self.text, span, first_only).await?;
        let searched =
            holes.first().filter(|_| first_only).map_or(span.stop, |hole| hole.span.start);
        let passed = possible.iter().take_while(|place| place.start < searched);
        let mut missed = passed.copied().collect::<HashSet<_>>();
        for hole in &holes {
            missed.remove(&hole.span);
        }
        holes.extend(self.unparsed_holes(&missed).await?);
        holes.sort_by_key(|hole| hole.span.start);
        Ok(holes
            .into_iter()
            .map(|info| Hole { document: self.clone(), info: info.into() })
            .collect())
    }

    /// Those of `places` that Lean passed over because of a syntax error. They are still holes.
    async fn unparsed_holes(&self, places: &HashSet<Span>) -> Result<Vec<HoleInfo>> {
        let mut holes = Vec::new();
        for declaration in if places.is_empty() { Vec::new() } else { declarations(&self.text) } {
            let mut spans = declaration.holes.clone();
            spans.retain(|hole| places.contains(hole));
            let Span { start, stop } = declaration.span;
            if spans.is_empty() {
                continue;
            }
            // Lean may charge the error to the command that follows.
            let next = code_tokens(&self.text[stop..])
                .next()
                .map_or(self.text.len() + 1, |it| stop + it.span.stop);
            let notes = self.notes(Span::new(start, next)).await?;
            let is_here = |note: &&Note| {
                note.severity == Severity::Error && declaration.span.touches(note.span.start)
            };
            let Some(error) = notes.iter().rfind(is_here) else { continue };
            holes.extend(spans.into_iter().map(|span| HoleInfo {
                span,
                command: declaration.span,
                declaration: declaration.name.map(|name| self.text[name.range()].to_owned()),
                is_proposition: true,
                error: Some(error.text.clone()),
                ..HoleInfo::default()
            }));
        }
        Ok(holes)
    }

    /// Lean's messages on the commands that overlap `span`.
    pub async fn notes(&self, span: Span) -> Result<Vec<Note>> {
        self.checker.notes(&self.text, span).await
    }

    /// The axioms behind each declaration that overlaps `span`.
    pub async fn axioms(&self, span: Span) -> Result<Vec<AxiomReport>> {
        self.checker.axioms(&self.text, span).await
    }
}

/// The same text on the same imports, options and rules: what holds for one holds for the other.
impl PartialEq for Document {
    fn eq(&self, other: &Document) -> bool {
        Arc::ptr_eq(&self.setup, &other.setup)
            && self.text == other.text
            && self.rules == other.rules
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.path().display(), self.text.key())
    }
}

#[derive(Debug, Clone)]
pub struct Hole {
    document: Document,
    info: Arc<HoleInfo>,
}

impl Deref for Hole {
    type Target = HoleInfo;

    fn deref(&self) -> &HoleInfo {
        &self.info
    }
}

impl Hole {
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Line and column, both from 1.
    pub fn position(&self) -> (usize, usize) {
        position_of(&self.document.text, self.span.start)
    }

    pub fn goal(&self) -> String {
        self.goals.join("\n\n")
    }

    pub(crate) fn site(&self) -> Site<'_> {
        Site { text: &self.document.text, hole: &self.info, rules: &self.document.rules }
    }

    /// Runs `candidate` on each goal at `path`. This is a filter; [`Hole::judge`] has the last word.
    pub async fn attempt(
        &self,
        path: &GoalPath,
        candidate: &str,
        limits: Limits,
    ) -> Result<Attempt> {
        self.document.checker.attempt(self.site(), path, candidate, limits).await
    }

    /// Like [`Hole::attempt`]; none if the candidate runs out of time, stack or memory.
    pub async fn try_out(
        &self,
        path: &GoalPath,
        candidate: &str,
        limits: Limits,
    ) -> Result<Option<Attempt>> {
        match self.attempt(path, candidate, limits).await {
            Err(Error::Timeout(_) | Error::Crashed(_)) => Ok(None),
            attempt => attempt.map(Some),
        }
    }

    /// Describes each goal at `path`; with `explain`, also the definitions that it mentions.
    pub async fn facts(&self, path: &GoalPath, explain: bool) -> Result<Vec<Facts>> {
        self.document.checker.facts(self.site(), path, explain).await
    }

    /// The facts of each goal at `path`, without the lemmas, which are dear in a long file.
    pub async fn outlook(&self, path: &GoalPath) -> Result<Vec<Facts>> {
        self.document.checker.outlook(self.site(), path).await
    }

    /// Read once for a file. The work goes on if the caller stops waiting.
    pub async fn imported_theorems(&self) -> Result<Arc<Catalog>> {
        self.document.checker.imported_theorems(self.site()).await
    }

    pub async fn theorems_above(&self) -> Result<Catalog> {
        self.document.checker.theorems_above(self.site()).await
    }

    /// What each name can do for the goal at `path`; none if it means nothing there.
    pub async fn probe(&self, path: &GoalPath, wanted: &[Wanted]) -> Result<Vec<Option<Fit>>> {
        self.document.checker.probe(self.site(), path, wanted).await
    }

    /// Returns once `exact?` is quick. The work goes on if the caller stops waiting.
    pub async fn warm_library_search(&self) -> Result<()> {
        self.document.checker.warm_library_search(self.site()).await
    }
}
