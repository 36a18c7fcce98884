//! Edits `\lean`, `\uses` and `\leanok` in place. No line moves, and no other byte changes.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use amends_lean::text::apply_edits;
use amends_lean::{Edit, Source, Span};

use crate::{Paper, Passage};

/// Where a passage's marks are in its file as saved.
#[derive(Debug, Clone, Default)]
pub(crate) struct Anchors {
    /// The file, and where new marks go. None if a macro wrote the environment.
    pub start: Option<(usize, usize)>,
    pub lean: Option<ListEnd>,
    pub uses: Option<ListEnd>,
    pub used: Vec<String>,
    pub leanok: Vec<Span>,
}

/// Where one more item goes in a list in braces.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ListEnd {
    pub offset: usize,
    pub needs_comma: bool,
}

/// What one statement's marks should say. Lists are added to, and `None` leaves a mark as it is.
#[derive(Debug, Clone, Default)]
pub struct Marks {
    pub id: String,
    pub lean: Vec<String>,
    /// The ids of other statements.
    pub statement_uses: Vec<String>,
    pub proof_uses: Vec<String>,
    pub statement_ok: Option<bool>,
    pub proof_ok: Option<bool>,
}

/// A file of the blueprint, as it was read and as it should be.
#[derive(Debug, Clone)]
pub struct Change {
    pub path: PathBuf,
    pub shown: String,
    pub before: Source,
    pub after: Source,
}

impl Paper {
    /// The changes that give the statements these marks. Only a leanblueprint gets any: other
    /// documents do not define the commands.
    pub fn with_marks(&self, marks: &[Marks]) -> Vec<Change> {
        let statements = self.statements.iter().map(|it| (&it.id, it)).collect::<BTreeMap<_, _>>();
        let labels = |ids: &[String], known: &[&Passage]| {
            let has_own_label = |id: &&String| {
                statements.get(id).is_some_and(|it| it.label.as_ref() == Some(&it.id))
            };
            let is_new = |id: &&String| known.iter().all(|it| !it.anchors.used.contains(id));
            ids.iter().filter(has_own_label).filter(is_new).cloned().collect::<Vec<_>>()
        };
        let (mut edits, mut done) = (BTreeMap::<usize, Vec<Edit>>::new(), HashSet::new());
        for marks in marks.iter().filter(|it| self.is_leanblueprint && done.insert(&it.id)) {
            let Some(statement) = statements.get(&marks.id) else { continue };
            let body = &statement.body;
            let mut names = marks.lean.clone();
            names.retain(|name| !statement.lean.contains(name));
            let uses = labels(&marks.statement_uses, &[body]);
            self.edit(body, names, uses, marks.statement_ok, &mut edits);
            if let Some(proof) = &statement.proof {
                let mut uses = labels(&marks.proof_uses, &[body, proof]);
                uses.retain(|id| !marks.statement_uses.contains(id));
                self.edit(proof, Vec::new(), uses, marks.proof_ok, &mut edits);
            }
        }
        let change = |(file, mut edits): (usize, Vec<Edit>)| {
            let (path, before) = self.sources[file].clone();
            edits.sort_by_key(|edit| (edit.span.start, edit.span.stop));
            // A file that is included twice has its statements twice.
            edits.dedup_by_key(|edit| edit.span);
            let after = Source::new(apply_edits(before.raw(), &edits));
            Change { path, shown: self.files[file].clone(), before, after }
        };
        edits.into_iter().filter(|(_, edits)| !edits.is_empty()).map(change).collect()
    }

    fn edit(
        &self,
        passage: &Passage,
        names: Vec<String>,
        uses: Vec<String>,
        leanok: Option<bool>,
        edits: &mut BTreeMap<usize, Vec<Edit>>,
    ) {
        let anchors = &passage.anchors;
        let Some((file, start)) = anchors.start else { return };
        let (edits, mut new) = (edits.entry(file).or_default(), String::new());
        for (command, mut items, end) in
            [("lean", names, anchors.lean), ("uses", uses, anchors.uses)]
        {
            // TeX would obey these, and a name may come from a model.
            items.retain(|item| {
                !item.contains(|c: char| c.is_control() || "\\{}%#$&^~,".contains(c))
            });
            match (items.join(", "), end) {
                (items, _) if items.is_empty() => {}
                (items, None) => new += &format!("\\{command}{{{items}}}"),
                (items, Some(ListEnd { offset, needs_comma })) => {
                    let text = if needs_comma { format!(", {items}") } else { items };
                    edits.push(Edit { span: Span::at(offset, 0), text });
                }
            }
        }
        if leanok == Some(true) && !passage.leanok {
            let is_glued = self.sources[file].1.raw()[start..].starts_with(char::is_alphabetic);
            new += if is_glued { "\\leanok " } else { "\\leanok" };
        }
        if leanok == Some(false) {
            edits.extend(anchors.leanok.iter().map(|&span| Edit { span, text: String::new() }));
        }
        if !new.is_empty() {
            edits.push(Edit { span: Span::at(start, 0), text: new });
        }
    }
}
