use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use amends_paper::Marks;
use proptest::prelude::*;

use crate::{read, summary};

const PIECES: &str = "\\begin{lemma} \\end{lemma} \\begin{proof} \\end{proof} \\begin{remark} \\end{remark} \
    \\begin \\end \\begin{document} \\begin{comment} \\begin{verbatim} \\begin{restatable} { } [ ] {a} [1] #1 # % \\ \
    \\label{a} \\label \\ref{a} \\uses{a, \\uses{b} \\lean{ \\lean{x} \\leanok \\proves{a} \\section \\title \\cite \
    \\def\\m \\newcommand{\\m} \\m \\def\\m#1{\\begin{lemma}#1#1} \\newtheorem \\newenvironment \\newtcbtheorem \\let \
    \\iffalse \\ifx \\else \\fi \\newif \\verb \\url{ \\profess \\endprofess \\proof \\qed \\input \\usepackage{blueprint} \
    é 𝕜 a * \n \r\n \r \t";

fn soup(most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(PIECES.split(' ').collect::<Vec<_>>());
    prop::collection::vec(piece, 1..most).prop_map(|pieces| pieces.concat())
}

/// Counts the bytes that a thread asks for, which unlike time is the same on every run.
struct Counting;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

// SAFETY: both calls are passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn cost(text: &str) -> usize {
    let before = ALLOCATED.get();
    drop(read(&[("a.tex", text)], "a.tex"));
    ALLOCATED.get() - before
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(600))]

    #[test]
    fn any_text_is_read_and_marking_it_only_adds(text in soup(40)) {
        let Ok(paper) = read(&[("a.tex", &text)], "a.tex") else { return Ok(()) };
        prop_assert_eq!(paper.dependency_order().len(), paper.statements.len());
        let marks = |ok| paper.statements.iter().map(|it| Marks {
            id: it.id.clone(),
            lean: vec!["N".into()],
            proof_uses: vec!["a".into()],
            statement_ok: Some(ok),
            proof_ok: Some(ok),
            ..Marks::default()
        }).collect::<Vec<_>>();
        drop(paper.with_marks(&marks(false)));
        for change in paper.with_marks(&marks(true)) {
            let mut after = change.after.raw().chars();
            prop_assert!(text.chars().all(|c| after.any(|it| it == c)));
        }
    }

    #[test]
    fn statements_are_the_same_with_crlf(text in soup(30)) {
        let text = format!("\\begin{{lemma}}{}\\end{{lemma}}", text.replace('\r', ""));
        let found = |text: &str| {
            let paper = read(&[("a.tex", text)], "a.tex").ok()?;
            let lines = paper.statements.iter().map(|it| it.body.place.line).collect::<Vec<_>>();
            Some((summary(&paper), lines))
        };
        prop_assert_eq!(found(&text.replace('\n', "\r\n")), found(&text));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn eight_times_the_text_costs_about_eight_times_as_much(first in soup(5), second in soup(5)) {
        let text = |copies| first.repeat(copies) + &second.repeat(copies);
        let (small, large) = (cost(&text(64)), cost(&text(512)));
        prop_assert!(large < small * 16, "{small} bytes, then {large}");
    }
}

/// Searching anew for each closer would take some 10¹⁰ steps on any of these.
#[test]
fn what_never_closes_is_not_searched_again() {
    for opener in [
        "{",
        r"\section[",
        r"\label{",
        r"\def\m",
        r"\verb|",
        r"\url{",
        r"\iffalse",
        r"\begin{verbatim}",
    ] {
        let text = format!("\\begin{{lemma}}A\\end{{lemma}}{}", opener.repeat(150_000));
        assert_eq!(read(&[("a.tex", &text)], "a.tex").unwrap().statements.len(), 1, "{opener}");
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    for opener in ["{", r"\section{", r"\begin{proof}[{", r"\def\n{", r"\m{"] {
        let nest = opener.repeat(100_000) + &"}".repeat(100_000);
        let text = format!(r"\def\m#1{{\label{{#1}}}}\begin{{lemma}}A\end{{lemma}}{nest}");
        assert_eq!(read(&[("a.tex", &text)], "a.tex").unwrap().statements.len(), 1, "{opener}");
    }
}

#[test]
fn a_long_folder_is_not_copied_for_each_figure() {
    let figures = r"\includegraphics{a}".repeat(200);
    let text = format!(r"\graphicspath{{{}}}{figures}", "a".repeat(100_000));
    assert!(cost(&text) < 100 * text.len());
}
