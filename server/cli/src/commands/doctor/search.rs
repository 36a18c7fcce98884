//! Opens the index as a search would, and asks it something.

use std::path::Path;

use amends_lean::Project;
use amends_search::{Depth, Embeddings, Index, Mode, Query, Scope};

use super::Finding;
use crate::terminal::counted;

pub fn check(root: &Path) -> Vec<Finding> {
    let project = match Project::find(root) {
        Ok(project) => project,
        Err(error) => return vec![Finding::broken("index", error).mend("amends doctor env")],
    };
    let failed = |error| {
        vec![
            Finding::broken("index", error)
                .mend("amends doctor env; if that is well, amends doctor cleanup"),
        ]
    };
    // Lake would fetch the packages that are missing.
    let scope = match project.has_lakefile && super::env::fetched(root).is_err() {
        true => Scope::Source { tree: root.to_owned(), toolchain: Some(project.toolchain) },
        false => Scope::Project(project),
    };
    let index = Index::new(scope);
    let query = Query { mode: Mode::Text, ..Query::new("addition is commutative") };
    let (status, answer) =
        match index.update(Depth::Source, &|_| {}).and_then(|it| Ok((it, index.search(&query)?))) {
            Ok(found) => found,
            Err(error) => return failed(error),
        };
    let libraries = status
        .libraries
        .iter()
        .map(|it| format!("{} of {}", counted(it.declarations, "declaration"), it.name));
    let held = libraries.collect::<Vec<_>>().join(", ");
    let mut findings = vec![match answer.results.is_empty() {
        true => Finding::degraded("index", format!("it has {held}, but nothing on addition"))
            .mend("amends index"),
        false => Finding::ok("index", format!("it answers, from {held}")),
    }];
    findings.extend(
        status.warnings.iter().map(|it| Finding::degraded("index", it).mend("amends index")),
    );
    findings.push(match answer.embeddings {
        Embeddings::Ready => Finding::ok("embeddings", "ready"),
        Embeddings::NotSetUp => {
            Finding::off("embeddings", "not set up, so words are matched but not meanings")
                .mend("amends setup search")
        }
        Embeddings::NotComputed => {
            Finding::degraded("embeddings", "set up, but not computed for this project")
                .mend("amends index")
        }
        Embeddings::Broken(why) => Finding::degraded("embeddings", why).mend("amends setup search"),
    });
    findings
}
