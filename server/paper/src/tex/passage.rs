//! The text of one environment, and the labels, references and marks in it.

use std::collections::HashSet;

use amends_lean::Span;

use super::cursor::{Cursor, items_of, line_of};
use super::tokens::{Kind, Token, text_of};
use crate::leanblueprint::ListEnd;
use crate::paper::tidy;
use crate::{Passage, Place};

/// Commands that say something about the text and print nothing.
pub const MARKS: [&str; 8] =
    ["label", "lean", "uses", "proves", "leanok", "mathlibok", "notready", "discussion"];

#[derive(Default)]
pub struct Parsed {
    pub passage: Passage,
    /// The first label that is not inside an equation or a list.
    pub label: Option<String>,
    pub lean: Vec<String>,
    pub proves: Option<String>,
}

pub fn is_reference(command: &str) -> bool {
    ["ref", "eqref", "cref", "Cref", "autoref", "vref", "Vref", "nameref", "thref", "zcref"]
        .contains(&command)
}

/// `head` is the last token of the `\begin` with its arguments.
pub fn parse(place: Place, head: &Token, tokens: &[Token]) -> Parsed {
    let mut parsed = Parsed::default();
    let Parsed { passage, label, lean, proves } = &mut parsed;
    let anchors = &mut passage.anchors;
    let is_here = |token: &Token| !token.is_copied && token.file == head.file;
    anchors.start = is_here(head).then(|| (head.file as usize, head.end()));
    let (mut cursor, mut kept, mut depth) = (Cursor::new(tokens), Vec::<Token>::new(), 0);
    let mut has_text = false;
    while let Some(token) = cursor.advance() {
        let (name, start) = (token.command().unwrap_or_default(), cursor.at - 1);
        let mut is_mark = MARKS.contains(&name);
        match name {
            "begin" | "[" => depth += 1,
            "end" | "]" => depth -= 1,
            "leanok" => {
                passage.leanok = true;
                let span = Span::new(token.offset as usize, token.end());
                anchors.leanok.extend(is_here(&token).then_some(span));
            }
            "label" => {
                cursor.option();
                let name = cursor.name().filter(|name| !name.is_empty());
                passage.labels.extend(name.clone());
                // The text may refer to its equations by their labels.
                is_mark = depth == 0 && label.is_none();
                let last = &tokens[cursor.at - 1];
                if is_mark && !has_text && name.is_some() && is_here(last) {
                    anchors.start = Some((last.file as usize, last.end()));
                }
                *label = label.take().or(name.filter(|_| is_mark));
            }
            "lean" | "uses" => {
                let Some(list) = cursor.group() else { continue };
                let end = Some(&tokens[cursor.at - 1])
                    .filter(|it| is_here(it))
                    .map(|it| list_end(list, it));
                let items = items_of(&line_of(list)).collect::<Vec<_>>();
                if name == "lean" {
                    anchors.lean = end;
                    lean.extend(items);
                } else {
                    anchors.uses = end;
                    anchors.used.extend(items.clone());
                    passage.references.extend(items);
                }
            }
            "proves" => *proves = cursor.name(),
            "discussion" => drop(cursor.group()),
            _ if is_reference(name) || name.starts_with("cite") || name.ends_with("cite") => {
                cursor.skip("*");
                while cursor.option().is_some() {}
                let list = if is_reference(name) {
                    &mut passage.references
                } else {
                    &mut passage.citations
                };
                list.extend(items_of(&cursor.name().unwrap_or_default()));
            }
            _ => {}
        }
        if !is_mark {
            has_text |= !token.is_blank();
            kept.extend(&tokens[start..cursor.at]);
        } else if let Some(last) = kept.last_mut().filter(|last| last.kind == Kind::Text) {
            // A mark on a line of its own must not leave an empty line.
            last.text = last.text.trim_end();
        }
    }
    for list in [&mut passage.references, &mut passage.citations] {
        let mut seen = HashSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
    passage.text = tidy(&text_of(&kept));
    passage.place = place;
    parsed
}

fn list_end(list: &[Token], close: &Token) -> ListEnd {
    match list.iter().rfind(|token| !token.is_blank()) {
        Some(last) if !last.is_copied && last.file == close.file => {
            let text = last.text.trim_end();
            ListEnd { offset: last.offset as usize + text.len(), needs_comma: !text.ends_with(',') }
        }
        last => ListEnd { offset: close.offset as usize, needs_comma: last.is_some() },
    }
}
