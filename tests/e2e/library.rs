//! Proofs hidden in Lean's own library, which nobody here wrote.

use crate::support::{Scratch, hide_proofs, toolchain};

#[test]
fn plain_lean_accepts_what_replaces_hidden_proofs() {
    let original =
        std::fs::read_to_string(toolchain().sources().join("Init/Data/List/Pairwise.lean"))
            .unwrap();
    let scratch =
        Scratch::with_file("Copy.lean", &hide_proofs(&original, |index, _| index % 5 == 2));
    assert_eq!(scratch.lean_errors("Copy.lean"), [""; 0]);
    let ran = scratch.amends(&[
        "prove",
        "--json",
        "--assume-sorries",
        "--time-per-sorry",
        "4s",
        "Copy.lean",
    ]);
    assert!(
        ran.field("status").iter().any(|status| status == "proved"),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    assert!(
        ran.field("status").iter().all(|status| status != "error" && status != "refuted"),
        "{}",
        ran.stdout
    );
    assert_eq!(scratch.lean_errors("Copy.lean"), [""; 0]);
}
