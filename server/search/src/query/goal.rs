//! A goal as Lean prints it.

use crate::declaration::{Kind, qualify};
use crate::hash::hash;
use crate::resolve::Resolver;
use crate::snapshot::Id;
use crate::source::scope::enclosing;
use crate::text::passages::Passages;
use crate::view::View;

pub struct Goal {
    pub passages: Passages,
    /// Its constants, in order of id.
    pub constants: Vec<Id>,
    /// The caller knew the constants, so none is missing or guessed.
    pub is_elaborated: bool,
}

/// The first goal of `text`, written as binders and a type.
fn signature(text: &str) -> String {
    let text = text.replace('✝', "");
    let (context, target) = text.split_once('⊢').unwrap_or(("", &text));
    let mut hypotheses: Vec<String> = Vec::new();
    for line in context.lines().filter(|line| !line.starts_with("case ")) {
        match hypotheses.last_mut().filter(|_| line.starts_with(' ')) {
            Some(hypothesis) => hypothesis.push_str(line),
            None => hypotheses.push(
                line.replace(['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'], "")
                    .replace('⁻', "⁻¹"),
            ),
        }
    }
    let binders: String = hypotheses
        .iter()
        .filter(|line| line.contains(':'))
        .map(|line| format!("({line}) "))
        .collect();
    format!("{binders}: {}", target.split("\n\n").next().unwrap_or(target))
}

impl Goal {
    pub fn new(view: &View, text: &str, known_constants: &[String]) -> Goal {
        let snapshot = view.snapshot;
        let signature = signature(text);
        let find = |name| snapshot.find(name).filter(|&id| view.is_visible[id]);
        let names = if known_constants.is_empty() {
            // Lean shortens names by the open namespaces, which the declaration before shares.
            let here = view
                .position
                .map(|position| snapshot.modules[position.module].declarations.clone());
            let before = here.and_then(|mut here| here.rfind(|&id| view.is_visible[id]));
            let namespaces = before.into_iter().flat_map(|id| enclosing(snapshot.name(id)).skip(1));
            let namespaces: Vec<_> = namespaces.map(|namespace| qualify("", namespace)).collect();
            Resolver::new(&namespaces, &|name| find(name).is_some()).statement(&signature)
        } else {
            known_constants.iter().map(|name| hash(name)).collect()
        };
        let mut constants: Vec<_> = names
            .into_iter()
            .filter_map(find)
            .filter(|&id| snapshot.entry(id).kind != Kind::Instance)
            .collect();
        constants.sort_unstable();
        constants.dedup();
        Goal {
            passages: Passages::of_signature(&signature),
            constants,
            is_elaborated: !known_constants.is_empty(),
        }
    }
}
