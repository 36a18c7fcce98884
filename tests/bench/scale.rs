//! What ten times the input costs, along each axis that has a limit.

use amends_mock_providers::{Answer, Mock, Script, Wire};

use crate::support::Scratch;
use crate::timed;

const HOLE: &str = "theorem t (a b : Nat) (h : a < b) : a ≤ b := by\n  sorry\n";

/// Runs `command` on what `prepare` makes for `size` and for ten times that.
fn compare<T>(what: &str, size: usize, command: &str, prepare: impl Fn(&Scratch, usize) -> T) {
    let [small, large] = [size, size * 10].map(|size| {
        let scratch = Scratch::with_project();
        let _kept = prepare(&scratch, size);
        let (time, ran) = timed(|| scratch.amends(&Vec::from_iter(command.split(' '))));
        assert!(
            ran.status == 0 || command.starts_with("formalize") && ran.status == 1,
            "{what}: {}{}",
            ran.stdout,
            ran.stderr
        );
        time.as_secs_f64()
    });
    println!("{what:<34} {size:>8} {small:>8.2} s {large:>8.2} s {:>6.1}x", large / small);
}

fn paper(body: &str) -> String {
    format!("\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}\n")
}

fn lemmas(numbers: std::ops::Range<usize>) -> String {
    let lemma = |n| {
        format!(
            "\\begin{{lemma}}\\label{{l{n}}} By \\ref{{l{}}}, $x > {n}$. \\end{{lemma}}\n",
            n / 2
        )
    };
    numbers.map(lemma).collect()
}

pub fn run() {
    Scratch::with_file("A.lean", HOLE).amends(&["sorries", "A.lean"]).exits(1);
    println!("{:<34} {:>8} {:>10} {:>10}", "", "size", "once", "ten times");
    compare("holes in a file", 100, "prove", |scratch, count| {
        let hole = |n| {
            format!("theorem t{n} (a b : Nat) (h : a < b) : a + {n} < b + {n} := by\n  sorry\n\n")
        };
        scratch.write("Lib.lean", (0..count).map(hole).collect::<String>());
    });
    compare("files, with a hole each", 5, "prove", |scratch, count| {
        (0..count).for_each(|n| scratch.write(&format!("Lib/F{n}.lean"), HOLE));
    });
    compare("proofs in a file, for `repair`", 100, "repair", |scratch, count| {
        let theorem = |n| HOLE.replace(" t ", &format!(" t{n} ")).replace("sorry", "omega");
        scratch.write("Lib.lean", (0..count).map(theorem).collect::<String>());
    });
    compare("kB of a file", 1500, "prove", |scratch, kilobytes| {
        scratch.write("Lib.lean", "-- Some plain prose\n".repeat(kilobytes * 50) + HOLE);
    });
    compare("blocks around a hole", 4, "prove", |scratch, depth| {
        let open = (1..=depth).map(|n| format!("{:n$}have h{n} : 1 < 2 := by\n", ""));
        let close = (1..=depth).rev().map(|n| format!("{:n$}exact h{n}\n", ""));
        let (open, close) = (open.collect::<String>(), close.collect::<String>());
        scratch.write(
            "Lib.lean",
            format!("theorem t : 1 < 2 := by\n{open}{:depth$} sorry\n{close}", ""),
        );
    });
    compare("steps of a candidate", 300, "try Lib.lean:2 --from steps", |scratch, count| {
        scratch.write("Lib.lean", HOLE);
        let candidate = "show a ≤ b\n".repeat(count) + "omega";
        scratch.write("steps", serde_json::json!({ "candidate": candidate }).to_string());
    });
    compare(
        "kB of a model's reply",
        2000,
        "prove --no-automation --model m",
        |scratch, kilobytes| {
            let text = "Some plain prose.\n".repeat(kilobytes * 1000 / 18) + "```lean\nomega\n```";
            let mock = Mock::start(
                Wire::Anthropic,
                Script::from_fn(move |_| Answer::text(&text).usage(10, 10)),
            );
            scratch.configure(&format!("premises = false\n{}", mock.model_table("m")));
            scratch.write("Lib.lean", HOLE);
            mock
        },
    );
    compare("statements of a paper", 2000, "formalize main.tex", |scratch, count| {
        scratch.write("main.tex", paper(&lemmas(0..count)));
    });
    compare("includes, in chains of 15", 150, "formalize main.tex", |scratch, count| {
        let input = |n| format!("\\input{{part{n}}}\n");
        for n in 0..count {
            let next = if n % 15 < 14 { input(n + 1) } else { String::new() };
            scratch.write(&format!("part{n}.tex"), lemmas(n * 10..n * 10 + 10) + &next);
        }
        scratch.write("main.tex", paper(&(0..count).step_by(15).map(input).collect::<String>()));
    });
}
