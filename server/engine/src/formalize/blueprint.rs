//! The paper's statements and how far each has come, as a page to read.

use amends_paper::{Paper, Statement};

use super::Entry;
use crate::fenced;

/// `text` on one line, with nothing in it that Markdown would act on.
fn plain(text: &str) -> String {
    let escaped = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if "\\`*_[]<>#|&!~$".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escaped).collect()
}

fn about(statement: &Statement, entry: &Entry) -> String {
    let needs = statement.needs().cloned().collect::<std::collections::BTreeSet<_>>();
    let facts = [
        ("Id", statement.id.clone()),
        ("Source", entry.place.to_string()),
        ("Status", entry.status.word()),
        ("Lean", entry.declarations.join(", ")),
        ("Uses", Vec::from_iter(needs).join(", ")),
    ];
    let facts = facts.iter().filter(|(_, value)| !value.is_empty());
    let facts = facts.map(|(name, value)| format!("- {name}: {}\n", plain(value)));
    let warnings = Some(entry.warnings.join("\n")).filter(|it| !it.is_empty());
    let texts = [
        ("Statement", Some(&statement.body.text), "tex"),
        ("Proof", statement.proof.as_ref().map(|proof| &proof.text), "tex"),
        ("Draft", entry.code.as_ref(), "lean"),
        ("Read back by a model that did not see the paper", entry.back_translation.as_ref(), ""),
        ("To check", warnings.as_ref(), ""),
        ("A model's review", entry.review.as_ref(), ""),
        ("What went wrong", entry.message.as_ref(), ""),
    ];
    let texts = texts.into_iter().filter_map(|(title, text, language)| {
        Some(format!("\n{title}:\n\n{}\n", fenced(text?, language)))
    });
    format!("\n### {}\n\n{}", plain(&entry.heading), facts.chain(texts).collect::<String>())
}

pub fn markdown(paper: &Paper, entries: &[Entry]) -> String {
    let mut page = format!(
        "# {}\n\nMade from {} by `amends formalize`, which writes this page anew each time.\n",
        plain(paper.title.as_ref().unwrap_or(&paper.main)),
        plain(&paper.main)
    );
    for warning in paper.poor_extraction.iter().chain(&paper.warnings) {
        page += &format!("\n> Warning: {}\n", plain(warning));
    }
    let mut last = None;
    for (statement, entry) in paper.statements.iter().zip(entries) {
        if let Some(section) = statement.section.filter(|&it| last.replace(it) != Some(it)) {
            page += &format!("\n## {}\n", plain(&paper.sections[section].title));
        }
        page += &about(statement, entry);
    }
    page
}
