//! Builds the checker for a toolchain, and tests it before anything relies on it.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::WarmChecker;
use crate::gate::{Candidate, Judgement};
use crate::outline::Header;
use crate::setup::Setup;
use crate::text::Text;
use crate::{Built, Document, Error, Program, Project, Result, Rules, Toolchain};

const CHECKER: Program = Program {
    name: "checker",
    modules: &[
        include_str!("../../checker/Compat.lean"),
        include_str!("../../checker/Hole.lean"),
        include_str!("../../checker/Document.lean"),
        include_str!("../../checker/Policy.lean"),
        include_str!("../../checker/Axioms.lean"),
        include_str!("../../checker/Attempt.lean"),
        include_str!("../../checker/Catalog.lean"),
        include_str!("../../checker/Premises.lean"),
        include_str!("../../checker/Facts.lean"),
        include_str!("../../checker/Splice.lean"),
        include_str!("../../checker/Gate.lean"),
        include_str!("../../checker/Main.lean"),
    ],
};

/// A failed build may have been the machine's fault, such as a full disk, so it is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(60 * 60);

/// Where the checker for `toolchain` is kept, with the records of its tests.
pub fn checker_folder(toolchain: &Toolchain) -> std::path::PathBuf {
    CHECKER.folder(toolchain)
}

/// Whether [`install`] will return at once.
pub(crate) fn is_installed(toolchain: &Toolchain) -> bool {
    let folder = CHECKER.folder(toolchain);
    ["native-passed", "interpreted-passed", "failed"].iter().any(|name| folder.join(name).exists())
}

/// The checker, native if it can be and `native` is set; an error if no form passes its test.
pub(crate) async fn install(toolchain: &Toolchain, native: bool) -> Result<Built> {
    let failure = CHECKER.folder(toolchain).join("failed");
    let age = failure.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
    if matches!(age, Ok(Ok(age)) if age < RETRY_AFTER) {
        return Err(Error::Build(CHECKER.name, fs::read_to_string(&failure).unwrap_or_default()));
    }
    let result = build_and_test(toolchain, native).await;
    if let Err(Error::Build(_, log)) = &result {
        let _ = fs::write(&failure, log);
    }
    result
}

async fn build_and_test(toolchain: &Toolchain, native: bool) -> Result<Built> {
    let owned = toolchain.clone();
    let building = tokio::task::spawn_blocking(move || CHECKER.build(&owned));
    let mut built = building.await.map_err(|error| Error::Crashed(error.to_string()))??;
    built.is_native &= native;
    loop {
        let name = if built.is_native { "native-passed" } else { "interpreted-passed" };
        let record = built.folder.join(name);
        if record.exists() {
            return Ok(built);
        }
        match self_test(toolchain, &built).await {
            Ok(()) => fs::write(&record, "").map_err(Error::at(&record))?,
            Err(error) if built.is_native => {
                tracing::warn!("the native checker failed its test: {error}");
                built.is_native = false;
            }
            Err(error) => return Err(Error::Build(CHECKER.name, error.to_string())),
        }
    }
}

/// A true proof must pass. A false one must not, nor one that only the kernel can see through.
async fn self_test(toolchain: &Toolchain, built: &Built) -> Result<()> {
    let text =
        Text::new("theorem yes : 2 + 2 = 4 := by sorry\ntheorem no : 2 + 2 = 5 := by sorry\n");
    let root = built.folder.clone();
    let project = Project { root, has_lakefile: false, toolchain: toolchain.clone() };
    let file = built.folder.join("SelfTest.lean");
    let setup = Arc::new(Setup::load(project, &file, Header::default(), false).await?);
    let checker =
        WarmChecker::new(built.clone(), setup.clone(), &text, false, Semaphore::new(1).into());
    // The option is allowed here, so that it is the replay that has to refuse it.
    let mut rules = Rules::default();
    rules.options.push("debug.");
    let document = Document::new(Arc::new(checker), setup, text.clone(), rules.into());
    let holes = document.holes(text.span()).await?;
    let skip_kernel = "set_option debug.skipKernelTC true in decide +kernel";
    for (index, proof) in [(0, "decide"), (1, "decide"), (1, skip_kernel)] {
        let hole = holes.get(index).ok_or(Error::Checker("a hole was not found".into()))?;
        let judgement = hole.judge(&Candidate::new(proof), Duration::from_secs(120)).await?;
        if matches!(judgement, Judgement::Passed(_)) != (index == 0) {
            return Err(Error::Checker(format!("`{proof}` was misjudged: {judgement:?}")));
        }
    }
    Ok(())
}
