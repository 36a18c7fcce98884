//! Stored files and settings that this version cannot use. Nothing is changed.

use std::path::Path;

use amends_engine::Config;
use amends_engine::formalize::unreadable_records;
use amends_engine::workflows::unreadable_checkpoints;
use amends_protocol::RUN_FORMAT;
use amends_store::{Error, RunFolder};

use super::Finding;
use crate::terminal::counted;

pub fn check(root: &Path) -> Vec<Finding> {
    let runs = RunFolder::list(root);
    let unreadable = |run: &std::path::PathBuf| {
        let error = RunFolder::read(run).err()?;
        let remedy = match error {
            Error::Newer(..) => "update Amends".to_owned(),
            _ => format!("copy what you need from {}, and remove it", run.display()),
        };
        Some(Finding::degraded("runs", error).mend(remedy))
    };
    let mut findings = runs.iter().filter_map(unreadable).collect::<Vec<_>>();
    let readable = counted(runs.len() - findings.len(), "run");
    findings.insert(
        0,
        Finding::ok("runs", format!("{readable} can be read; the current format is {RUN_FORMAT}")),
    );
    findings.extend(
        unreadable_records(root).into_iter().map(|error| Finding::degraded("papers", error)),
    );

    findings.extend(
        unreadable_checkpoints(root)
            .into_iter()
            .map(|error| Finding::degraded("checkpoints", error)),
    );

    let ignored = Config::ignored_keys(root).join(", ");
    if !ignored.is_empty() {
        let file = Config::user_file().unwrap_or_default();
        let detail = format!("a project may not set {ignored}, so that is ignored");
        findings.push(Finding::degraded("amends.toml", detail).mend(format!(
            "remove it; if you wrote it yourself, it belongs in {}",
            file.display()
        )));
    }
    if root.join(".leanflow").is_dir() {
        let detail =
            "LeanFlow's state is not read; proofs that it wrote are in your Lean files already";
        findings.push(
            Finding::off(".leanflow", detail)
                .mend("amends formalize PAPER, for each paper that it worked on"),
        );
    }
    findings
}
