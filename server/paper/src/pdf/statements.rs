//! Finds statements in plain text by their headings, such as `Lemma 2.3 (Title).`

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::kinds::kind_of;
use crate::paper::{lead_of, one_line, tidy};
use crate::{Passage, Place, Statement};

/// Nothing marks the end of a statement that has no proof.
const MOST_STATEMENT_LINES: usize = 30;
const MOST_PROOF_LINES: usize = 200;
const NAME: &str = r"(?<word>\p{Lu}\p{L}+)\s+(?<number>(?:[A-Z]\.?)?\d+(?:\.\d+)*|[A-Z]\b)";

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| compiled(NAME));
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    compiled(&format!(r"^{NAME}(?:\s*\((?<title>.*?)(?:\)[.:]|\)?$)|[.:](?:\s|$)|$|\s\s)"))
});
static UNNUMBERED: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^(?<word>\p{Lu}\p{L}{3,})(?: \((?<title>.*?)\))?\.\s"));
static PROOF: LazyLock<Regex> = LazyLock::new(|| {
    compiled(&format!(r"^(?:Proof|PROOF)(?: of (?:the )?{NAME})?(?:\s*\(.*?\))?(?:[.:]|$)"))
});

fn label_of(found: &regex::Captures) -> Option<String> {
    let (word, _) = kind_of(found.name("word")?.as_str())?;
    Some(format!("{}-{}", word.to_lowercase(), found.name("number")?.as_str()))
}

/// A line break can put a reference at the start of a line, in the middle of a sentence.
fn runs_on(above: &str) -> bool {
    let is_full_line = above.len() > 60;
    is_full_line && above.ends_with(|c: char| c.is_lowercase() || c == ',')
}

enum Part {
    Prose,
    Statement,
    Proof(usize),
}

/// `lemma-2.3` for `lemma-2.4`.
fn label_before(label: &str) -> Option<String> {
    let start = label.trim_end_matches(|c: char| c.is_ascii_digit());
    Some(format!("{start}{}", label[start.len()..].parse::<u32>().ok()?.checked_sub(1)?))
}

pub fn find(file: &str, pages: &[String]) -> Vec<Statement> {
    let mut above = "";
    let lines = pages
        .iter()
        .zip(1..)
        .flat_map(|(text, page)| text.lines().map(move |it| (page, it.trim())));
    let lines =
        lines.map(|(page, line)| (page, line, !runs_on(std::mem::replace(&mut above, line))));
    let lines = lines.collect::<Vec<_>>();
    let fresh = lines.iter().filter(|(_, _, is_fresh)| *is_fresh);
    let fresh =
        fresh.filter_map(|(_, line, _)| label_of(&HEADING.captures(line)?)).collect::<HashSet<_>>();
    let (mut statements, mut indices) = (Vec::<Statement>::new(), HashMap::new());
    let (mut part, mut length, mut prose) = (Part::Prose, 0, String::new());
    for (page, mut line, is_fresh) in lines {
        // A sentence may also lead into a statement, which then has the next number and no other heading.
        let is_next = |label: &String| {
            !fresh.contains(label)
                && label_before(label).is_some_and(|it| indices.contains_key(&it))
        };
        let is_new = |label: &String| !indices.contains_key(label) && (is_fresh || is_next(label));
        let passage = || Passage {
            place: Place { file: file.to_owned(), line: None, page: Some(page) },
            ..Passage::default()
        };
        let numbered = HEADING.captures(line).filter(|it| label_of(it).filter(is_new).is_some());
        if let Some(found) = numbered.or_else(|| UNNUMBERED.captures(line).filter(|_| is_fresh))
            && let Some((kind, role)) = kind_of(&found["word"])
        {
            let label = label_of(&found);
            indices.extend(label.clone().map(|label| (label, statements.len())));
            statements.push(Statement {
                id: String::new(),
                kind: kind.to_owned(),
                role,
                label,
                title: found.name("title").map(|title| one_line(title.as_str())),
                section: None,
                lean: Vec::new(),
                body: passage(),
                proof: None,
                lead: lead_of(&std::mem::take(&mut prose)),
            });
            (part, length, line) = (Part::Statement, 0, &line[found[0].len()..]);
        } else if let Some(found) = PROOF.captures(line) {
            let named = label_of(&found).and_then(|label| indices.get(&label).copied());
            let index = named
                .or(statements.len().checked_sub(1))
                .filter(|&it| statements[it].proof.is_none());
            index.into_iter().for_each(|index| statements[index].proof = Some(passage()));
            (part, length, line) =
                (index.map_or(Part::Prose, Part::Proof), 0, &line[found[0].len()..]);
        }
        let (text, most) = match part {
            Part::Statement => (statements.last_mut().map(|it| &mut it.body), MOST_STATEMENT_LINES),
            Part::Proof(index) => (statements[index].proof.as_mut(), MOST_PROOF_LINES),
            Part::Prose => (None, 0),
        };
        *text.map_or(&mut prose, |passage| &mut passage.text) += &format!("{}\n", one_line(line));
        length += 1;
        if length >= most || matches!(part, Part::Proof(_)) && line.ends_with(['□', '∎', '■'])
        {
            part = Part::Prose;
        }
    }
    for passage in
        statements.iter_mut().flat_map(|it| [&mut it.body].into_iter().chain(&mut it.proof))
    {
        passage.text = tidy(&passage.text);
        let mut seen = HashSet::new();
        let labels = REFERENCE.captures_iter(&passage.text).filter_map(|found| label_of(&found));
        passage.references = labels.filter(|label| seen.insert(label.clone())).collect();
    }
    statements
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PIECES: &str = "\nLemma 1~\nLemma 2.~\nTheorem A~Theorem 2.3 ~\nRemark. ~Définition ٣~\
        Lemma 99999999999~Lemma 0~\nProof~\nProof.~ of Lemma 1~ of the ~ (~)~).~.~:~,~□~𝕜~é~ ~  ~\n~\x0c~\
        a line that is long enough to be taken for one that runs on into the next";

    fn read(text: &str) -> Vec<Statement> {
        find("a.pdf", &text.split('\x0c').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn a_title_that_never_closes_is_read_once() {
        assert_eq!(read(&format!("Lemma 1 {}", "(".repeat(100_000))).len(), 1);
    }

    proptest! {
        #[test]
        fn statements_are_in_order_and_labelled_once(
            pieces in prop::collection::vec(prop::sample::select(PIECES.split('~').collect::<Vec<_>>()), 0..30),
        ) {
            let text = pieces.concat();
            let (found, mut labels) = (read(&text), HashSet::new());
            prop_assert!(found.is_sorted_by_key(|it| it.body.place.page));
            for statement in &found {
                prop_assert!(statement.label.iter().all(|label| labels.insert(label.clone())));
                let page = statement.body.place.page;
                prop_assert!(statement.proof.iter().all(|proof| proof.place.page >= page));
                prop_assert!(statement.body.text.split_whitespace().all(|word| text.contains(word)));
            }
            prop_assert_eq!(format!("{:?}", read(&text.replace('\n', "\r\n"))), format!("{found:?}"));
        }
    }
}
