//! Everything that talks to Lean: projects, checker processes, holes, splicing and the gate.

mod catalog;
mod checker;
mod document;
mod error;
mod gate;
mod keys;
pub mod layout;
mod once;
pub mod outline;
mod plain;
mod pool;
mod program;
mod project;
mod reoutline;
mod rules;
pub mod scan;
mod setup;
mod source;
pub mod text;
mod toolchain;
mod warm;

pub use amends_platform as platform;
pub use catalog::{Catalog, SYMBOLS, Symbol, Theorem, last_name, word_symbol, words_of};
pub use checker::{
    Attempt, AxiomReport, BrokenSteps, Definition, Facts, Fit, GoalLeft, GoalPath, HoleInfo, How,
    Lemma, Limits, Local, Note, Ran, Severity, Suggestion, Terms, Use, Wanted,
};
pub use document::{Document, Hole};
pub use error::{Error, Result};
pub use gate::{Audited, Candidate, Draft, Judgement, VerifiedProof};
pub use keys::withhold_variables;
pub use once::warn_once;
pub use plain::parse_axioms;
pub use pool::{OpenOptions, Pool, PoolOptions, Tier, cores};
pub use program::{Built, Program};
pub use project::{LAKEFILES, Project, SearchPaths, has_lakefile, is_dependency, lean_files};
pub use reoutline::reoutline;
pub use rules::Rules;
pub use setup::module_path;
pub use source::{Source, check_writable, read_file, read_text_file};
pub use text::{Edit, Span, Text};
pub use toolchain::{Toolchain, cache_folder};
pub use warm::{checker_folder, end_checkers};

/// Up to `most` awkward pieces of Lean, glued together.
#[cfg(test)]
fn soup(most: usize) -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::strategy::Strategy;

    const PIECES: &str = "theorem t ~def ~example~instance ~class ~private ~@[~@~`(~`~sorry~ sorry~\
        admit~ := ~ by ~ => ~where~let ~ | ~;~,~.~·~#~(~)~[~]~{~⟨~⟩~/-~/--~/-!~-/~--~\"~r#\"~\"#~'~\\~«~»~\
        module ~prelude ~public ~meta ~import ~all ~A.B~exact ~𝕜~😀~₁~\u{a0}~ ~\n~\n  ~\n--";
    let piece = proptest::sample::select(PIECES.split('~').collect::<Vec<_>>());
    proptest::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}
