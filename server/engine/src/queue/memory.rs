//! What earlier runs found in a file, so that a hole is not searched again while nothing can have changed.
//!
//! It is a cache. It lies outside the project, so a cloned one cannot claim that a goal is false.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amends_lean::outline::declarations;
use amends_lean::text::digest;
use amends_lean::{Project, Span, Text, cache_folder, lean_files};
use amends_protocol::{HolePlace, HoleReport, Settings, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Serialize, Deserialize)]
struct Finding {
    /// None if Lean finds no hole there.
    report: Option<HoleReport>,
    /// A digest of the provers and budgets that it had.
    effort: String,
    /// How long automation had, if it was on.
    seconds: f64,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// By a digest of all that the hole can see.
    findings: BTreeMap<String, Finding>,
    /// By a digest of the declaration's name and the goal: how often models have failed on it.
    failures: BTreeMap<String, usize>,
}

pub struct Memory {
    path: PathBuf,
    context: String,
    effort: String,
    seconds: f64,
    old: Stored,
    /// What is still true is carried over, so the file does not grow.
    new: Stored,
    /// The last text that was asked about, with its declarations.
    outline: Option<(Text, Vec<Span>)>,
}

pub enum Recalled {
    /// The same search would be made again. None if it is no hole.
    Same(Option<Box<HoleReport>>),
    /// Only automation would be the same, and it said this.
    AutomationFailed(String),
    Nothing,
}

/// A digest of a project's toolchain and dependencies.
pub fn project_digest(root: &Path) -> String {
    let read = |name: &str| std::fs::read_to_string(root.join(name)).unwrap_or_default();
    let manifest: Value = serde_json::from_str(&read("lake-manifest.json")).unwrap_or_default();
    let packages = manifest["packages"].as_array().cloned().unwrap_or_default();
    // No revision pins a dependency that is a folder.
    let folders = packages.iter().filter_map(|package| package["dir"].as_str());
    let files = folders.flat_map(|folder| lean_files(&root.join(folder)).unwrap_or_default());
    let stamps =
        files.map(|file| file.metadata().and_then(|it| it.modified()).ok()).collect::<Vec<_>>();
    let toolchain = Project::find(root).ok().map(|project| project.toolchain);
    let files = ["lakefile.lean", "lakefile.toml", "lean-toolchain"].map(read);
    digest(&format!("{}{toolchain:?}{files:?}{packages:?}{stamps:?}", env!("CARGO_PKG_VERSION")))
}

fn goal_key(place: &HolePlace) -> String {
    digest(&format!("{:?}{}", place.declaration, place.goal))
}

impl Memory {
    /// `context` is a digest of all that the file imports.
    pub fn of(file: &Path, context: &str, settings: &Settings) -> Memory {
        let path = cache_folder().join("outcomes").join(digest(&file.to_string_lossy()));
        let old = std::fs::read(&path)
            .ok()
            .and_then(|it| serde_json::from_slice::<Stored>(&it).ok())
            .unwrap_or_default();
        let Settings {
            allowed_axioms, allow_native, assume_sorries, checker, lean_project, ..
        } = settings;
        let skills = settings.additional_skill.iter().map(|it| std::fs::read_to_string(it).ok());
        let effort = json!([
            Settings { build: false, agents: std::num::NonZeroUsize::MIN, ..settings.clone() },
            skills.collect::<Vec<_>>()
        ]);
        Memory {
            context: json!([
                context,
                allowed_axioms,
                allow_native,
                assume_sorries,
                checker,
                lean_project
            ])
            .to_string(),
            effort: digest(&effort.to_string()),
            seconds: if settings.automation {
                settings.time_per_sorry.0.as_secs_f64()
            } else {
                0.0
            },
            new: Stored { failures: old.failures.clone(), ..Stored::default() },
            old,
            path,
            outline: None,
        }
    }

    /// A search sees the text above the hole. Whether there is a hole, or an error, also hangs on the text below.
    fn key(&mut self, text: &Text, hole: Span, with_rest: bool) -> String {
        let end = match with_rest {
            true => self.declaration_end(text, hole.start),
            false => hole.stop,
        };
        digest(&format!("{}{with_rest}{}{}", self.context, hole.start, &text[..end.max(hole.stop)]))
    }

    fn declaration_end(&mut self, text: &Text, offset: usize) -> usize {
        self.outline.take_if(|(outlined, _)| outlined != text);
        let outline = || (text.clone(), declarations(text).iter().map(|it| it.span).collect());
        let spans = &self.outline.get_or_insert_with(outline).1;
        let last = spans[..spans.partition_point(|it| it.start <= offset)].last();
        last.filter(|it| it.touches(offset)).map_or(text.len(), |it| it.stop)
    }

    pub fn recall(&mut self, text: &Text, hole: Span) -> Recalled {
        if self.old.findings.is_empty() {
            return Recalled::Nothing;
        }
        let known = [false, true].into_iter().find_map(|with_rest| {
            let key = self.key(text, hole, with_rest);
            self.old.findings.get(&key).cloned().map(|finding| (key, finding))
        });
        let Some((key, finding)) = known else {
            return Recalled::Nothing;
        };
        let status = finding.report.as_ref().map(|report| report.status);
        let is_final = !matches!(status, Some(Status::Unproved | Status::Conditional));
        if is_final || finding.effort == self.effort {
            self.new.findings.insert(key, finding.clone());
            Recalled::Same(finding.report.clone().map(Box::new))
        } else if status == Some(Status::Unproved)
            && finding.seconds >= self.seconds
            && self.seconds > 0.0
        {
            Recalled::AutomationFailed(format!(
                "automation failed on this before, in {} s",
                finding.seconds
            ))
        } else {
            Recalled::Nothing
        }
    }

    pub fn forget_findings(&mut self) {
        self.old.findings.clear();
    }

    pub fn failures(&self, place: &HolePlace) -> usize {
        self.old.failures.get(&goal_key(place)).copied().unwrap_or(0)
    }

    pub fn record(&mut self, text: &Text, hole: Span, report: Option<HoleReport>) {
        if let Some(report) =
            report.as_ref().filter(|it| it.status == Status::Unproved && it.run.is_some())
        {
            *self.new.failures.entry(goal_key(&report.place)).or_default() += 1;
        }
        let key = self.key(
            text,
            hole,
            report.as_ref().is_none_or(|it| matches!(it.status, Status::Error | Status::Data)),
        );
        self.new
            .findings
            .insert(key, Finding { report, effort: self.effort.clone(), seconds: self.seconds });
    }

    /// If the file was left early, what was not looked at is kept too.
    pub fn save(mut self, is_complete: bool) {
        if !is_complete {
            self.old.findings.append(&mut self.new.findings);
            self.new.findings = self.old.findings;
        }
        let folder = self.path.parent().unwrap_or(&self.path);
        let _ = std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(&self.path, json!(self.new).to_string()));
    }
}
