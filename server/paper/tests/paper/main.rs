//! Reads documents from real folders, as a user's project has them.

mod includes;
mod leanblueprint;
mod pdf;
mod properties;
mod statements;

use std::fs;

use amends_paper::{Paper, Result};
use tempfile::TempDir;

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn read(files: &[(&str, &str)], source: &str) -> Result<Paper> {
    let folder = project(files);
    Paper::read(folder.path(), &folder.path().join(source))
}

fn paper(text: &str) -> Paper {
    read(&[("a.tex", text)], "a.tex").unwrap()
}

/// Each statement as `Kind (title) [label]: text ∎ proof`.
fn summary(paper: &Paper) -> Vec<String> {
    let line = |it: &amends_paper::Statement| {
        let label = it.label.as_ref().map(|label| format!(" [{label}]")).unwrap_or_default();
        let proof = it.proof.as_ref().map(|proof| format!(" ∎ {}", proof.text)).unwrap_or_default();
        format!("{}{label}: {}{proof}", it.heading(), it.body.text)
    };
    paper.statements.iter().map(line).collect()
}
