//! Module documentation often describes declarations that have no docstring of their own.

use crate::declaration::{Declaration, has_suffix};

/// A passage that names more declarations than this describes none of them.
const MOST_NAMES: usize = 4;
const LONGEST_REMARKS: usize = 600;

pub fn heading(doc: &str) -> Option<&str> {
    doc.lines().find_map(|line| line.starts_with('#').then(|| line.trim_matches(['#', ' '])))
}

/// The title, followed by the words under a "Tags" or "Keywords" heading.
pub fn title(doc: &str) -> String {
    let tags = doc.split("\n#").find_map(|section| {
        let section = section.trim_start_matches(['#', ' ']);
        section.strip_prefix("Tags").or_else(|| section.strip_prefix("Keywords"))
    });
    let title = heading(doc).or(doc.lines().next()).unwrap_or_default();
    format!("{title} {}", tags.unwrap_or_default().trim())
}

/// Each list item, and each sentence outside the lists.
fn passages(doc: &str) -> Vec<String> {
    let mut blocks = vec![String::new()];
    for line in doc.lines().map(str::trim) {
        if line.is_empty()
            || line.starts_with("* ")
            || line.starts_with("- ")
            || line.starts_with('#')
        {
            blocks.push(String::new());
        }
        if let Some(block) = blocks.last_mut().filter(|_| !line.starts_with('#')) {
            block.push_str(line);
            block.push(' ');
        }
    }
    let split = |block: &String| match block.starts_with("* ") || block.starts_with("- ") {
        true => vec![block[2..].to_owned()],
        false => block.split_inclusive(". ").map(str::to_owned).collect(),
    };
    blocks.iter().flat_map(split).collect()
}

/// Gives each declaration the passages of `doc` that name it.
pub fn attach_remarks(doc: &str, declarations: &mut [Declaration]) {
    for passage in passages(doc) {
        let quoted =
            passage.split('`').skip(1).step_by(2).filter_map(|code| code.split_whitespace().next());
        let mut named: Vec<usize> = quoted
            .filter(|name| name.chars().count() > 2)
            .filter_map(|name| {
                let matches = declarations
                    .iter()
                    .enumerate()
                    .filter(|(_, declaration)| has_suffix(&declaration.name, name));
                matches.min_by_key(|(_, declaration)| declaration.name.len()).map(|(at, _)| at)
            })
            .collect();
        named.sort_unstable();
        named.dedup();
        if named.len() <= MOST_NAMES {
            for at in named {
                if declarations[at].remarks.len() < LONGEST_REMARKS {
                    declarations[at].remarks.push_str(&passage);
                }
            }
        }
    }
}
