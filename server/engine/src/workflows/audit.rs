//! What the declarations of some files rest on: `axioms` says it, and `checkpoint` keeps it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use amends_lean::text::{digest, position_of};
use amends_lean::{AxiomReport, Rules, Severity};
use amends_protocol::HolePlace;
use amends_store::write_working_file;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Report;
use crate::target::{Seek, in_import_order, select_for};
use crate::{Context, Error, Result, Target, place_of};

const FOLDER: &str = ".amends/checkpoints";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    format: u32,
    name: Option<String>,
    time: String,
    files: Vec<Audit>,
}

#[derive(Serialize, Deserialize)]
struct Audit {
    /// In a checkpoint, relative to the project.
    file: PathBuf,
    digest: String,
    errors: Vec<String>,
    sorries: Vec<HolePlace>,
    declarations: Vec<AxiomReport>,
    /// What the project's settings allow beside the standard axioms is not among these.
    unusual: BTreeMap<String, Vec<String>>,
}

async fn audit(context: &Context, targets: &[Target], root: Option<&Path>) -> Result<Vec<Audit>> {
    let (engine, mut audits) = (&context.engine, Vec::new());
    let files = in_import_order(select_for(targets, Seek::Proofs)?);
    for file in &files {
        let _visit = engine.pool.visit(&file.path, files.len());
        context.activity(format!("checking {}", file.shown.display()));
        let settings = engine.config.settings(&file.path)?;
        let (text, document) =
            (file.source.text(), engine.open(&file.path, file.source.text(), &settings).await?);
        let name = root.and_then(|root| file.path.strip_prefix(root).ok()).unwrap_or(&file.shown);
        // A checkpoint of part of a file would show the rest as mended.
        let span = match file.is_exact && root.is_none() {
            true => amends_lean::Span::new(
                file.places[0].start,
                file.places[file.places.len() - 1].stop,
            ),
            false => text.span(),
        };
        let errors =
            document.notes(span).await?.into_iter().filter(|it| it.severity == Severity::Error);
        let errors = errors.map(|it| {
            format!(
                "{}:{}: {}",
                name.display(),
                position_of(text, it.span.start.min(text.len())).0,
                it.text
            )
        });
        let errors = errors.collect();
        let mut declarations = document.axioms(span).await?;
        declarations.sort_by(|a, b| a.declaration.cmp(&b.declaration));
        let rules = Rules::new(&settings.allowed_axioms, settings.allow_native);
        let is_unusual = |axiom: &&String| !rules.allows(axiom);
        let unusual = declarations.iter().map(|it| {
            (
                it.declaration.clone(),
                it.axioms.iter().filter(is_unusual).cloned().collect::<Vec<_>>(),
            )
        });
        let unusual = unusual.filter(|(_, axioms)| !axioms.is_empty()).collect();
        let sorries = document.holes(span).await?.iter().map(|hole| place_of(hole, name)).collect();
        audits.push(Audit {
            file: name.to_owned(),
            digest: digest(text),
            errors,
            sorries,
            declarations,
            unusual,
        });
    }
    Ok(audits)
}

fn is_clean(audits: &[Audit]) -> bool {
    audits.iter().all(|it| it.errors.is_empty() && it.sorries.is_empty() && it.unusual.is_empty())
}

/// Each way in which something is not proved, as a line.
fn flaws(audits: &[&Audit]) -> BTreeSet<String> {
    let of = |audit: &&Audit| {
        let line = |(name, axioms): (&String, &Vec<String>)| {
            format!("{}: {name} rests on {}", audit.file.display(), axioms.join(", "))
        };
        audit.unusual.iter().map(line).collect::<Vec<_>>()
    };
    audits.iter().flat_map(of).collect()
}

pub async fn axioms(context: &Context, targets: &[Target]) -> Result<Report> {
    let audits = audit(context, targets, None).await?;
    let mut report = Report { ok: is_clean(&audits), ..Report::default() };
    let mut users = BTreeMap::<&str, usize>::new();
    for audit in &audits {
        for AxiomReport { declaration, axioms } in &audit.declarations {
            axioms.iter().for_each(|axiom| *users.entry(axiom).or_default() += 1);
            let unusual = audit.unusual.get(declaration).cloned().unwrap_or_default();
            report.results.push(json!({
                "file": audit.file, "declaration": declaration, "axioms": axioms,
                "unusual": unusual,
            }));
        }
    }
    let errors = audits
        .iter()
        .flat_map(|it| &it.errors)
        .map(|it| format!("error at {}", amends_protocol::one_line(it)));
    let counts = users.iter().map(|(axiom, count)| format!("  with {axiom}: {count}"));
    let total = format!("declarations: {}", report.results.len());
    let lines =
        errors.chain(flaws(&audits.iter().collect::<Vec<_>>())).chain([total]).chain(counts);
    report.text = lines.collect::<Vec<_>>().join("\n");
    Ok(report)
}

fn stored(root: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
    let mut paths = entries
        .map(|it| it.path())
        .filter(|it| it.extension().is_some_and(|it| it == "json"))
        .collect::<Vec<_>>();
    paths.sort();
    paths
}

fn read(path: &Path) -> Result<Checkpoint> {
    let refuse = |why: String| Error::Input(format!("{} {why}", path.display()));
    let bytes = std::fs::read(path).map_err(amends_lean::Error::at(path))?;
    let value: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|it| refuse(format!("is damaged: {it}")))?;
    if value["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
        return Err(refuse("is from a newer Amends".to_owned()));
    }
    serde_json::from_value(value).map_err(|it| refuse(format!("is damaged: {it}")))
}

pub fn unreadable_checkpoints(root: &Path) -> Vec<String> {
    stored(root).iter().filter_map(|path| read(path).err()).map(|it| it.to_string()).collect()
}

pub async fn checkpoint(
    context: &Context,
    targets: &[Target],
    root: &Path,
    name: Option<String>,
) -> Result<Report> {
    let files = audit(context, targets, Some(root)).await?;
    let last = stored(root).iter().rev().find_map(|path| read(path).ok());
    // Only the files that both have can be compared.
    let earlier =
        last.iter().flat_map(|it| &it.files).map(|it| (&it.file, it)).collect::<BTreeMap<_, _>>();
    let (was, now): (Vec<&Audit>, Vec<&Audit>) =
        files.iter().filter_map(|it| Some((*earlier.get(&it.file)?, it))).unzip();
    let (was, now) = (flaws(&was), flaws(&now));
    let (new, gone) =
        (now.difference(&was).collect::<Vec<_>>(), was.difference(&now).collect::<Vec<_>>());

    let errors = files.iter().flat_map(|it| it.errors.clone()).collect::<Vec<_>>();
    let sorries = files.iter().flat_map(|it| it.sorries.clone()).collect::<Vec<_>>();
    let axioms = files
        .iter()
        .flat_map(|it| &it.declarations)
        .flat_map(|it| it.axioms.clone())
        .collect::<BTreeSet<_>>();
    let (ok, count) = (is_clean(&files), files.len());
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    let place = format!("{FOLDER}/{}.json", time.replace(['-', ':', '.'], ""));
    write_working_file(
        root,
        &place,
        &format!("{}\n", json!(Checkpoint { format: FORMAT, name, time, files })),
    )?;

    let mut lines = errors
        .iter()
        .map(|it| format!("error at {}", amends_protocol::one_line(it)))
        .collect::<Vec<_>>();
    lines.extend(sorries.iter().map(|place| format!("sorry at {place}")));
    lines.extend(new.iter().map(|it| format!("new since the last checkpoint: {it}")));
    lines.extend(gone.iter().map(|it| format!("no longer so: {it}")));
    let listed = if axioms.is_empty() {
        "none".to_owned()
    } else {
        Vec::from_iter(axioms.iter().cloned()).join(", ")
    };
    lines.push(format!(
        "files: {count}; errors: {}; sorries: {}; axioms: {listed}\nrecorded in {place}",
        errors.len(),
        sorries.len()
    ));
    let result = json!({
        "checkpoint": root.join(place), "ok": ok, "files": count, "errors": errors,
        "sorries": sorries, "axioms": axioms, "new": new, "gone": gone,
    });
    Ok(Report { results: vec![result], text: lines.join("\n"), ok })
}
