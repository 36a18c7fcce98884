//! Writes a proof into a hole as a person would. The gate takes the first layout that Lean reads right.

use crate::checker::{HoleInfo, Suggestion};
use crate::outline::declaration_at;
use crate::scan::{Kind, code_tokens, tokens};
use crate::text::{Edit, Span, apply_edits, line_around};

pub const WIDTH: usize = 100;

/// A proof as it was offered, brought to the left margin and without a leading `by`.
pub fn tidy(proof: &str) -> String {
    let mut proof = proof.replace("\r\n", "\n");
    let first =
        code_tokens(&proof).next().filter(|token| token.text == "by").map(|token| token.span);
    if let Some(by) = first {
        proof.replace_range(by.range(), "  ");
    }
    let lines = || proof.lines().map(str::trim_end);
    let margin = lines().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    let lines = lines().map(|line| line.get(margin..).unwrap_or_default());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Moves every line but the first to the right.
pub fn hang(text: &str, columns: usize) -> String {
    let mut lines = text.split('\n');
    let mut result = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let columns = if line.is_empty() { 0 } else { columns };
        // A width in a format string panics past 65,535.
        result.extend(["\n", &" ".repeat(columns), line]);
    }
    result
}

/// For showing a proof on its own: takes away the margin that all lines but the first share.
pub fn unhang(text: &str) -> String {
    let Some((first, rest)) = text.split_once('\n') else { return text.to_owned() };
    let margin = rest.lines().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    let rest = rest.lines().map(|line| line.get(margin..).unwrap_or_default()).collect::<Vec<_>>();
    hang(&format!("{first}\n{}", rest.join("\n")), if first == "by" { 2 } else { 0 })
}

/// The ways to write `proof` with each search tactic replaced by what it found.
pub fn with_suggestions(proof: &str, suggestions: &[Suggestion]) -> Vec<String> {
    let mut places: Vec<(Span, Vec<&str>)> = Vec::new();
    for Suggestion { span, text } in suggestions {
        match places.iter_mut().find(|(other, _)| other.overlaps(*span)) {
            Some((other, texts)) if other == span && !texts.contains(&&**text) => texts.push(text),
            None if proof.get(span.range()).is_some() => places.push((*span, vec![text])),
            _ => {}
        }
    }
    places.sort_by_key(|(span, _)| span.start);
    let write = |choose: &dyn Fn(&[&str]) -> String| {
        let edits = places.iter().map(|(span, texts)| Edit { span: *span, text: choose(texts) });
        apply_edits(proof, &edits.collect::<Vec<_>>())
    };
    let choices = places.iter().map(|(_, texts)| texts.len()).max().unwrap_or(1);
    let mut written = (0..choices.min(4))
        .map(|index| write(&|texts| texts[index.min(texts.len() - 1)].to_owned()))
        .collect::<Vec<_>>();
    // Under `<;>` one search tactic finds a different proof for each goal.
    if choices > 1 {
        written.push(write(&|texts| match texts {
            [only] => (*only).to_owned(),
            _ => format!("(first | {})", texts.join(" | ")),
        }));
    }
    written
}

/// Puts `helpers` above the command that begins at `command`, and above its own comment lines.
pub fn helpers_edit(text: &str, command: usize, helpers: &str) -> Edit {
    let line = line_around(text, command);
    let mut start = if text[line.start..command].trim().is_empty() { line.start } else { command };
    while start > 0 && text[..start].ends_with('\n') {
        let above = line_around(text, start - 1);
        // A line inside a block comment may begin with dashes too.
        let is_comment =
            text[above.range()].starts_with("--") && !text[above.range()].contains("-/");
        if !is_comment {
            break;
        }
        start = above.start;
    }
    let text = if helpers.is_empty() { String::new() } else { format!("{helpers}\n\n") };
    Edit { span: Span::at(start, 0), text }
}

struct Place<'a> {
    hole: &'a HoleInfo,
    before: &'a str,
    after: &'a str,
    /// The column of a block that opens at the end of this line.
    block: usize,
}

impl Place<'_> {
    fn column(&self) -> usize {
        self.before.chars().count()
    }

    /// The column at which the line's own content begins, after any bullets.
    fn content_column(&self) -> usize {
        self.before.chars().take_while(|c| matches!(c, ' ' | '·')).count()
    }

    fn ends_line(&self) -> bool {
        self.after.trim().is_empty() || self.after.trim_start().starts_with("--")
    }

    fn fits(&self, text: &str) -> bool {
        !text.contains('\n') && self.column() + text.chars().count() <= WIDTH
    }

    fn edit(&self, text: String) -> Edit {
        Edit { span: self.hole.span, text }
    }

    fn on_next_line(&self, text: &str) -> String {
        hang(&format!("\n{text}"), self.block)
    }

    /// Breaks the line before the hole, taking the blanks with it so that none is left trailing.
    fn break_before(&self, text: &str) -> Edit {
        let blanks = self.before.len() - self.before.trim_end().len();
        let span = Span::new(self.hole.span.start - blanks, self.hole.span.stop);
        Edit { span, text: self.on_next_line(text) }
    }

    fn follows(&self, words: &[&str]) -> bool {
        tokens(self.before).last().is_some_and(|token| words.contains(&token.text))
    }

    fn tactics(&self, script: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        if !self.fits(script) && self.ends_line() && self.follows(&["by", "=>", "all_goals"]) {
            edits.push(self.break_before(script));
        }
        if script.contains('\n') && self.follows(&[";"]) {
            edits.push(self.edit(hang(script, self.content_column())));
        }
        edits.push(self.edit(hang(script, self.column())));
        edits.push(self.edit(format!("({})", hang(script, self.column() + 1))));
        edits
    }

    fn by_block(&self, script: &str) -> Vec<Edit> {
        let inline = format!("by {script}");
        let stays = self.fits(&inline) || !script.contains('\n') && !self.ends_line();
        let block = if stays { inline } else { format!("by{}", self.on_next_line(script)) };
        let bare = (!self.hole.is_argument).then(|| block.clone());
        bare.into_iter().chain([format!("({block})")]).map(|text| self.edit(text)).collect()
    }

    fn term(&self, term: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        if !self.fits(term) && self.ends_line() && self.follows(&[":=", "=>"]) {
            edits.push(self.break_before(term));
        }
        edits.push(self.edit(hang(term, self.column())));
        edits.push(self.edit(format!("({})", hang(term, self.column() + 1))));
        edits
    }
}

/// The edits that could put `proof` into `hole`, best first. Those of one group differ only in
/// brackets and blanks, so if Lean reads one of them and it fails, the others would fail too.
pub fn layouts(text: &str, hole: &HoleInfo, proof: &str, is_term: bool) -> Vec<Vec<Edit>> {
    let line = line_around(text, hole.span.start);
    let (before, after) = (&text[line.start..hole.span.start], &text[hole.span.stop..line.stop]);
    let mut place = Place { hole, before, after, block: 0 };
    place.block = whole_proof_margin(text, hole).unwrap_or(place.content_column()) + 2;
    // A comment at the end would swallow what follows on the line, or a closing bracket.
    let last = tokens(proof).filter(|token| token.kind != Kind::Comment).last();
    let proof = &proof[..last.map_or(0, |token| token.span.stop)];

    let script = if is_term { format!("exact {}", hang(proof, 2)) } else { proof.to_owned() };
    if hole.is_tactic {
        return vec![place.tactics(&script)];
    }
    let term = match proof.strip_prefix("exact ") {
        _ if is_term || proof == "rfl" => Some(proof),
        term => term.filter(|term| !term.contains(['\n', ';'])),
    };
    term.map(|term| place.term(term)).into_iter().chain([place.by_block(&script)]).collect()
}

/// The declaration's own indentation, if the hole is all of its proof.
fn whole_proof_margin(text: &str, hole: &HoleInfo) -> Option<usize> {
    let command = &text[hole.command.range()];
    let declaration = declaration_at(command, hole.span.start - hole.command.start)?;
    let between = command.get(declaration.statement.stop..hole.span.start - hole.command.start)?;
    let line = line_around(text, hole.command.start + declaration.keyword.start);
    let is_whole = matches!(between.split(' ').collect::<String>().as_str(), ":=" | ":=by");
    is_whole.then(|| indentation(&text[line.range()]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::outline::declarations;
    use crate::soup;

    fn best(text: &str, is_tactic: bool, proof: &str) -> String {
        let hole = HoleInfo {
            span: Span::at(text.find("sorry").unwrap(), 5),
            command: Span::new(0, text.len()),
            is_tactic,
            is_argument: text.contains("f sorry"),
            is_proposition: true,
            declaration: None,
            goals: Vec::new(),
            error: None,
        };
        apply_edits(text, &layouts(text, &hole, &tidy(proof), false)[0][..1])
    }

    #[test]
    fn proofs_are_laid_out_as_typed() {
        let two = "by\n    a\n    b -- done";
        assert_eq!(
            best("theorem t :\n    P := by sorry", true, two),
            "theorem t :\n    P := by\n  a\n  b"
        );
        assert_eq!(best("theorem t : P := sorry", false, two), "theorem t : P := by\n  a\n  b");
        assert_eq!(best("  · sorry -- why", true, two), "  · a\n    b -- why");
        assert_eq!(best("  · c; sorry", true, two), "  · c; a\n    b");
        assert_eq!(
            best("  · have : P := sorry", false, two),
            "  · have : P := by\n      a\n      b"
        );
        assert_eq!(best("⟨sorry, x⟩", false, "exact h"), "⟨h, x⟩");
        assert_eq!(best("f sorry", false, "omega"), "f (by omega)");
    }

    #[test]
    fn search_tactics_give_way_to_their_results() {
        let found = |text: &str| Suggestion { span: Span::new(6, 12), text: text.into() };
        let written = with_suggestions("c <;> exact?", &[found("exact a"), found("exact b")]);
        assert_eq!(
            written,
            ["c <;> exact a", "c <;> exact b", "c <;> (first | exact a | exact b)"]
        );
        assert_eq!(with_suggestions("simp", &[]), ["simp"]);
    }

    #[test]
    fn helpers_go_above_the_comment_of_a_declaration() {
        let text = "def a := 1\n\n-- about t\ntheorem t : P := sorry";
        let edit = helpers_edit(text, text.find("theorem").unwrap(), "theorem h : Q := q");
        let expected = "def a := 1\n\ntheorem h : Q := q\n\n-- about t\ntheorem t : P := sorry";
        assert_eq!(apply_edits(text, &[edit]), expected);
    }

    #[test]
    fn a_hole_may_be_far_along_its_line() {
        let blanks = " ".repeat(70_000);
        assert_eq!(best(&format!("{blanks}sorry"), true, "a\nb"), format!("{blanks}a\n{blanks}b"));
    }

    proptest! {
        #[test]
        fn a_layout_takes_only_the_hole_and_blanks(
            before in soup(12),
            after in soup(6),
            proof in soup(8),
            flags in any::<[bool; 3]>(),
        ) {
            let [is_tactic, is_argument, is_term] = flags;
            let (text, span) = (format!("{before}sorry{after}"), Span::at(before.len(), 5));
            let owner = declarations(&text).into_iter().find(|it| it.holes.contains(&span));
            let command = owner.map_or(Span::new(0, text.len()), |it| it.span);
            let hole = HoleInfo { span, command, is_tactic, is_argument, ..HoleInfo::default() };
            let above = helpers_edit(&text, command.start, "h").span;
            prop_assert!(above.is_empty() && above.start <= command.start);
            let groups = layouts(&text, &hole, &tidy(&proof), is_term);
            prop_assert!(!groups.is_empty() && groups.iter().all(|group| !group.is_empty()));
            for edit in groups.into_iter().flatten() {
                prop_assert_eq!(edit.span.stop, span.stop);
                prop_assert_eq!(text[edit.span.start..span.start].trim(), "");
                prop_assert!(above.start <= edit.span.start);
            }
        }

        #[test]
        fn tidying_moves_only_blanks_whatever_the_line_ends(proof in soup(20)) {
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            let tidied = tidy(&format!("by {proof}"));
            prop_assert_eq!(solid(&tidied), solid(&proof));
            prop_assert_eq!(solid(&unhang(&hang(&tidied, 3))), solid(&proof));
            prop_assert_eq!(tidy(&proof.replace('\n', "\r\n")), tidy(&proof));
        }
    }
}
