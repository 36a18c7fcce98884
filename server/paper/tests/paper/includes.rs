use amends_paper::{Error, Paper};

use crate::{project, read, summary};

const DOCUMENT: &str = r"\documentclass{article}\begin{document}\end{document}";

#[test]
fn includes_are_followed_in_place() {
    let main = r#"\usepackage{amsthm,own}\graphicspath{{figs/}}\begin{document}
        \input{"two words"} \include{parts/b} \input parts/c \subimport{parts/}{d} \subfile{e}
        % \input{gone}
        \includegraphics[width=1cm]{plot} \bibliography{refs} \end{document}"#;
    let files = [
        ("my paper/paper.tex", main),
        ("my paper/own.sty", r"\newtheorem{own}{Lemma} \begin{own} no \end{own}"),
        ("my paper/two words.tex", r"\begin{own} A \end{own} \endinput \begin{own} no \end{own}"),
        ("my paper/parts/b.tex", "\n\\begin{own} B \\end{own} \\input{../shared}"),
        ("shared.tex", r"\begin{own} S \end{own}"),
        ("my paper/parts/c.tex", r"\begin{own} C \end{own}"),
        ("my paper/parts/d.tex", r"\input{c}"),
        (
            "my paper/e.tex",
            r"\documentclass[paper]{subfiles}\begin{document}\begin{own} E \end{own}\end{document}",
        ),
        ("my paper/figs/plot.png", ""),
        ("my paper/refs.bib", ""),
    ];
    let paper = read(&files, "my paper").unwrap();
    assert_eq!(
        summary(&paper),
        ["A", "B", "S", "C", "C", "E"].map(|text| format!("Lemma: {text}"))
    );
    assert_eq!(paper.statements[1].body.place.to_string(), "my paper/parts/b.tex:2");
    assert_eq!(paper.assets, ["my paper/figs/plot.png", "my paper/refs.bib"]);
    assert_eq!((paper.files.len(), paper.warnings.len()), (8, 0));
}

#[test]
fn the_main_file_is_chosen_or_the_choice_is_named() {
    let main = |files: &[(&str, &str)]| {
        read(files, ".").map(|paper| paper.main).map_err(|it| it.to_string())
    };
    assert_eq!(main(&[("a.tex", r"% \begin{document}"), ("b.tex", DOCUMENT)]).unwrap(), "b.tex");
    assert_eq!(main(&[("main.tex", DOCUMENT), ("cover.tex", DOCUMENT)]).unwrap(), "main.tex");
    assert_eq!(
        main(&[("src/web.tex", DOCUMENT), ("src/print.tex", DOCUMENT)]).unwrap(),
        "src/print.tex"
    );
    assert_eq!(main(&[("a.tex", ""), ("content.tex", r"\input{a}")]).unwrap(), "content.tex");
    assert!(
        main(&[("b.tex", DOCUMENT), ("a.tex", DOCUMENT)])
            .unwrap_err()
            .contains("main file: a.tex, b.tex;")
    );
    assert!(main(&[("a.md", "")]).unwrap_err().contains("has no .tex file"));
}

#[test]
fn nothing_outside_the_project_is_read() {
    let folder = project(&[("outside.tex", "secret"), ("project/.env", "secret")]);
    let (root, outside) = (folder.path().join("project"), folder.path().join("outside.tex"));
    let mut names =
        vec!["../outside", "../absent", "a/../../outside", ".env", outside.to_str().unwrap()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, root.join("link.tex")).unwrap();
        std::os::unix::fs::symlink(folder.path(), root.join("up")).unwrap();
        names.extend(["link", "up/outside"]);
        std::assert_matches!(
            Paper::read(&root, &root.join("link.tex")),
            Err(Error::NotInProject(..))
        );
    }
    for name in names {
        for command in [r"\input", r"\def\get#1{\include{#1}}\get", r"\import{}"] {
            std::fs::write(root.join("a.tex"), format!("{command}{{{name}}}")).unwrap();
            let result = Paper::read(&root, &root.join("a.tex"));
            assert!(matches!(result, Err(Error::Forbidden(..))), "{command} {name}: {result:?}");
        }
    }
    std::assert_matches!(Paper::read(&root, &outside), Err(Error::NotInProject(..)));
}

#[test]
fn cycles_and_excess_are_refused() {
    let refusal = |files: Vec<(String, String)>| {
        let files = files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>();
        read(&files, "0.tex").unwrap_err().to_string()
    };
    let chain = |length: usize, copies: usize, last: &str| {
        let link =
            |index| (format!("{index}.tex"), format!("\\input{{{}}}", index + 1).repeat(copies));
        (0..length).map(link).chain([(format!("{length}.tex"), last.to_owned())]).collect()
    };
    assert_eq!(
        refusal(chain(1, 1, r"\input{0}")),
        "1.tex:1: these files include each other: 0.tex → 1.tex → 0.tex"
    );
    assert!(refusal(chain(20, 1, "")).contains("more than 16 levels of includes"));
    assert!(refusal(chain(9, 10, "")).contains("more than 2000 included files"));
    assert!(refusal(chain(1, 1, &"x".repeat(9 << 20))).contains("more than 8 MB"));
    let doubling = r"\def\a#1{\label{x}#1#1#1#1#1#1#1#1} \def\b#1{\a{#1#1#1#1#1#1#1#1}}";
    assert!(
        refusal(chain(0, 0, &format!(r"{doubling}\b{{{}}}", "x".repeat(40_000))))
            .contains("made by macros")
    );
}

#[test]
fn another_encoding_is_named_with_its_line() {
    let folder = project(&[]);
    std::fs::write(folder.path().join("a.tex"), b"one\nErd\xf6s").unwrap();
    let error = Paper::read(folder.path(), folder.path()).unwrap_err();
    assert!(error.to_string().starts_with("a.tex is not valid UTF-8 (line 2)"), "{error}");
}
