//! What proving does with a paper: its text goes into prompts, and its marks follow the proofs.

use std::collections::BTreeSet;
use std::path::Path;

use amends_lean::{Hole, Project, Source};
use amends_paper::Paper;
use serde::Serialize;

use super::declared::{Declared, papers_named_in};
use super::working::known_papers;
use super::{Formalization, read_paper};
use crate::{Context, Result};

/// What the paper says of the declaration that a hole is in.
#[derive(Debug, Clone, Serialize)]
pub struct Origin {
    statement: String,
    proof: Option<String>,
    macros: Vec<String>,
    /// The labels that the two refer to, with their names in Lean.
    references: Vec<String>,
}

/// The papers that this Lean file has declarations for, with those declarations.
async fn papers_of(root: &Path, path: &Path, source: &Source) -> Vec<(Paper, Declared)> {
    let named = papers_named_in(source.text()).map(str::to_owned);
    let mut papers = Vec::new();
    for main in named.chain(known_papers(root)).collect::<BTreeSet<_>>() {
        match read_paper(root, &root.join(&main)).await {
            Ok(paper) => {
                let mut declared = Declared::default();
                declared.put(path, source, &paper);
                papers.extend((!declared.files.is_empty()).then_some((paper, declared)));
            }
            Err(error) => tracing::info!("{main:?} is left out: {:?}", error.to_string()),
        }
    }
    papers
}

pub async fn origin_of(hole: &Hole) -> Option<Origin> {
    let (document, source) = (hole.document(), Source::new(hole.document().text().to_string()));
    let papers = papers_of(&document.project().root, document.path(), &source).await;
    papers.iter().find_map(|(paper, declared)| {
        let statement = paper.statements.iter().find(|statement| {
            declared.known(statement).iter().any(|it| it.span.touches(hole.span.start))
        })?;
        let proof = statement.proof.as_ref().map(|proof| proof.text.clone());
        let both = format!("{} {}", statement.body.text, proof.as_deref().unwrap_or_default());
        let reference = |id: &String| {
            let used = paper.statement(id)?;
            let name = declared.pointing_to(used).map(|it| &it.name).or(used.lean.first())?;
            Some(format!("{id}: {name}"))
        };
        Some(Origin {
            statement: format!("{}. {}", statement.heading(), statement.body.text),
            macros: paper.macros_in(&both).into_iter().map(str::to_owned).collect(),
            references: statement.needs().filter_map(reference).collect(),
            proof,
        })
    })
}

/// Brings the blueprints up to date with the Lean file at `path`, as it is on disk.
/// Returns warnings on what could not be done.
pub async fn keep_in_step(context: &Context, path: &Path) -> Vec<String> {
    let failed = |error| vec![format!("the blueprint was not brought up to date, because {error}")];
    update_blueprints(context, path).await.unwrap_or_else(failed)
}

async fn update_blueprints(context: &Context, path: &Path) -> Result<Vec<String>> {
    let settings = context.engine.config.settings(path)?;
    let root = Project::root_of(settings.lean_project.as_deref().unwrap_or(path));
    let mut warnings = Vec::new();
    for (paper, _) in papers_of(&root, path, &Source::read(path)?).await {
        let mut work = Formalization::new(&root, paper, false)?;
        let checked = work.check(context, &settings, Some(path)).await;
        work.mark(context, &checked).await?;
        let mut own = work.paper.statements.iter().filter_map(|it| work.declared.pointing_to(it));
        // Lean was not asked about other files, so the page would understate them.
        if own.all(|it| it.path == path) {
            work.save()?;
        }
        warnings.extend(work.warnings);
    }
    Ok(warnings)
}
