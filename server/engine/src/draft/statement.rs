//! A drafted statement as text: what is kept of a model's reply, and the docstring above it.

use amends_lean::Span;
use amends_lean::layout::tidy;
use amends_lean::outline::{Declaration, Header, declarations};
use amends_lean::scan::{code_tokens, without_comments};

use crate::reply::lean_blocks;

#[derive(Debug, PartialEq)]
pub struct Statement {
    /// The definitions that the last declaration needs, each followed by a blank line.
    definitions: String,
    last: String,
    pub name: String,
    /// Of all the declarations.
    pub names: Vec<String>,
    pub is_theorem: bool,
}

/// `prose` as a docstring that nothing in it can close.
pub fn docstring(prose: &str) -> String {
    let is_kept = |c: &char| {
        (*c == '\n' || !c.is_control())
            && !matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = prose.replace('\t', " ").chars().filter(is_kept).collect::<String>();
    let text = text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    format!("/-- {} -/", text.replace("/-", "/ -").replace("-/", "- /"))
}

impl Statement {
    /// Reads `reply` for a place between `above` and `below`. The error is worded for the model.
    pub fn read(reply: &str, above: &str, below: &str) -> Result<Statement, String> {
        let block = lean_blocks(reply).pop().ok_or("The reply has no fenced `lean` block.")?;
        let code = &without_comments(&tidy(&block[Header::parse(&block).1..]));
        let mut found = declarations(code);
        let is_declared = |span: Span| found.iter().any(|it| it.span.overlaps(span));
        let mut strays = code_tokens(code).filter(|token| !is_declared(token.span));
        let line_of = |span: Span| &code[amends_lean::text::line_around(code, span.start).range()];
        // Models repeat the scopes of the file, which is harmless. A new one would outlast the statement.
        if let Some(stray) = strays.find(|it| {
            !above.lines().any(|line| line == line_of(it.span))
                && !line_of(it.span).starts_with("end")
        }) {
            return Err(format!(
                "Give declarations only, with full names in place of `open`. Not this: {}",
                line_of(stray.span)
            ));
        }
        let existing = declarations(above);
        found.retain(|it| {
            existing.iter().all(|old| old.statement_words(above) != it.statement_words(code))
        });
        let keyword = |it: &Declaration| &code[it.keyword.range()];
        let name_of = |it: &Declaration| it.name.map(|name| code[name.range()].to_owned());
        let names = found.iter().map(name_of).collect::<Option<Vec<_>>>();
        let (Some(names), Some((last, earlier))) = (names, found.split_last()) else {
            return Err("Give a new `theorem` or `def`, with a name.".to_owned());
        };
        let mut taken =
            declarations(below).into_iter().filter_map(|it| Some(&below[it.name?.range()]));
        if let Some(name) = taken.find(|taken| names.iter().any(|name| name == taken)) {
            return Err(format!("The file declares `{name}` further down; choose another name."));
        }
        let is_theorem = matches!(keyword(last), "theorem" | "lemma");
        let definitions = if is_theorem { earlier } else { &found[..] };
        if definitions
            .iter()
            .any(|it| !matches!(keyword(it), "def" | "abbrev") || !it.holes.is_empty())
            || last.holes.iter().any(|hole| hole.overlaps(last.statement))
        {
            return Err(
                "Give one theorem. Above it may be only `def`s, and only its proof may be `sorry`."
                    .to_owned(),
            );
        }
        Ok(Statement {
            definitions: earlier
                .iter()
                .map(|it| format!("{}\n\n", &code[it.span.range()]))
                .collect(),
            // A proof comes only once the user has accepted the statement, and through the gate.
            last: match is_theorem {
                true => format!("{} := by\n  sorry", &code[last.span.start..last.statement.stop]),
                false => code[last.span.range()].to_owned(),
            },
            name: names[names.len() - 1].clone(),
            names,
            is_theorem,
        })
    }

    pub fn code(&self) -> String {
        format!("{}{}", self.definitions, self.last)
    }

    pub fn documented(&self, prose: &str) -> String {
        format!("{}{}\n{}", self.definitions, docstring(prose), self.last)
    }

    /// The code, with a theorem's name replaced by one that says nothing.
    pub fn anonymous(&self) -> String {
        let mut last = self.last.clone();
        let name = declarations(&last).first().and_then(|it| it.name);
        if let Some(name) = name.filter(|_| self.is_theorem) {
            last.replace_range(name.range(), "statement");
        }
        format!("{}{last}", self.definitions)
    }
}

#[cfg(test)]
mod tests {
    use amends_lean::scan::{Kind, tokens};

    use super::*;

    fn read(code: &str) -> Result<String, String> {
        let above = "import Lib\nopen Nat\ndef old := 1\n";
        let read =
            Statement::read(&format!("```lean\n{code}\n```"), above, "theorem later : P := p");
        read.map(|statement| statement.documented("Prose."))
    }

    #[test]
    fn only_the_statement_and_new_definitions_are_kept() {
        assert_eq!(
            read("import Lib\nopen Nat\ndef old := 1\ndef new := 2\n/-- Mine. -/\ntheorem t : old < new := by decide").unwrap(),
            "def new := 2\n\n/-- Prose. -/\ntheorem t : old < new := by\n  sorry"
        );
    }

    #[test]
    fn what_would_change_the_rest_of_the_file_is_sent_back() {
        for code in [
            "open List\ntheorem t : P := sorry",
            "axiom a : False\ntheorem t : P := sorry",
            "def f : Nat := sorry\ntheorem t : f = f := sorry",
            "theorem t : sorry := sorry",
            "theorem later : Q := sorry",
            "example : P := sorry",
        ] {
            assert!(read(code).is_err(), "{code}");
        }
    }

    #[test]
    fn prose_cannot_leave_its_docstring() {
        for prose in ["a -/ axiom x : False /- b", "/-/", "-\u{7}/", "a -", "/--/"] {
            let text = docstring(prose);
            let all = tokens(&text).map(|token| (token.kind, token.text)).collect::<Vec<_>>();
            assert_eq!(all, [(Kind::Docstring, &*text)]);
        }
    }
}
