use amends_paper::Marks;

use crate::paper;

fn marked(text: &str, marks: Marks) -> String {
    let changes = paper(text).with_marks(&[Marks { id: "t".into(), ..marks }]);
    changes.first().map_or(text, |change| change.after.raw()).to_owned()
}

fn all() -> Marks {
    Marks {
        lean: vec!["A.t".into(), r"«\input{x}»".into()],
        statement_uses: vec!["d".into()],
        proof_uses: vec!["d".into(), "l".into(), "unknown".into()],
        statement_ok: Some(true),
        proof_ok: Some(true),
        ..Marks::default()
    }
}

const ABOVE: &str = "\u{feff}\\usepackage{blueprint}\r\n\\begin{definition}\\label{d}\\end{definition}\
    \\begin{lemma}\\label{l}\\end{lemma}\r\n";

#[test]
fn marks_are_added_and_no_other_byte_changes() {
    let before = format!(
        "{ABOVE}\\begin{{theorem}}[T]\r\n \\label{{t}} % \\leanok\r\n é\\end{{theorem}}\\begin{{proof}}Easy\\end{{proof}}"
    );
    let after = before
        .replace(r"\label{t}", r"\label{t}\lean{A.t}\uses{d}\leanok")
        .replace("}Easy", r"}\uses{l}\leanok Easy");
    assert_eq!(marked(&before, all()), after);
    assert_eq!(marked(&after, all()), after);
}

#[test]
fn lists_grow_and_leanok_can_be_taken_back() {
    let before = format!(
        "{ABOVE}\\begin{{theorem}}\\label{{t}}\\lean{{B.t % old\r\n}}\\uses{{}}\\leanok\\end{{theorem}}\
         \\begin{{proof}}\\uses{{x,}}\\leanok p\\end{{proof}}"
    );
    let after = before
        .replace("B.t", "B.t, A.t")
        .replace("uses{}", "uses{d}")
        .replace(r"x,}\leanok", "x,l}");
    assert_eq!(marked(&before, Marks { proof_ok: Some(false), ..all() }), after);
}

#[test]
fn a_paper_that_is_no_blueprint_is_left_alone() {
    let text = r"\begin{theorem}\label{t} A \end{theorem}";
    assert_eq!(marked(text, all()), text);
}

#[test]
fn a_macros_body_is_never_edited() {
    let text = r"\usepackage{blueprint}\def\bp{\begin{proof}}\def\bt{\begin{theorem}}
        \bt\label{t} A \end{theorem} \bp B \end{proof}";
    assert_eq!(marked(text, all()), text.replace(r"\label{t}", r"\label{t}\lean{A.t}\leanok"));
}
