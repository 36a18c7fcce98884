use amends_paper::Role;

use crate::{paper, summary};

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let paper = paper(text);
    assert_eq!(summary(&paper), expected);
    assert_eq!(paper.warnings, [""; 0]);
}

#[test]
fn every_way_to_declare_a_theorem_is_read() {
    check(
        r"\newtheorem{a}[equation]{Satz} \newtheorem*{b}{Main Theorem}
        \declaretheorem[name={Key, Lemma}, sibling=a]{c} \declaretheorem{d}[title=Fact]
        \newmdtheoremenv[linecolor={red}]{e}{Proposition}[section] \mdtheorem[style=x]{f}{Claim}
        \spnewtheorem{g}[a]{Corollary}{\bfseries}{\itshape}
        \newtcbtheorem[number within=section]{h}{Definition}{colback=white}{def}
        \newenvironment{i}[1]{\begin{a}}{\end{a}} \newenvironment{j}{\noindent{\bf Lemma.}}{}
        \begin{a}[Euler]\label{one} A \end{a} \begin{b} B \end{b}
        \begin{c}[name=Zorn, label=two] C \end{c} \begin{d} D \end{d} \begin{e} E \end{e}
        \begin{f} F \end{f} \begin{g} G \end{g} \begin{h}{Group}{group} H \end{h}
        \begin{i} I \end{i} \begin{j} J \end{j} \begin{thm*} K \end{thm*}
        \begin{restatable}[Again]{lemma}{again}\label{three} L \end{restatable}
        \begin{figure} M \end{figure}",
        &[
            "Satz (Euler) [one]: A",
            "Main Theorem: B",
            "Key, Lemma (Zorn) [two]: C",
            "Fact: D",
            "Proposition: E",
            "Claim: F",
            "Corollary: G",
            "Definition (Group) [def:group]: H",
            "Satz: I",
            "Lemma: J",
            "Theorem: K",
            "Lemma (Again) [three]: L",
        ],
    );
}

#[test]
fn plain_tex_blocks_are_read() {
    check(
        r"\def\profess#1{\bf #1} \profess{Theorem 2.} A \endprofess \proof B \endproof
        \proclaim{Lemma} C \endproclaim \demo{Proof} D \enddemo \bye \profess{Lemma} E \endprofess",
        &["Theorem (Theorem 2): A ∎ B", "Lemma: C ∎ D"],
    );
}

#[test]
fn abbreviations_for_environments_are_expanded() {
    check(
        r"\def\bt{\begin{t}} \newcommand{\et}{\end{t}} \newcommand\R{\mathbb R}
        \newcommand{\declare}[2]{\newtheorem{#1}{#2}} \declare{t}{Theorem}
        \newcommand{\short}[2][Short]{\bt[#1] #2\et} \def\loop{\bt\loop}
        \bt $\R$ \et \short{B}",
        &[r"Theorem: $\R$", "Theorem (Short): B"],
    );
}

#[test]
fn hidden_text_has_no_statements() {
    check(
        r"\newif\ifdraft \newif\iffinal \finaltrue \newcommand{\ignore}[1]{}
        \excludecomment{old} \newenvironment{aside}{\comment}{\endcomment}
        % \begin{lemma} no \end{lemma}
        \iffalse \ifx\a\b $a \iff b$ \fi \begin{lemma} no \end{lemma} \else \begin{lemma} A \end{lemma} \fi
        \ifdraft \begin{lemma} no \end{lemma} \fi \if0 \begin{lemma} no \end{lemma} \fi
        \iffinal \begin{lemma} 5\% B % no
        \end{lemma} \else \begin{lemma} no \end{lemma} \fi
        \begin{verbatim} \begin{lemma} no \end{lemma} \end{verbatim} \verb|\begin{lemma}|
        \begin{comment} \begin{lemma} no \end{lemma} \end{comment}
        \begin{old} \begin{lemma} no \end{lemma} \end{old} \begin{aside} \begin{lemma} no \end{lemma} \end{aside}
        \ignore{\begin{lemma} no \end{lemma}} \url{a%20b} \begin{lemma} C \end{lemma}
        \ifx\pdfoutput\undefined \begin{lemma} D \end{lemma} \fi
        \end{document} \begin{lemma} no \end{lemma}",
        &["Lemma: A", r"Lemma: 5\% B", "Lemma: C", "Lemma: D"],
    );
}

#[test]
fn a_proof_finds_its_statement() {
    check(
        r"\begin{theorem}\label{main} A \end{theorem}
        \begin{lemma} B \end{lemma} Prose. \begin{remark} C \end{remark}
        \begin{proof} b \begin{claim} D \end{claim} \begin{proof} d \end{proof} b \end{proof}
        \begin{proof}[Proof of Theorem~\ref{main}] a \end{proof}
        \begin{proof}\proves{late} f \end{proof}
        \begin{lemma} E \begin{proof} e \end{proof} \end{lemma} \begin{lemma}\label{late} F \end{lemma}
        \begin{lemma} G \end{lemma} \section{Next} \begin{proof} nothing \end{proof}",
        &[
            "Theorem [main]: A ∎ a",
            "Lemma: B ∎ b   b",
            "Remark: C",
            "Claim: D ∎ d",
            "Lemma: E ∎ e",
            "Lemma [late]: F ∎ f",
            "Lemma: G",
        ],
    );
}

#[test]
fn references_order_the_statements() {
    let paper = paper(
        r"\newcommand{\N}{\set N} \def\set#1{\mathbb{#1}} \def\unused{x}
        \section{One} Let $n$ be odd. \begin{theorem}\label{t} By \cref{d, far} in $\N$ \end{theorem}
        \begin{proof} Use \eqref{eq} and \cite[p.~3]{book}. \end{proof}
        \begin{lemma} \begin{equation}\label{eq} x \end{equation} \end{lemma}
        \begin{proof} As in \ref{t}. \end{proof} \begin{definition}\label{d} y \end{definition}",
    );
    let [theorem, lemma, definition] = &paper.statements[..] else { panic!("{paper:?}") };
    assert_eq!(
        (&theorem.body.uses[..], theorem.lead.as_str()),
        (&["d".to_owned()][..], "Let $n$ be odd.")
    );
    let proof = theorem.proof.as_ref().unwrap();
    assert_eq!((&proof.uses[0], &*proof.citations[0]), (&lemma.id, "book"));
    assert_eq!((&lemma.label, definition.role), (&None, Role::Definition));
    assert_eq!(paper.dependency_order(), [1, 2, 0]);
    assert_eq!(
        paper.macros_in(&theorem.body.text),
        [r"\newcommand{\N}{\set N}", r"\def\set#1{\mathbb{#1}}"]
    );
    assert_eq!(theorem.body.place.to_string(), "a.tex:2");
}

#[test]
fn what_is_broken_is_named() {
    let paper = paper(
        "\\begin{lemma}\\label{a} A \\end{lemma}\n\\begin{lemma}\\label{a} B \\end{lemma}\n\
         \\begin{theorem} C\n\\input{gone}\n\\iffalse",
    );
    assert_eq!(paper.statements.iter().map(|it| &*it.id).collect::<Vec<_>>(), ["a", "a~2"]);
    let expected = [
        "a.tex:4: `gone` was not found, so its text is missing",
        "a.tex:5: `\\iffalse` has no `\\fi`, so it hides the rest of the file",
        "a.tex:3: `theorem` never ends, so it is left out",
        "a.tex:2: the label `a` is used more than once",
    ];
    assert_eq!(paper.warnings, expected);
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let text = "% c\n\\section{S}\n\\begin{lemma}\n  \\label{a}\n  One % c\n  % c\n  two\\\n\n  three\n\\end{lemma}\n\
        \\begin{lemma}\nB\nb\n\\end{lemma}\n\\begin{proof}\nC\n\\end{proof}\n";
    let seen = |text: &str| {
        let paper = paper(text);
        let places = paper.statements.iter().map(|it| format!("{} {}", it.id, it.body.place));
        (summary(&paper), places.collect::<Vec<_>>(), paper.text.clone())
    };
    assert_eq!(seen(text).0[0], "Lemma [a]: One\ntwo\\\n\nthree");
    for saved in [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}")] {
        assert_eq!(seen(&saved), seen(text));
    }
}
