//! Edits that the user chose from a list: a search result, or an item of a repository.

use amends_engine::{draft, lemmas_with};
use amends_lean::layout::helpers_edit;
use amends_lean::outline::{HOLE_WORDS, Header};
use amends_lean::scan::{Kind, tokens};
use amends_lean::text::line_around;
use amends_lean::{Edit, Judgement, Source, Span};
use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::Result;

use crate::buffer::Buffer;
use crate::commands::{Located, Place};
use crate::deliver::push;
use crate::extension::RunId;
use crate::requests::{no_such_run, refuse};
use crate::state::{Shared, real};

#[derive(Serialize, Deserialize)]
pub struct ItemName {
    pub run: RunId,
    pub name: String,
}

async fn write(shared: &Shared, buffer: &Buffer, source: &Source, edits: &[Edit]) -> Result<()> {
    let edits = edits.iter().map(|edit| source.raw_edit(edit)).collect::<Vec<_>>();
    let is_written = push(shared, buffer, buffer.text_edits(&edits)).await;
    if is_written { Ok(()) } else { Err(refuse("the text has changed meanwhile; try again")) }
}

/// The line that imports `module`, below the other imports; none if it is there.
fn import_edit(text: &str, module: &str) -> Option<Edit> {
    let (header, end) = Header::parse(text);
    let line = format!("{}import {module}", if header.is_module { "public " } else { "" });
    let (at, text) = match end {
        _ if header.imports.iter().any(|import| import.module == module) => return None,
        // Below a copyright notice, and above everything that Lean reads.
        0 => match tokens(text)
            .next()
            .filter(|it| it.kind == Kind::Comment && it.text.starts_with("/-"))
        {
            Some(notice) => (notice.span.stop, format!("\n{line}\n")),
            None => (0, format!("{line}\n\n")),
        },
        _ if text[end..line_around(text, end).stop].trim_start().starts_with("--") => {
            (line_around(text, end).stop, format!("\n{line}"))
        }
        _ => (end, format!("\n{line}")),
    };
    Some(Edit { span: Span::at(at, 0), text })
}

pub async fn name(shared: &Shared, place: Place) -> Result<()> {
    let Located { buffer, selection, .. } = place.locate_in_lean(shared)?;
    let is_name =
        |text: &String| tokens(text).map(|it| (it.kind, it.text)).eq([(Kind::Word, &**text)]);
    let name = place.name.filter(|name| is_name(name) && place.import.iter().all(is_name));
    let name = name.ok_or_else(|| refuse("that is not a Lean name"))?;
    let source = Source::new(buffer.text());
    let mut span = source.text_span(selection);
    // The name takes the place of a `sorry` at the cursor, and goes after any other word.
    let text = source.text();
    let word = tokens(text).find(|it| it.kind == Kind::Word && it.span.touches(span.start));
    let name = match word.filter(|_| span.is_empty()) {
        Some(word) if HOLE_WORDS.contains(&word.text) => {
            span = word.span;
            name
        }
        Some(word) => {
            span = Span::at(word.span.stop, 0);
            format!(" {name}")
        }
        None => name,
    };
    let mut edits = Vec::from_iter(place.import.and_then(|module| import_edit(text, &module)));
    edits.push(Edit { span, text: name });
    edits.sort_by_key(|edit| edit.span.start);
    write(shared, &buffer, &source, &edits).await
}

pub async fn item(shared: &Shared, ItemName { run, name }: ItemName) -> Result<()> {
    let (path, buffer, place, items) = {
        let state = shared.state();
        let run = state.runs.get(&run).ok_or_else(no_such_run)?;
        let buffer =
            state.own_lean(&run.path).ok_or_else(|| refuse("open the run's file first"))?;
        (
            real(&run.path),
            buffer.clone(),
            run.declaration_in(buffer).map(|it| it.span),
            run.log.items.clone(),
        )
    };
    let place = place.ok_or_else(|| refuse("the run's declaration is no longer in its file"))?;
    let item =
        items.iter().find(|it| it.name == name).ok_or_else(|| refuse("that item was deleted"))?;
    let source = Source::new(buffer.text());
    let (text, start) = (source.text(), source.text_offset(place.start));
    let start = draft::Placement::near(text, start, "").span.start;
    let code = if item.is_lean {
        let code = lemmas_with(&items, &name, &text[..start])
            .ok_or_else(|| refuse("it is in the file already"))?;
        // It was checked in the text of that time.
        let engine = shared.engine();
        let settings = engine.config.settings(&path).map_err(refuse)?;
        let anchor = draft::anchor(&engine, &path, text, start, &settings).await.map_err(refuse)?;
        match anchor.judge_helpers(&code).await.map_err(refuse)? {
            Ok(_) => code,
            Err(Judgement::Failed(why) | Judgement::Rejected(why)) => {
                return Err(refuse(format!("Lean no longer accepts it: {why}")));
            }
            Err(_) => return Err(refuse("Lean did not accept it in time")),
        }
    } else {
        draft::docstring(&format!("Not checked by Lean. {}", item.text)).replacen("/--", "/-", 1)
    };
    write(shared, &buffer, &source, &[helpers_edit(text, start, &code)]).await
}

#[cfg(test)]
mod tests {
    use amends_lean::text::apply_edits;

    use super::*;

    #[test]
    fn an_import_goes_where_lean_reads_it() {
        for (text, expected) in [
            ("/-- d -/\ndef f := 1", "import M\n\n/-- d -/\ndef f := 1"),
            ("/- © -/\n/-! d -/", "/- © -/\nimport M\n\n/-! d -/"),
            ("import A -- why\n\nopen A", "import A -- why\nimport M\n\nopen A"),
            ("module\npublic import A", "module\npublic import A\npublic import M"),
            ("import M\n", "import M\n"),
        ] {
            assert_eq!(apply_edits(text, &Vec::from_iter(import_edit(text, "M"))), expected);
        }
    }
}
