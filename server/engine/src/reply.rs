//! Finds the Lean in a model's reply.

use amends_lean::layout::tidy;
use amends_lean::outline::{Declaration, Header, declaration_at, declarations};
use amends_lean::scan::{Kind, Token, code_tokens, tokens};
use amends_lean::text::position_of;
use amends_lean::{Candidate, Hole, Span};

/// The fenced blocks of `reply` that are in one of `languages`, or say nothing of theirs.
pub fn code_blocks(reply: &str, languages: &[&str]) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        let Some((_, opening)) = line.split_once("```") else { continue };
        let language = opening.trim_start_matches('`');
        let fence = "`".repeat(3 + opening.len() - language.len());
        if language.contains(&fence) {
            continue;
        }
        let body = lines.by_ref().take_while(|line| !line.trim_start().starts_with(&fence));
        let body = body.collect::<Vec<_>>().join("\n");
        if language.trim().is_empty()
            || languages.contains(&language.trim().to_lowercase().as_str())
        {
            blocks.push(body);
        }
    }
    blocks
}

pub fn lean_blocks(reply: &str) -> Vec<String> {
    code_blocks(reply, &["lean", "lean4"])
}

/// The text at `span`, brought to the left margin.
pub fn excerpt(text: &str, span: Span) -> String {
    let column = position_of(text, span.start).1 - 1;
    tidy(&(" ".repeat(column) + &text[span.range()]))
}

/// Whether a model's `name` can go into text that Lean trusts. Odd quoting could hide a command.
pub fn is_plain_name(name: &str) -> bool {
    let is_plain = |part: &str| match part.strip_prefix('«').and_then(|it| it.strip_suffix('»')) {
        Some(quoted) => quoted.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c)),
        None => {
            !part.contains('«')
                && matches!(tokens(part).next(), Some(word) if word.kind == Kind::Word && word.text == part)
        }
    };
    name.split('.').all(is_plain)
}

/// The file and the hole that a reply is about.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub text: &'a str,
    pub hole: Span,
}

impl Asked<'_> {
    pub fn at(hole: &Hole) -> Asked<'_> {
        Asked { text: hole.document().text(), hole: hole.span }
    }

    /// What `reply` offers for the hole. The error is worded for a model.
    pub fn candidate(self, reply: &str) -> Result<Candidate, String> {
        let mut blocks = lean_blocks(reply);
        // Small models give a short proof with no fence.
        if blocks.is_empty() && reply.trim().lines().count() <= 8 && !reply.trim().ends_with('.') {
            blocks.push(reply.trim().trim_matches('`').to_owned());
        }
        let last = blocks.pop().filter(|block| !block.trim().is_empty());
        let last = last.ok_or("The reply has no fenced `lean` block with a proof.")?;
        let mut candidate = match declarations(&last).is_empty() {
            true => Candidate::new(&last),
            false => self.split(&last)?,
        };
        if candidate.proof.is_empty() {
            return Err("The last block has lemmas, but no proof for the hole itself.".to_owned());
        }
        // Earlier blocks may be drafts; the lemmas in them count only if the proof uses them.
        for block in blocks.iter().rev().filter(|block| !declarations(block).is_empty()) {
            let earlier = self.split(block).unwrap_or_default().helpers;
            let used = crate::lemmas::used_by(&crate::lemmas::split(&earlier), &candidate);
            candidate.helpers = format!("{used}\n\n{}", candidate.helpers).trim().to_owned();
        }
        Ok(candidate)
    }

    /// The candidate that two fields of a tool call make. Either may restate the declaration.
    pub fn parts(self, code: &str, proof: &str) -> Result<Candidate, String> {
        if !declarations(proof).is_empty() {
            return self.split(&format!(
                "{}\n\n{}",
                tidy(code),
                tidy(&proof[Header::parse(proof).1..])
            ));
        }
        let candidate = self.split(code)?;
        Ok(if proof.trim().is_empty() {
            candidate
        } else {
            Candidate { proof: tidy(proof), ..candidate }
        })
    }

    /// Separates helper lemmas from a restated declaration, dropping what only repeats the file.
    /// The restated statement is never used: its proof is judged against the real one.
    pub fn split(self, code: &str) -> Result<Candidate, String> {
        let code = &tidy(&code[Header::parse(code).1..]);
        let Some(target) = declaration_at(self.text, self.hole.start) else {
            return Ok(Candidate::with_helpers(code, ""));
        };
        let name_in =
            |text: &'_ str, it: &Declaration| it.name.map(|name| text[name.range()].to_owned());
        let above = &self.text[..target.span.start];
        let existing =
            declarations(above).iter().map(|it| it.statement_words(above)).collect::<Vec<_>>();
        let (mut helpers, mut proof, mut end) = (String::new(), String::new(), 0);
        let keep_commands = |helpers: &mut String, between: &str| {
            let is_new =
                |line: &&str| !line.starts_with("end") && !self.text.lines().any(|it| it == *line);
            between
                .lines()
                .filter(is_new)
                .filter(|it| !it.trim().is_empty())
                .for_each(|it| *helpers += &format!("{it}\n"));
        };
        for declaration in declarations(code) {
            keep_commands(
                &mut helpers,
                &code[end.min(declaration.span.start)..declaration.span.start],
            );
            end = declaration.span.stop;
            let words = declaration.statement_words(code);
            let name = name_in(code, &declaration);
            if name.is_some() && name == name_in(self.text, &target)
                || words == target.statement_words(self.text)
            {
                proof = self.filling(&target, code, &declaration)?;
            } else if !existing.contains(&words) {
                helpers += &format!("{}\n\n", &code[declaration.span.range()]);
            }
        }
        keep_commands(&mut helpers, &code[end..]);
        Ok(Candidate::with_helpers(&helpers, &proof))
    }

    /// What stands in `restated` where the hole stands in `target`.
    fn filling(
        self,
        target: &Declaration,
        code: &str,
        restated: &Declaration,
    ) -> Result<String, String> {
        fn body<'a>(text: &'a str, declaration: &Declaration) -> Vec<Token<'a>> {
            let within = |token: &Token| {
                (declaration.statement.stop..declaration.span.stop).contains(&token.span.start)
            };
            code_tokens(text).filter(within).collect()
        }
        let (old, new) = (body(self.text, target), body(code, restated));
        let hole = old.iter().position(|token| token.span == self.hole).unwrap_or(0);
        let (mut before, after) = (&old[..hole], old.get(hole + 1..).unwrap_or_default());
        if let [assign, by] = before
            && by.text == "by"
            && assign.text == ":="
        {
            before = &before[..1];
        }
        let is_same =
            |a: &[Token], b: &[Token]| a.iter().map(|it| it.text).eq(b.iter().map(|it| it.text));
        let middle =
            new.len().checked_sub(after.len()).and_then(|stop| new.get(before.len()..stop));
        match middle {
            Some([first, .., last] | [first @ last])
                if is_same(before, &new[..before.len()])
                    && is_same(after, &new[new.len() - after.len()..]) =>
            {
                Ok(excerpt(code, Span::new(first.span.start, last.span.stop)))
            }
            // A proof by equations stands for `fun` with the same cases.
            _ if old.len() <= 3 && new.first().is_some_and(|token| token.text == "|") => Ok(
                format!("fun\n{}", excerpt(code, Span::new(new[0].span.start, restated.span.stop))),
            ),
            _ => {
                Err("Only the marked hole can change. Give just the text that replaces it."
                    .to_owned())
            }
        }
    }
}

/// Only the last line counts, so that a verdict quoted from the material does not.
pub fn ends_with_verdict(review: &str, word: &str) -> bool {
    let last = review.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    last.replace(['*', '`', '#', '.'], "").trim().eq_ignore_ascii_case(&format!("VERDICT: {word}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, reply: &str) -> Result<(String, String), String> {
        let asked = Asked { text, hole: Span::at(text.rfind("sorry").unwrap(), 5) };
        asked.candidate(reply).map(|candidate| (candidate.helpers, candidate.proof))
    }

    const FILE: &str = "import Lib\nopen Nat\ndef f := 1\ntheorem t : f = 1 := by\n  sorry\n";

    #[test]
    fn proofs_are_found_however_they_are_wrapped() {
        for reply in [
            "by\n  a\n  b",
            "Like so:\n```lean4\n  a\n  b\n```\nDone.",
            "```lean\nwrong\n```\nNo:\n```\nby\n  a\n  b",
            "```lean\nimport Mathlib\nopen Nat\ndef f := 1\ntheorem t : True := by\n  a\n  b\n```",
        ] {
            assert_eq!(read(FILE, reply), Ok((String::new(), "a\nb".to_owned())), "{reply}");
        }
        assert!(read(FILE, "I think that this is false.").is_err());
    }

    #[test]
    fn helpers_come_from_the_same_block_or_an_earlier_one() {
        let expected = Ok(("theorem h : P := p".to_owned(), "exact h".to_owned()));
        assert_eq!(
            read(FILE, "```lean\ntheorem h : P := p\ntheorem t : f = 1 := by exact h\n```"),
            expected
        );
        let apart =
            "```lean\ntheorem h : P := p\n\ntheorem unused : Q := q\n```\n```lean\nexact h\n```";
        assert_eq!(read(FILE, apart), expected);
    }

    #[test]
    fn a_restated_declaration_gives_only_the_hole_s_part() {
        let text = "theorem t : A ∧ B := by\n  constructor\n  · sorry\n  · exact b\n";
        let reply =
            "```lean\ntheorem t : A ∧ B := by\n  constructor\n  · x\n    y\n  · exact b\n```";
        assert_eq!(read(text, reply).unwrap().1, "x\ny");
        assert!(
            read(text, &reply.replace("exact b", "simp"))
                .unwrap_err()
                .contains("Only the marked hole")
        );
    }

    #[test]
    fn a_plain_name_hides_nothing() {
        assert!(["Nat.succ_le'", "α₁", "«My-Lib».Basic"].into_iter().all(is_plain_name));
        assert!(!["", "a b", "«a\n", "A«x»'«' #eval 1 --»"].into_iter().any(is_plain_name));
    }

    #[test]
    fn an_excerpt_can_begin_far_along_a_line() {
        let text = " ".repeat(70_000) + "simp";
        assert_eq!(excerpt(&text, Span::at(70_000, 4)), "simp");
    }
}
