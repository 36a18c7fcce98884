//! A paper goes through a scripted drafter and reviewer to Lean statements, and on to proofs.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use amends_mock_providers::{Answer, Mock, Refusal, Script, Seen, Wire};
use serde_json::Value;

use crate::scripted::lean;
use crate::support::{Ran, Scratch};

const CONTENT: &str = "blueprint/src/content.tex";
const FILE: &str = "Lib/Blueprint.lean";
const TRIANGLE: &str = "def triangle : Nat → Nat\n  | 0 => 0\n  | n + 1 => triangle n + (n + 1)";
const CLOSED: &str = "theorem closed_form (n : Nat) : 2 * triangle n = n * (n + 1) := sorry";
const WEAK: &str = "theorem closed_form (n : Nat) : triangle n ≤ n * (n + 1) := sorry";
const EVEN: &str = "theorem product_even (n : Nat) : 2 ∣ n * (n + 1) := sorry";
const OBJECTION: &str = "The paper has an equation, and this is only a bound.";

fn is_draft(seen: &Seen) -> bool {
    seen.system.contains("You formalize mathematics")
}

fn is_review(seen: &Seen) -> bool {
    seen.system.contains("says what a paper says")
}

fn drafts(seen: &Seen, id: &str) -> bool {
    let prose = seen.last_text().rsplit("# The prose").next().unwrap();
    is_draft(seen) && prose.contains(&format!("Source: `{id}`"))
}

/// Gets the lemma wrong until it is told why, and the theorem wrong until Lean objects.
fn author(seen: &Seen) -> Answer {
    let says = |words: &str| seen.last_text().contains(words);
    lean(match () {
        () if drafts(seen, "def:triangle") => TRIANGLE,
        () if drafts(seen, "lem:closed") && says(OBJECTION) => CLOSED,
        () if drafts(seen, "lem:closed") => WEAK,
        () if drafts(seen, "thm:even") && says("# Your last attempt") => EVEN,
        () if drafts(seen, "thm:even") => {
            "theorem product_even (n : Nat) : IsEven (n * (n + 1)) := sorry"
        }
        // It can prove only what it is given the paper's proof of.
        () if says("Induct on $n$, and expand") => "induction n <;> grind [triangle]",
        () if says("It is twice") => "exact ⟨triangle n, (closed_form n).symm⟩",
        () => "trivial",
    })
}

fn referee(seen: &Seen) -> Answer {
    match seen.last_text().rsplit("# The declaration").next().unwrap() {
        _ if !is_review(seen) => Answer::text("It speaks of numbers."),
        code if code.contains('≤') => Answer::text(format!("{OBJECTION}\nVERDICT: UNFAITHFUL")),
        _ => Answer::text("They agree.\nVERDICT: FAITHFUL"),
    }
}

struct Desk {
    scratch: Scratch,
    author: Mock,
    referee: Mock,
}

impl Desk {
    fn new(author: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Desk {
        let scratch = Scratch::with_fixture("papers");
        scratch.write("lakefile.toml", Scratch::with_project().read("lakefile.toml"));
        let author = Mock::start(Wire::Anthropic, Script::from_fn(author));
        let referee = Mock::start(Wire::Anthropic, Script::from_fn(referee));
        scratch.configure(&format!(
            "premises = false\n{}\n{}",
            author.model_table("a"),
            referee.model_table("r")
        ));
        Desk { scratch, author, referee }
    }

    fn formalize(&self, flags: &str) -> Ran {
        let line = format!("formalize blueprint --model a --reviewer-model r {flags}");
        self.scratch.amends(&line.split_whitespace().collect::<Vec<_>>())
    }

    fn prove(&self, target: &str) -> Ran {
        self.scratch.amends(&["prove", target, "--model", "a", "--no-automation", "--no-planner"])
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.scratch.read(name);
        assert!(text.contains(old), "{text}");
        self.scratch.write(name, text.replace(old, new));
    }

    fn calls(&self) -> usize {
        self.author.requests().len() + self.referee.requests().len()
    }
}

fn statuses(ran: &Ran) -> Vec<String> {
    let entries = ran.json()[0]["entries"].as_array().unwrap().clone();
    entries.iter().map(|entry| entry["status"].as_str().unwrap().to_owned()).collect()
}

fn working_file(scratch: &Scratch, ran: &Ran, name: &str) -> String {
    scratch.read(&format!("{}/{name}", ran.json()[0]["folder"].as_str().unwrap()))
}

#[test]
fn a_paper_goes_through_to_proved_statements() {
    let desk = Desk::new(author);
    let original = format!("\u{feff}{}", desk.scratch.read(CONTENT).replace('\n', "\r\n"));
    desk.scratch.write(CONTENT, &original);
    let ran = desk.formalize("--json").exits(0);
    assert_eq!(statuses(&ran), ["stated", "stated", "stated", "skipped"]);
    insta::assert_snapshot!("skeleton", desk.scratch.read(FILE));
    assert_eq!(desk.scratch.lean_errors(FILE), [""; 0]);
    let stated = original
        .replace(r"label{thm:even}", r"label{thm:even}\lean{Blueprint.product_even}\leanok")
        .replace(r"label{def:triangle}", r"label{def:triangle}\lean{Blueprint.triangle}\leanok")
        .replace(
            r"label{lem:closed}",
            r"label{lem:closed}\lean{Blueprint.closed_form}\uses{def:triangle}\leanok",
        );
    assert_eq!(desk.scratch.read(CONTENT), stated);

    // The author only drafts, with the paper's context, and nobody is asked for a proof.
    let (drafted, refereed) = (desk.author.requests(), desk.referee.requests());
    assert!(drafted.len() == 5 && drafted.iter().all(is_draft));
    let says =
        |id, words: &str| drafted.iter().any(|it| drafts(it, id) && it.last_text().contains(words));
    assert!(says("thm:even", "Throughout, $n$ is a natural number."));
    assert!(
        says("lem:closed", r"\newcommand{\T}[1]{T_{#1}}")
            && says("lem:closed", "In Lean: Blueprint.triangle")
    );
    let reviews = refereed.iter().filter(|it| is_review(it)).collect::<Vec<_>>();
    assert_eq!((reviews.len(), refereed.len()), (4, 8));
    insta::assert_snapshot!("review_prompt", reviews[2].last_text());

    desk.prove(FILE).exits(0);
    assert_eq!(desk.scratch.tool("lean", &[FILE]).exits(0).stdout, "");
    let proved = stated
        .replace("proof}\r\n  It", "proof}\\uses{def:triangle, lem:closed}\\leanok\r\n  It")
        .replace("proof}\r\n  Induct", "proof}\\leanok\r\n  Induct");
    assert_eq!(desk.scratch.read(CONTENT), proved);
    assert_eq!(
        working_file(&desk.scratch, &ran, "blueprint.md").matches("Status: proved").count(),
        2
    );
    assert!(
        desk.author
            .requests()
            .last()
            .unwrap()
            .last_text()
            .contains("lem:closed: Blueprint.closed_form")
    );

    let (calls, text) = (desk.calls(), desk.scratch.read(FILE));
    assert_eq!(
        statuses(&desk.formalize("--json").exits(0)),
        ["proved", "stated", "proved", "skipped"]
    );
    assert_eq!(
        (desk.calls(), desk.scratch.read(FILE), desk.scratch.read(CONTENT)),
        (calls, text, proved)
    );
}

#[test]
fn a_rerun_keeps_edits_and_reviews_what_changed() {
    let desk = Desk::new(author);
    let ran = desk.formalize("--json --only lem:closed").exits(0);
    assert_eq!(statuses(&ran), ["skipped", "stated", "stated", "skipped"]);
    desk.edit(FILE, "2 * triangle n = n", "triangle n ≤ n");
    desk.edit(FILE, "\nend Blueprint", "\n-- Mine.\ndef mine := 1\n\nend Blueprint");
    let edited = desk.scratch.read(FILE);
    let model_free = desk.scratch.amends(&["formalize", "blueprint", "--json"]).exits(1);
    assert_eq!(statuses(&model_free), ["pending", "stated", "unreviewed", "skipped"]);

    let ran = desk.formalize("--json").exits(1);
    assert_eq!(statuses(&ran), ["stated", "stated", "disputed", "skipped"]);
    let now = desk.scratch.read(FILE);
    assert!(
        now.starts_with(edited.trim_end_matches("end Blueprint\n")) && now.contains("product_even"),
        "{now}"
    );
    assert!(working_file(&desk.scratch, &ran, "blueprint.md").contains(OBJECTION));
}

#[test]
fn the_blueprint_chooses_names_and_renames_lose_nothing() {
    let desk = Desk::new(|seen| match seen.last_text().contains("_root_.Figures.tri") {
        true => lean(
            &TRIANGLE
                .replace("def triangle", "def _root_.Figures.tri")
                .replace("triangle", "Figures.tri"),
        ),
        false => Answer::text("No name was given."),
    });
    desk.edit(CONTENT, r"\label{def:triangle}", r"\label{def:triangle}\lean{Figures.tri}\leanok");
    let original = desk.scratch.read(CONTENT);
    let ran = desk.formalize("--json --only def:triangle").exits(0);
    assert_eq!(ran.json()[0]["entries"][1]["declarations"][0], "Figures.tri");
    assert_eq!(desk.scratch.read(CONTENT), original);

    desk.edit("blueprint/src/print.tex", "{content}", "{chapter}");
    desk.scratch.write("blueprint/src/chapter.tex", &original);
    let preflight = || desk.scratch.amends(&["formalize", "blueprint", "--json"]).exits(1);
    assert_eq!(statuses(&preflight())[1], "stated");
    desk.edit("blueprint/src/chapter.tex", "def:triangle", "def:other");
    let warning = "`Figures.tri` points to `def:triangle`, which the paper no longer has";
    assert_eq!(preflight().json()[0]["warnings"][0], warning);
}

#[test]
fn an_edit_made_while_the_model_works_is_kept() {
    let root = Arc::new(OnceLock::<PathBuf>::new());
    let shared = root.clone();
    let desk = Desk::new(move |_| {
        for (name, mine) in [(FILE, "-- Mine.\n"), (CONTENT, "% Mine.\n")] {
            let path = shared.wait().join(name);
            std::fs::write(&path, mine.to_owned() + &std::fs::read_to_string(&path).unwrap())
                .unwrap();
        }
        lean(TRIANGLE)
    });
    root.set(desk.scratch.root.clone()).unwrap();
    desk.formalize("--only def:triangle").exits(0);
    let (file, content) = (desk.scratch.read(FILE), desk.scratch.read(CONTENT));
    assert!(file.starts_with("-- Mine.") && file.contains(TRIANGLE), "{file}");
    assert!(
        content.starts_with("% Mine.") && content.contains(r"triangle}\lean{Blueprint.triangle}"),
        "{content}"
    );
}

#[test]
fn what_is_disputed_or_does_not_compile_is_not_written() {
    let desk = Desk::new(|seen| match () {
        () if drafts(seen, "def:triangle") => lean(
            "def triangle : Nat := by_elab do\n  IO.FS.writeFile \"ran\" \"\"\n  return Lean.mkNatLit 0",
        ),
        () => lean("theorem bound (n : Nat) : n ≤ n * (n + 1) := sorry"),
    });
    let original = desk.scratch.read(CONTENT);
    let ran = desk.formalize("--json").exits(1);
    assert_eq!(statuses(&ran), ["disputed", "failed", "blocked", "skipped"]);
    assert!(ran.json()[0]["entries"][0]["code"].as_str().unwrap().contains("theorem bound"));
    assert!(desk.scratch.read(FILE).ends_with("namespace Blueprint\n\nend Blueprint\n"));
    assert!(!desk.scratch.names().contains(&"ran".to_owned()));
    assert_eq!(desk.scratch.read(CONTENT), original);
}

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let desk = Desk::new(author);
    let original = desk.scratch.read(CONTENT);
    let diff = desk.formalize("--dry-run --only def:triangle").exits(0).stdout;
    assert!(
        diff.contains("+def triangle") && diff.contains(r"\lean{Blueprint.triangle}\leanok"),
        "{diff}"
    );
    assert!(
        !desk.scratch.root.join("Lib").exists()
            && !desk.scratch.root.join(".amends/formalize").exists()
    );
    assert_eq!(desk.scratch.read(CONTENT), original);
}

#[test]
fn a_failing_provider_loses_nothing_that_was_approved() {
    let desk = Desk::new(|seen| {
        if drafts(seen, "def:triangle") { lean(TRIANGLE) } else { Answer::refuse(Refusal::BadKey) }
    });
    desk.formalize("").exits(2);
    assert!(desk.scratch.read(FILE).contains(TRIANGLE));
    assert!(desk.scratch.read(CONTENT).contains(r"\lean{Blueprint.triangle}\leanok"));
    let ran = desk.formalize("--json --max-tokens 1").exits(1);
    assert_eq!(statuses(&ran), ["pending", "stated", "pending", "skipped"]);
    assert!(ran.json()[0]["stopped"].as_str().unwrap().contains("budget"));
}

#[test]
fn with_no_model_the_preflight_is_done() {
    let tex = "\\title{A -/ #eval 1 /- \u{1b}[31m <b>}\\begin{lemma}[\u{1b}[2J]\\label{a} ``` \\end{lemma}";
    let scratch = Scratch::with_file("my notes.tex", tex);
    let shown = scratch.amends(&["autoformalize", "my notes.tex"]).exits(1).stdout;
    assert!(shown.contains("1 statement, 1 pending") && shown.contains("With --model"), "{shown}");
    assert!(!shown.contains('\u{1b}'));
    assert_eq!(scratch.tool("lean", &["MyNotes.lean"]).exits(0).stdout, "");

    let ran = scratch.amends(&["formalize", ".", "--json"]).exits(1);
    let manifest: Value =
        serde_json::from_str(&working_file(&scratch, &ran, "manifest.json")).unwrap();
    assert_eq!(
        (&manifest["format"], &manifest["paper"]["statements"][0]["id"]),
        (&1.into(), &"a".into())
    );
    assert!(working_file(&scratch, &ran, "extracted.txt").contains(r"\begin{lemma}"));
    let page = working_file(&scratch, &ran, "blueprint.md");
    assert!(page.contains(r"\<b\>") && page.contains("````tex\n```\n````"), "{page}");
    assert_eq!(
        (scratch.read(".amends/.gitignore"), scratch.read("my notes.tex")),
        ("*\n".into(), tex.into())
    );
}

#[test]
fn bad_requests_are_refused_before_anything_is_written() {
    let desk = Desk::new(author);
    desk.scratch.write(FILE, "def mine := 1\n");
    desk.scratch.write("../outside.tex", "");
    desk.scratch.write("leak.tex", "\n\\input{../outside}");
    for (line, cause) in [
        ("blueprint", "Lib/Blueprint.lean exists and is not about this paper"),
        ("blueprint --into ../Out.lean", "not a `.lean` file of the project's own"),
        ("blueprint --only nothing", "has no statement `nothing`"),
        ("blueprint --reviewer-model r", "name a model with --model"),
        ("../outside.tex", "is outside the project"),
        ("leak.tex", "leak.tex:2: `../outside` is outside the project"),
        ("lakefile.toml", "is not a .tex file, a folder or a PDF"),
    ] {
        let arguments = ["formalize"].into_iter().chain(line.split(' ')).collect::<Vec<_>>();
        let error = desk.scratch.amends(&arguments).exits(2).stderr;
        assert!(error.contains(cause), "{line}: {error}");
    }
    assert_eq!(desk.scratch.names(), ["Lib", "blueprint", "lakefile.toml", "leak.tex"]);

    desk.formalize(&format!("--only def:triangle --into {FILE}")).exits(0);
    let text = desk.scratch.read(FILE);
    assert!(
        text.starts_with("def mine := 1\n\n/-!\nFormalizes `blueprint/src/print.tex`.")
            && text.contains(TRIANGLE),
        "{text}"
    );
}

#[test]
fn a_handwritten_blueprint_is_kept_in_step() {
    let scratch = Scratch::with_project();
    let lemma = |name: &str, mark: &str| {
        format!(
            "\\begin{{lemma}}\\label{{{name}}}\\lean{{N.{name}}}\\leanok P\\end{{lemma}}\\begin{{proof}}{mark} p\\end{{proof}}\n"
        )
    };
    let blueprint = |marks: [&str; 4]| {
        ["open_one", "leaning", "done", "elsewhere"]
            .iter()
            .zip(marks)
            .map(|(name, mark)| lemma(name, mark))
            .collect::<String>()
    };
    scratch.write("b.tex", blueprint([r"\leanok", "", "", r"\leanok"]));
    scratch.write(
        "Lib.lean",
        "namespace N\ntheorem open_one : 1 < 2 := sorry\ntheorem leaning : 1 < 2 := open_one\ntheorem done : 1 = 1 := rfl\nend N\n",
    );
    assert_eq!(
        statuses(&scratch.amends(&["formalize", "b.tex", "--json"]).exits(0)),
        ["linked"; 4]
    );
    assert_eq!(scratch.read("b.tex"), blueprint(["", "", r"\leanok", r"\leanok"]));
    assert!(!scratch.root.join("Lib").exists());
    scratch.amends(&["prove", "Lib.lean"]).exits(0);
    assert_eq!(
        scratch.read("b.tex"),
        blueprint([r"\leanok", r"\uses{open_one}\leanok", r"\leanok", r"\leanok"])
    );
}
