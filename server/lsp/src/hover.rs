//! Hover: lemmas for a `sorry`, and matches for prose.
//!
//! It waits for neither Lean nor the index. An answer that comes too late is kept for the next hover.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use amends_engine::{Question, fenced};
use amends_lean::scan::{Kind, code_tokens, tokens};
use amends_lean::{Project, Source, Span};
use amends_protocol::{SearchAnswer, SearchHit, SearchMode};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tower_lsp_server::ls_types::*;

use crate::buffer::Buffer;
use crate::state::{Shared, is_lean, path_of, real};

const RESULTS: usize = 3;
/// Some editors hold back Lean's own hover until ours has answered.
pub const HASTE: Duration = Duration::from_millis(4);
pub const PATIENCE: Duration = Duration::from_secs(1);
const REMEMBERED: usize = 256;
const LONGEST_LINE: usize = 240;

/// The best answer so far, by file and by the text that was hovered.
pub type Hovers = HashMap<(PathBuf, String), watch::Receiver<Option<String>>>;

enum Subject {
    /// With the declaration's statement, if the hole is all of its proof.
    Hole {
        hole: Span,
        statement: Option<String>,
    },
    Prose,
}

/// What is at `offset`, with the text that tells it apart.
fn subject_at(buffer: &Buffer, offset: usize) -> Option<(Subject, String)> {
    let declaration = buffer.declaration_before(offset);
    if let Some(declaration) = declaration
        && let Some(&hole) = declaration.holes.iter().find(|hole| hole.range().contains(&offset))
    {
        let between =
            buffer.slice(Span::new(declaration.statement.stop.min(hole.start), hole.start));
        let is_whole = code_tokens(&between).all(|token| matches!(token.text, ":=" | "by"));
        let start = declaration.name.unwrap_or(declaration.keyword).stop;
        let statement =
            is_whole.then(|| buffer.slice(Span::new(start, declaration.statement.stop.max(start))));
        return Some((
            Subject::Hole { hole, statement },
            buffer.slice(Span::new(declaration.span.start, hole.stop)),
        ));
    }
    let (comment, offset) = comment_around(buffer, offset)?;
    let on_word = comment[offset..].starts_with(|c: char| !c.is_whitespace() && !"-/!".contains(c));
    Some((Subject::Prose, sentence_around(&comment, offset).filter(|_| on_word)?))
}

/// The comment that `offset` is in, and the offset in that.
fn comment_around(buffer: &Buffer, offset: usize) -> Option<(String, usize)> {
    let part = buffer.part_around(offset);
    let (text, offset) = (buffer.slice(part), offset - part.start);
    let token = tokens(&text).find(|token| offset < token.span.stop)?;
    let is_prose =
        matches!(token.kind, Kind::Comment | Kind::Docstring) && token.span.start <= offset;
    is_prose.then(|| (token.text.to_owned(), offset - token.span.start))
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

pub async fn hover(
    shared: &Arc<Shared>,
    at: TextDocumentPositionParams,
    patience: Duration,
) -> Option<Hover> {
    let deadline = tokio::time::Instant::now() + patience;
    let path = path_of(&at.text_document.uri).filter(|path| is_lean(path))?;
    let buffer = shared.state().buffers.get(&path)?.clone();
    let mut answer = look_up(shared, &path, &buffer, buffer.offset(at.position))?;
    let value = tokio::time::timeout_at(deadline, answer.wait_for(Option::is_some))
        .await
        .ok()?
        .ok()?
        .clone();
    let value = value.filter(|it| !it.is_empty())?;
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: None,
    })
}

/// Gets the hover for `hole` ready, if the user has used search in this project.
pub fn prepare(shared: &Arc<Shared>, path: &Path, buffer: &Buffer, hole: Span) {
    let root = Project::root_of(&real(path));
    if shared.state().indexed.contains(&root) {
        look_up(shared, path, buffer, hole.start);
    }
}

fn look_up(
    shared: &Arc<Shared>,
    path: &Path,
    buffer: &Buffer,
    offset: usize,
) -> Option<watch::Receiver<Option<String>>> {
    let (subject, text) = subject_at(buffer, offset)?;
    let (hovers, key) = (&mut shared.state().hovers, (path.to_owned(), text));
    if let Some(known) = hovers.get(&key) {
        return Some(known.clone());
    }
    if hovers.len() >= REMEMBERED {
        hovers.clear();
    }
    let (sender, answer) = watch::channel(None);
    hovers.insert(key.clone(), answer.clone());
    let (shared, buffer) = (shared.clone(), buffer.clone());
    tokio::spawn(async move {
        if find(&shared, &key, &buffer, offset, subject, &sender).await.is_none() {
            // The index may be ready, or the project mended, by the next hover.
            shared.state().hovers.remove(&key);
        }
    });
    Some(answer)
}

async fn find(
    shared: &Arc<Shared>,
    (path, text): &(PathBuf, String),
    buffer: &Buffer,
    offset: usize,
    subject: Subject,
    sender: &watch::Sender<Option<String>>,
) -> Option<()> {
    let (path, source) = (&real(path), Source::new(buffer.text()));
    let library = shared.engine().library.filter(|_| shared.is_index_ready(path));
    let answer = async |question| {
        let answer = library.as_ref()?.search(question).await.ok()?;
        shared.offer_embeddings(path, &answer);
        sender.send(Some(markdown(&answer))).ok()
    };
    let ask = |query: &str, mode| Question {
        place: Some((source.text().clone(), source.text_offset(offset))),
        ..Question::new(path, query, mode, RESULTS * 2)
    };
    let Subject::Hole { hole, statement } = subject else {
        return answer(ask(text, SearchMode::Text)).await;
    };
    // Until Lean has given the goal, the statement stands in for it.
    if let Some(statement) = statement {
        answer(ask(&format!("⊢ ∀{statement}"), SearchMode::Goal)).await;
    }
    // A goal can cost Lean all the text above it, so only the last one that was hovered is sought.
    let turn = CancellationToken::new();
    shared.state().hovered_goal = Some(turn.clone().drop_guard());
    let asking = shared.goal_question(path, &source, source.text_span(hole), RESULTS * 2);
    answer(turn.run_until_cancelled(asking).await?.ok()??).await
}

/// Empty if there is nothing to show.
fn markdown(answer: &SearchAnswer) -> String {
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
    if lines.is_empty() {
        String::new()
    } else {
        format!("{title}:\n\n{}", fenced(&lines.join("\n"), "lean"))
    }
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
