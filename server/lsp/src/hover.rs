//! Hover: lemmas for a `sorry`, and matches for prose. It waits for neither Lean nor the index.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use amends_engine::{Question, fenced};
use amends_lean::scan::{Kind, code_tokens, tokens};
use amends_lean::text::digest;
use amends_lean::{Source, Span};
use amends_protocol::{SearchHit, SearchMode};
use tower_lsp_server::ls_types::*;

use crate::buffer::Buffer;
use crate::search::real;
use crate::state::Shared;

const RESULTS: usize = 3;
/// Some editors hold back Lean's own hover until ours has answered.
const PATIENCE: Duration = Duration::from_millis(150);
const REMEMBERED: usize = 256;
const LONGEST_LINE: usize = 240;

enum Subject {
    /// With the declaration's statement, if the hole is all of its proof.
    Hole {
        hole: Span,
        declaration: Span,
        statement: Option<String>,
    },
    Prose(String),
}

fn subject_at(buffer: &Buffer, text: &str, offset: usize) -> Option<Subject> {
    for declaration in buffer.declarations().iter().filter(|it| it.span.touches(offset)) {
        let Some(&hole) = declaration.holes.iter().find(|hole| hole.range().contains(&offset))
        else {
            continue;
        };
        let between = code_tokens(text.get(declaration.statement.stop..hole.start)?);
        let is_whole = between.into_iter().all(|token| matches!(token.text, ":=" | "by"));
        let start = declaration.name.unwrap_or(declaration.keyword).stop;
        let statement =
            is_whole.then(|| text[start..declaration.statement.stop.max(start)].to_owned());
        return Some(Subject::Hole { hole, declaration: declaration.span, statement });
    }
    let comment = tokens(text).find(|token| offset < token.span.stop)?;
    let is_prose =
        matches!(comment.kind, Kind::Comment | Kind::Docstring) && comment.span.start <= offset;
    let on_word = text[offset..].starts_with(|c: char| !c.is_whitespace() && !"-/!".contains(c));
    (is_prose && on_word)
        .then(|| sentence_around(comment.text, offset - comment.span.start))?
        .map(Subject::Prose)
}

/// The sentence of `comment` that holds `offset`, if it has enough words to mean something.
fn sentence_around(comment: &str, offset: usize) -> Option<String> {
    const ENDS: [&str; 6] = [". ", ".\n", ".\r", "\n\n", "\n\r\n", "\n* "];
    let start = ENDS.iter().filter_map(|end| Some(comment[..offset].rfind(end)? + end.len())).max();
    let length = ENDS.iter().filter_map(|end| comment[offset..].find(end)).min();
    let sentence =
        &comment[start.unwrap_or(0)..length.map_or(comment.len(), |length| offset + length)];
    let words = sentence
        .split_whitespace()
        .filter(|word| !matches!(*word, "--" | "/-" | "/--" | "/-!" | "-/"));
    let words = words.take(60).collect::<Vec<_>>();
    (words.len() >= 2).then(|| words.join(" "))
}

pub async fn hover(shared: &Arc<Shared>, path: &Path, position: Position) -> Option<Hover> {
    let (text, offset, subject) = {
        let state = shared.state();
        let buffer = state.buffers.get(path)?;
        let (text, offset) = (buffer.text(), buffer.offset(position));
        let subject = subject_at(buffer, &text, offset)?;
        (text, offset, subject)
    };
    let path = real(path);
    let is_ready = shared.is_index_ready(&path);
    let source = Source::new(text);
    let place = Some((source.text().clone(), source.text_offset(offset)));
    let ask = |query: &str, mode| Question {
        place: place.clone(),
        ..Question::new(&path, query, mode, RESULTS * 2)
    };
    let question = match subject {
        Subject::Prose(sentence) => ask(&sentence, SearchMode::Text),
        Subject::Hole { hole, declaration, statement } => {
            let key = digest(&format!("{path:?}{}", &source.raw()[declaration.start..hole.stop]));
            let known = shared.state().goals.get(&key).cloned();
            if known.is_none() {
                find_goal(shared, &path, source.clone(), hole, key);
            }
            // Until Lean has given the goal, the statement stands in for it.
            match known.flatten() {
                Some((goal, constants)) => Question { constants, ..ask(&goal, SearchMode::Goal) },
                None => ask(&format!("⊢ ∀{}", statement?), SearchMode::Goal),
            }
        }
    };
    let library = shared.engine.library.as_ref().filter(|_| is_ready)?;
    let answer = tokio::time::timeout(PATIENCE, library.search(question)).await.ok()?.ok()?;
    shared.offer_embeddings(&path, &answer);
    let line = |hit: &SearchHit| {
        let signature = hit.signature.chars().take(LONGEST_LINE).collect::<String>();
        let ellipsis = if signature.len() < hit.signature.len() { "…" } else { "" };
        SearchHit { signature: signature + ellipsis, ..hit.clone() }.line()
    };
    let lines = answer
        .results
        .iter()
        .filter(|hit| !hit.has_sorry)
        .take(RESULTS)
        .map(line)
        .collect::<Vec<_>>();
    let title = if answer.mode == SearchMode::Goal {
        "Lemmas for this goal"
    } else {
        "Matching declarations"
    };
    // Inside the fence, nothing from a library can become a link or an image.
    let value = format!("{title}:\n\n{}", fenced(&lines.join("\n"), "lean"));
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    (!lines.is_empty()).then_some(Hover { contents, range: None })
}

/// Has Lean find the hole's goal in the background, for the next hover.
fn find_goal(shared: &Arc<Shared>, path: &Path, source: Source, hole: Span, key: String) {
    let goals = &mut shared.state().goals;
    if goals.len() >= REMEMBERED {
        goals.clear();
    }
    goals.insert(key.clone(), None);
    let (shared, path) = (shared.clone(), path.to_owned());
    tokio::spawn(async move {
        let span = Span::at(source.text_offset(hole.start), hole.range().len());
        match shared.goal_question(&path, &source, span, RESULTS).await {
            Ok(Some(question)) => {
                drop(shared.state().goals.insert(key, Some((question.query, question.constants))))
            }
            // The project may be mended by the next hover.
            _ => drop(shared.state().goals.remove(&key)),
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_searched_one_sentence_at_a_time() {
        let comment = "/-- First one. The list `a.b` is\nreversed. Last. -/";
        let at = |word| sentence_around(comment, comment.find(word).unwrap());
        assert_eq!(at("reversed").as_deref(), Some("The list `a.b` is reversed"));
        assert_eq!(at("First").as_deref(), Some("First one"));
        assert_eq!(at("Last"), None);
    }
}
