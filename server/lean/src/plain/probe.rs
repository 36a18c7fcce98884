//! Scratch copies of a text that make plain `lean` print what we need to know.

use crate::checker::{Note, Severity};
use crate::outline::{Declaration, Header};
use crate::text::{Edit, Span, apply_edits};

/// Stand-ins as long as `sorry`, so that nothing moves: for the hole in question, and for others.
pub(super) const THIS_HOLE: &str = "this%";
pub(super) const OTHER_HOLE: &str = "hole%";
pub(super) const THIS_AXIOM: &str = "_amendsThis";
pub(super) const OTHER_AXIOM: &str = "_amendsOther";

/// Unlike `sorry`, the stand-ins print their goal and rest on axioms that can be told apart.
const PRELUDE: &str = r#"
VISIBLE axiom _amendsThis {p : Prop} : p
VISIBLE axiom _amendsOther {p : Prop} : p
local macro "amends_show " a:term : tactic =>
  `(tactic| focus (trace_state; first | exact $a | (trace "amends: data"; sorry)))
local macro "amends_try" "(" t:tacticSeq ")" : tactic =>
  `(tactic| focus (($t); all_goals amends_show _amendsOther))
local macro "this%" : tactic => `(tactic| amends_show _amendsThis)
local macro:max "this%" : term => `(by amends_show _amendsThis)
local macro "hole%" : tactic => `(tactic| (trace "amends: tactic"; amends_show _amendsOther))
local macro:max "hole%" : term => `(by amends_show _amendsOther)
"#;

/// A text cut after one declaration, with the prelude after its header.
pub(super) struct Probe {
    pub text: String,
    prelude: Span,
}

impl Probe {
    /// Replaces `others` by stand-ins and makes `edits`, all of which lie before `end`.
    pub fn new(text: &str, end: usize, others: &[Span], edits: Vec<Edit>, tail: &str) -> Probe {
        let (header, header_end) = Header::parse(text);
        let prelude = PRELUDE.replace("VISIBLE ", if header.is_module { "public " } else { "" });
        let place = Span::at(header_end, prelude.len());
        let stand_ins = others.iter().map(|&span| Edit { span, text: OTHER_HOLE.to_owned() });
        let mut edits = [Edit { span: Span::at(header_end, 0), text: prelude }]
            .into_iter()
            .chain(stand_ins)
            .chain(edits)
            .collect::<Vec<_>>();
        edits.sort_by_key(|edit| edit.span.start);
        Probe { text: format!("{}\n{tail}", apply_edits(&text[..end], &edits)), prelude: place }
    }

    /// Moves notes to where they would be without the prelude.
    pub fn restore(&self, mut notes: Vec<Note>) -> Vec<Note> {
        let back = |offset: usize| match offset < self.prelude.stop {
            true => offset.min(self.prelude.start),
            false => offset - self.prelude.range().len(),
        };
        for note in &mut notes {
            note.span = Span::new(back(note.span.start), back(note.span.stop));
        }
        notes
    }
}

/// Gives `declaration` a name if it has none, and asks for its statement and its axioms.
pub(super) fn questions(text: &str, declaration: &Declaration) -> (Option<Edit>, String) {
    let (edit, name) = match declaration.name {
        Some(name) => (None, &text[name.range()]),
        None => {
            let keyword = text[declaration.keyword.range()].replace("example", "def");
            let text = format!("{keyword} amendsChecked");
            (Some(Edit { span: declaration.keyword, text }), "amendsChecked")
        }
    };
    (edit, format!("set_option pp.all true in\n#check @{name}\n#print axioms {name}\n"))
}

/// What Lean said to [`questions`], which are the last two messages.
pub(super) struct Answers {
    pub statement: String,
    pub axioms: Vec<String>,
    /// The goals that the stand-ins printed, in order.
    pub goals: Vec<String>,
}

pub(super) fn answers(notes: &[Note], skip: Span) -> Option<Answers> {
    let [earlier @ .., statement, axioms] = notes else { return None };
    let goals = earlier.iter().filter(|note| is_goal(note) && !skip.touches(note.span.start));
    Some(Answers {
        statement: statement.text.clone(),
        axioms: parse_axioms(&axioms.text)?,
        goals: goals.map(|note| note.text.clone()).collect(),
    })
}

pub(super) fn is_goal(note: &Note) -> bool {
    note.severity == Severity::Information && note.text.lines().any(|line| line.starts_with('⊢'))
}

/// Reads the answer to `#print axioms`.
pub fn parse_axioms(answer: &str) -> Option<Vec<String>> {
    let list = match answer.split_once("' depends on axioms: [") {
        Some((_, list)) => list.trim_end().strip_suffix(']')?,
        None => answer.trim_end().ends_with("' does not depend on any axioms").then_some("")?,
    };
    Some(
        list.split(',')
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty())
            .collect(),
    )
}
