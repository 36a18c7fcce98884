//! Names each statement, and turns references into links between statements.

use std::collections::{HashMap, HashSet};

use amends_lean::text::digest;

use crate::Paper;
use crate::paper::one_line;

pub fn connect(paper: &mut Paper) {
    let (mut copies, mut taken) = (HashMap::<String, usize>::new(), HashSet::new());
    let mut owners = HashMap::new();
    for statement in &mut paper.statements {
        // A count would change when a statement is added above.
        let name = statement.label.clone().unwrap_or_else(|| {
            let kind = statement.kind.to_lowercase().replace(' ', "-");
            format!("{kind}-{}", &digest(&one_line(&statement.body.text))[..6])
        });
        let copy = copies.entry(name.clone()).or_insert(1);
        statement.id = name.clone();
        while !taken.insert(statement.id.clone()) {
            *copy += 1;
            statement.id = format!("{name}~{copy}");
        }
        if statement.label.is_some() && statement.id != name {
            let place = &statement.body.place;
            paper.warnings.push(format!("{place}: the label `{name}` is used more than once"));
        }
        if statement.label.is_some() {
            owners.entry(name).or_insert(statement.id.clone());
        }
    }
    for statement in &paper.statements {
        for label in &statement.body.labels {
            owners.entry(label.clone()).or_insert(statement.id.clone());
        }
    }
    for statement in &mut paper.statements {
        for passage in [&mut statement.body].into_iter().chain(&mut statement.proof) {
            let mut seen = HashSet::from([&statement.id]);
            let ids = passage.references.iter().filter_map(|label| owners.get(label));
            passage.uses = ids.filter(|id| seen.insert(id)).cloned().collect();
        }
    }
}

impl Paper {
    /// Indices of the statements in the document's order, but each after those that it needs.
    /// Where statements need each other, the reference that closes the circle is passed over.
    pub fn dependency_order(&self) -> Vec<usize> {
        let indices = self.statements.iter().enumerate().map(|(index, it)| (&it.id, index));
        let indices = indices.collect::<HashMap<_, _>>();
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.statements.len()]);
        let mut stack = (0..is_seen.len()).rev().map(|index| (index, false)).collect::<Vec<_>>();
        while let Some((index, is_ready)) = stack.pop() {
            if is_ready {
                order.push(index);
            } else if !std::mem::replace(&mut is_seen[index], true) {
                stack.push((index, true));
                let mut needed =
                    self.statements[index].needs().map(|id| indices[id]).collect::<Vec<_>>();
                needed.sort_unstable();
                stack.extend(needed.into_iter().rev().map(|index| (index, false)));
            }
        }
        order
    }
}
