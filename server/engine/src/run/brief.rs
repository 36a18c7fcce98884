//! What every prompt says of the hole.

use amends_lean::outline::Header;
use amends_lean::scan::without_comments;
use amends_lean::{GoalPath, Hole};
use amends_protocol::SearchMode;
use serde::Serialize;

use crate::formalize::{Origin, origin_of};
use crate::prompts::tail;
use crate::{Question, Result};

/// The text above a declaration matters less the further up it is.
const ABOVE_BYTES: usize = 24_000;
const SCOPE_WORDS: [&str; 9] = [
    "namespace",
    "section",
    "end",
    "open",
    "variable",
    "universe",
    "set_option",
    "include",
    "omit",
];

#[derive(Debug, Clone, Serialize)]
pub struct Brief {
    /// The imports and the scope commands, which a shortened `above` would lose.
    pub scope: String,
    pub above: String,
    /// With the hole marked.
    pub declaration: String,
    pub goals: Vec<String>,
    pub definitions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Box<Origin>>,
}

impl Brief {
    /// With what a paper says of the declaration, for which all known papers are read.
    pub async fn with_origin(hole: &Hole) -> Result<Brief> {
        let origin = Box::pin(origin_of(hole)).await.map(Box::new);
        Ok(Brief { origin, ..Brief::of(hole).await? })
    }

    pub async fn of(hole: &Hole) -> Result<Brief> {
        let text = hole.document().text();
        let (header, header_end) = Header::parse(text);
        let above = &text[header_end.min(hole.command.start)..hole.command.start];
        let imports = header.imports.iter().map(|import| format!("import {}", import.module));
        let is_scope =
            |line: &&str| line.split(' ').next().is_some_and(|word| SCOPE_WORDS.contains(&word));
        let code = without_comments(above);
        let scope = imports.chain(code.lines().filter(is_scope).map(str::to_owned));
        let facts = hole.facts(&GoalPath::root(), true).await?;
        let (before, after) =
            (&text[hole.command.start..hole.span.stop], &text[hole.span.stop..hole.command.stop]);
        Ok(Brief {
            scope: scope.collect::<Vec<_>>().join("\n"),
            above: tail(above.trim(), ABOVE_BYTES),
            declaration: format!("{before} /- HERE -/{after}"),
            goals: hole.goals.clone(),
            origin: None,
            definitions: facts
                .into_iter()
                .next()
                .map(|facts| facts.explanations)
                .unwrap_or_default(),
        })
    }
}

/// Asks the index for lemmas that suit the hole's goal and can be used there.
pub async fn premise_question(hole: &Hole, limit: usize) -> Result<Question> {
    let facts = hole.facts(&GoalPath::root(), false).await?.into_iter().next().unwrap_or_default();
    let goal = hole.goals.first().map_or("", String::as_str);
    Ok(Question {
        place: Some((hole.document().text().clone(), hole.span.start)),
        imported_only: true,
        constants: facts.constants,
        ..Question::new(hole.document().anchor(), goal, SearchMode::Goal, limit)
    })
}
