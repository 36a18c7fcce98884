//! Runs that turn prose into a statement. Their edit always waits for the user.

use std::sync::Arc;

use amends_engine::draft::{self, Placement, comment_at, end_of_file, paragraph_at};
use amends_engine::{Context, Result};
use amends_lean::{Source, Span};
use amends_protocol::{Drafted, Settings, one_line};
use tower_lsp_server::jsonrpc;

use super::follow::{Proposal, Snapshot, Step, Work};
use super::launch::launch_alone;
use crate::buffer::Buffer;
use crate::commands::{Located, Place, has_model};
use crate::requests::refuse;
use crate::state::{Shared, is_lean};

fn in_raw_text(source: &Source, placement: Placement) -> Placement {
    let Span { start, stop } = placement.span;
    Placement { span: Span::new(source.raw_offset(start), source.raw_offset(stop)), ..placement }
}

/// The prose that `selection` means in a Lean buffer, and where its statement goes.
pub fn comment_in(buffer: &Buffer, selection: Span) -> Option<Placement> {
    // Editors ask at every move of the cursor, so only the declaration above and the next are read.
    let part = buffer.part_around(selection.start);
    let start = buffer.part_around(part.start.saturating_sub(1)).start;
    let stop = buffer.part_around(part.stop.max(selection.stop)).stop;
    let source = Source::new(buffer.slice(Span::new(start, stop)));
    let selection = source.text_span(Span::new(selection.start - start, selection.stop - start));
    let Placement { prose, span } = in_raw_text(&source, comment_at(source.text(), selection)?);
    Some(Placement { prose, span: Span::new(span.start + start, span.stop + start) })
}

fn locate(shared: &Shared, place: Place) -> jsonrpc::Result<(Located, String)> {
    let from = place.locate(shared)?;
    let source = Source::new(from.buffer.text());
    let prose = if is_lean(&from.path) {
        let comment = comment_in(&from.buffer, from.selection);
        let comment = comment.ok_or_else(|| refuse("select prose in a comment or a docstring"))?;
        if place.into.is_none() {
            return Ok((Located { selection: comment.span, ..from }, comment.prose));
        }
        comment.prose
    } else {
        paragraph_at(source.text(), source.text_span(from.selection)).to_owned()
    };
    let (path, buffer, offset) = match place.into {
        Some(into) => {
            into.locate_in_lean(shared).map(|it| (it.path, it.buffer, Some(it.selection.start)))?
        }
        None => {
            let last = shared
                .state()
                .last_lean(Some(&from.path))
                .map(|(path, it)| (path.clone(), it.clone(), None));
            last.ok_or_else(|| refuse("open the Lean file that the statement is for"))?
        }
    };
    let source = Source::new(buffer.text());
    let offset = offset.map_or(end_of_file(source.text()), |it| source.text_offset(it));
    let placement = in_raw_text(&source, Placement::near(source.text(), offset, &prose));
    Ok((Located { path, buffer, selection: placement.span }, prose))
}

pub async fn formalize(shared: &Arc<Shared>, place: Place) -> jsonrpc::Result<()> {
    let (Located { path, buffer, selection }, prose) = locate(shared, place)?;
    if prose.is_empty() {
        return Err(refuse("there is no prose here"));
    }
    if !has_model(shared, false).await? {
        return Ok(());
    }
    let mut state = shared.state();
    let place = state.buffers.get(&path).and_then(|now| now.relocate(&buffer, selection));
    let run = place.and_then(|place| state.add_run("draft", &path, place));
    let run = run.ok_or_else(|| refuse("the text has changed meanwhile; try again"))?;
    run.title = one_line(&prose).chars().take(48).collect();
    let work = Formalizing { prose, drafted: None };
    launch_alone(shared, run.id, work);
    Ok(())
}

struct Formalizing {
    prose: String,
    drafted: Option<Drafted>,
}

impl Work for Formalizing {
    async fn propose(
        &mut self,
        context: &Context,
        snapshot: &Snapshot,
        settings: &Settings,
    ) -> Result<Step> {
        let Snapshot { path, source, place, .. } = snapshot;
        let text = source.text();
        // Typing may have turned the place between two declarations into the middle of one.
        let placement = match place.is_empty() {
            true => Placement::near(text, place.start, &self.prose),
            false => Placement { prose: self.prose.clone(), span: *place },
        };
        let offset = placement.span.start;
        let drafted = match &self.drafted {
            None => {
                let drafting = draft::draft(context, settings, (path, text, offset), &self.prose);
                self.drafted.insert(Box::pin(drafting).await?.0).clone()
            }
            Some(drafted) => {
                let anchor = draft::anchor(&context.engine, path, text, offset, settings).await;
                match anchor {
                    Ok(anchor) if draft::compile(&anchor, &drafted.code).await?.is_ok() => {
                        drafted.clone()
                    }
                    _ => {
                        return Ok(Step::Wait("the statement does not compile in the edited text"));
                    }
                }
            }
        };
        Ok(Step::Propose(Box::new(Proposal {
            edits: vec![source.raw_edit(&placement.edit(text, &drafted.code))],
            shown: drafted.code.clone(),
            title: "Accept the statement".to_owned(),
            is_plain: false,
            assumes: Vec::new(),
            caveat: "only you can tell whether it says what you meant".to_owned(),
            draft: Some(drafted),
        })))
    }
}
