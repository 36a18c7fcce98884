//! What untrusted text may contain, and what a proof may assume.

use serde::Serialize;

use crate::outline::HOLE_WORDS;

/// They give up, run code, read files or use the network.
const KEYWORDS: [&str; 15] = [
    "stop",
    "impossible",
    "run_tac",
    "run_conv",
    "run_cmd",
    "run_elab",
    "run_meta",
    "by_elab",
    "unsafe",
    "include_str",
    "eval%",
    "dbg_trace",
    "polyrith",
    "plausible",
    "slim_check",
];
const NATIVE_KEYWORDS: [&str; 4] = ["native_decide", "bv_decide", "bv_decide?", "bv_check"];
/// Limits and presentation. No option that changes what the kernel checks is here.
const OPTIONS: [&str; 8] = [
    "maxRecDepth",
    "maxHeartbeats",
    "synthInstance.",
    "exponentiation.threshold",
    "backward.",
    "linter.",
    "pp.",
    "tactic.hygienic",
];
const AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Rules {
    pub(crate) keywords: Vec<&'static str>,
    pub(crate) names: Vec<&'static str>,
    pub(crate) options: Vec<&'static str>,
    pub(crate) axioms: Vec<String>,
    pub(crate) native: bool,
}

impl Rules {
    /// The standard rules, widened by what a project chose to trust.
    pub fn new(extra_axioms: &[String], native: bool) -> Rules {
        let mut keywords = [&KEYWORDS[..], &HOLE_WORDS].concat();
        let mut names = vec!["sorryAx"];
        if !native {
            keywords.extend(NATIVE_KEYWORDS);
            names.extend(["ofReduceBool", "ofReduceNat", "reduceBool", "reduceNat"]);
        }
        // No setting can make a `sorry` count as a proof.
        let extra = extra_axioms.iter().filter(|name| *name != "sorryAx").cloned();
        let axioms = AXIOMS.map(String::from).into_iter().chain(extra).collect();
        Rules { keywords, names, options: OPTIONS.to_vec(), axioms, native }
    }

    /// Whether a proof may rest on `axiom`.
    pub fn allows(&self, axiom: &str) -> bool {
        let is_native = axiom.split('.').any(|part| part == "_native")
            || ["Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler"].contains(&axiom);
        self.axioms.iter().any(|allowed| allowed == axiom) || self.native && is_native
    }

    /// The same rules for a sketch, which may have holes.
    pub(crate) fn allowing_holes(&self) -> Rules {
        let mut rules = self.clone();
        rules.keywords.retain(|keyword| !HOLE_WORDS.contains(keyword));
        rules
    }
}

impl Default for Rules {
    fn default() -> Rules {
        Rules::new(&[], false)
    }
}
