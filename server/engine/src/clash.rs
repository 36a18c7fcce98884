//! Keeps a helper lemma from taking a name that another file of the project has. The gate sees
//! only one file, and Lean would object only where both are imported.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use amends_lean::{Candidate, Hole, Judgement, last_name, read_text_file};

use crate::formalize::declarations_in;
use crate::queue::{Graph, own_files};
use crate::sketch::PROOF_TIME;

/// Those that other files can see, from `start` on.
fn public_names(text: &str, start: usize) -> HashSet<String> {
    let all = declarations_in(Path::new(""), text).into_iter();
    all.filter(|it| it.span.start >= start && !it.is_private).map(|it| it.name).collect()
}

fn find(root: &Path, path: &Path, names: &HashSet<String>) -> Option<(String, PathBuf)> {
    let (files, mut graph) = (own_files(root).ok()?, None);
    files.iter().filter(|other| *other != path).find_map(|other| {
        let text = read_text_file(other).ok()?;
        names.iter().find(|name| text.contains(last_name(name)))?;
        let name = public_names(&text, 0).intersection(names).min()?.clone();
        let graph = graph.get_or_insert_with(|| Graph::of(&files));
        graph.meet(path, other).then(|| (name, other.strip_prefix(root).unwrap_or(other).into()))
    })
}

/// Why `helpers` may not stand above `hole`, if there is a reason.
pub async fn objection(hole: &Hole, helpers: &str) -> Option<Judgement> {
    let document = hole.document().clone();
    if helpers.is_empty() || !document.project().has_lakefile {
        return None;
    }
    let start = hole.command.start;
    let names = public_names(&format!("{}\n{helpers}", &document.text()[..start]), start);
    let looking = move || find(&document.project().root, document.path(), &names);
    let (name, file) = tokio::task::spawn_blocking(looking).await.ok()??;
    Some(Judgement::Rejected(format!(
        "{} declares `{name}` too; choose another name",
        file.display()
    )))
}

/// [`Hole::judge`], for a candidate that may have helpers.
pub async fn judge(hole: &Hole, candidate: &Candidate) -> amends_lean::Result<Judgement> {
    Ok(match hole.judge(candidate, PROOF_TIME).await? {
        passed @ Judgement::Passed(_) => {
            objection(hole, &candidate.helpers).await.unwrap_or(passed)
        }
        refusal => refusal,
    })
}
