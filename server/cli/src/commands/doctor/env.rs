//! Settings, Lean, the project, and a real proof through the checker.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use amends_engine::{Config, Engine, Result};
use amends_lean::platform::{self, Sandbox};
use amends_lean::{Candidate, Judgement, Project, Source, Toolchain, cache_folder, read_text_file};
use amends_protocol::{CheckerKind, Settings};

use super::Finding;

const INSTALL_LEAN: &str = "install elan as https://lean-lang.org/install describes";
/// Lake's exit status when `--no-build` finds work to do.
const NEEDS_BUILD: i32 = 3;

pub async fn check(
    root: &Path,
    config: Result<Config>,
    settings: Result<Settings>,
) -> Vec<Finding> {
    let mut findings =
        vec![Finding::ok("amends", env!("CARGO_PKG_VERSION")), check_settings(&settings)];
    let scratch = scratch_folder();
    findings.push(match &scratch {
        Ok(_) => Finding::ok("cache", cache_folder().display()),
        Err(error) => Finding::broken(
            "cache",
            format!("{} cannot be written: {error}", cache_folder().display()),
        )
        .mend("make it writable, or set XDG_CACHE_HOME to a folder that is"),
    });
    match Project::find(root) {
        Err(error) => findings.push(Finding::broken("lean", error).mend(INSTALL_LEAN)),
        Ok(project) => {
            findings.push(check_lean(&project));
            let built = check_project(&project).await;
            // Lake would fetch or build for a project that is not ready.
            let is_usable = built.remedy.is_none();
            findings.push(built);
            if let Ok(scratch) = &scratch {
                let folder = if is_usable { root } else { scratch.path() };
                // Elan chooses by this, and may have no default.
                let _ = std::fs::copy(
                    root.join("lean-toolchain"),
                    scratch.path().join("lean-toolchain"),
                );
                // Broken settings are reported above, and need not hide the state of the checker.
                let (config, settings) =
                    config.and_then(|it| Ok((it, settings?))).unwrap_or_default();
                let path = folder.join("AmendsDoctor.lean");
                let proving = check_checker(&path, config, settings);
                findings.push(
                    Box::pin(proving)
                        .await
                        .unwrap_or_else(|error| Finding::broken("checker", error)),
                );
                findings.push(check_sandbox(&project.toolchain, scratch.path()));
            }
        }
    }
    findings.push(match amends_paper::pdftotext_version() {
        Ok(version) => Finding::ok("pdf", version),
        Err(_) => Finding::off("pdf", "`pdftotext` is not on PATH, so `formalize` reads only TeX")
            .mend("apt install poppler-utils, brew install poppler, or conda install poppler"),
    });
    findings
}

fn scratch_folder() -> std::io::Result<tempfile::TempDir> {
    let scratch = cache_folder().join("scratch");
    std::fs::create_dir_all(&scratch)?;
    tempfile::tempdir_in(scratch)
}

fn check_settings(settings: &Result<Settings>) -> Finding {
    let file = Config::user_file().filter(|file| file.exists());
    match settings.as_ref().map_err(Clone::clone).and_then(|_| amends_engine::check_prompts()) {
        Ok(()) => Finding::ok(
            "settings",
            file.map_or("no file of your own".to_owned(), |it| it.display().to_string()),
        ),
        Err(error) => {
            Finding::of_settings("settings", &error).mend("correct that file, or move it away")
        }
    }
}

fn check_lean(project: &Project) -> Finding {
    let Toolchain { version, prefix, .. } = &project.toolchain;
    match project.toolchain.other_release(&project.root) {
        Some(release) => Finding::degraded(
            "lean",
            format!("the project asks for {release}, but the Lean on PATH is {version}"),
        )
        .mend(format!("{INSTALL_LEAN}, and put it first on PATH")),
        None => Finding::ok("lean", format!("{version} in {}", prefix.display())),
    }
}

/// The command that builds the project, if Lake can run there without fetching anything.
pub fn fetched(root: &Path) -> Result<&'static str, Finding> {
    let manifest = Source::read(&root.join("lake-manifest.json")).ok();
    let manifest =
        manifest.and_then(|it| serde_json::from_str::<serde_json::Value>(it.text()).ok());
    let Some(manifest) = manifest else {
        let detail = format!("{} has no readable lake-manifest.json", root.display());
        return Err(Finding::degraded("project", detail).mend("lake build"));
    };
    let packages = manifest["packages"].as_array().into_iter().flatten();
    let names = packages.filter(|it| it["type"] == "git").filter_map(|it| it["name"].as_str());
    let names = names.map(|name| name.trim_matches(['«', '»'])).collect::<Vec<_>>();
    let build =
        if names.contains(&"mathlib") { "lake exe cache get && lake build" } else { "lake build" };
    let folder = root.join(manifest["packagesDir"].as_str().unwrap_or(".lake/packages"));
    match names.iter().find(|name| !folder.join(name).is_dir()) {
        Some(name) => {
            Err(Finding::degraded("project", format!("the package {name} has not been fetched"))
                .mend(build))
        }
        None => Ok(build),
    }
}

async fn check_project(project: &Project) -> Finding {
    let root = project.root.display();
    if !project.has_lakefile {
        return Finding::off(
            "project",
            format!("{root} is in no Lake project; lone `.lean` files work"),
        );
    }
    let build = match fetched(&project.root) {
        Ok(build) => build,
        Err(finding) => return finding,
    };
    let mut lake = project.lake();
    lake.args(["build", "--no-build"]);
    match platform::run(lake, "").await {
        Ok(output) if output.status.success() => Finding::ok("project", format!("{root} is built")),
        Ok(output) if output.status.code() == Some(NEEDS_BUILD) => Finding::degraded(
            "project",
            "some modules are out of date, and files that import them cannot be checked",
        )
        .mend(build),
        Ok(output) => {
            let log = String::from_utf8_lossy(&output.stderr);
            let log = log.trim().lines().take(6).collect::<Vec<_>>().join("\n");
            Finding::broken("project", format!("Lake cannot load it:\n{log}"))
                .mend("correct that, then run `lake build`")
        }
        Err(error) => {
            Finding::broken("project", format!("`lake` does not run: {error}")).mend(INSTALL_LEAN)
        }
    }
}

/// Puts a proof through the gate, in a file at `path` that is never written.
async fn check_checker(path: &Path, config: Config, settings: Settings) -> Result<Finding> {
    let (engine, source) =
        (Engine::new(config)?, Source::new("example : 2 + 2 = 4 := by sorry\n".into()));
    let document = engine.open(path, source.text(), &settings).await?;
    let judged = match document.first_hole(source.text().span()).await? {
        Some(hole) => Some(hole.judge(&Candidate::new("decide"), Duration::from_secs(120)).await?),
        None => None,
    };
    engine.pool.close(path);
    let folder = amends_lean::checker_folder(&document.project().toolchain);
    let again = "amends doctor cleanup && amends doctor env";
    Ok(if !matches!(judged, Some(Judgement::Passed(_))) {
        Finding::broken("checker", format!("a correct proof did not pass: {judged:?}")).mend(again)
    } else if settings.checker != CheckerKind::Native {
        Finding::degraded(
            "checker",
            "a proof passed, but the settings choose a slower way to run Lean",
        )
        .mend("remove `checker` from your config file")
    } else if !document.keeps_goals() {
        let log = read_text_file(&folder.join("failed")).unwrap_or_default();
        let reason = log.lines().next().unwrap_or_default();
        Finding::degraded("checker", format!("it does not build with this Lean, so plain `lean` is used, which is slower. {reason}")).mend(again)
    } else if !folder.join("native-passed").exists() {
        Finding::degraded(
            "checker",
            "it could not be linked, so it is interpreted, which is slower",
        )
        .mend(format!("install a C compiler, then run `{again}`"))
    } else {
        Finding::ok("checker", "native, and a proof passed the gate")
    })
}

/// Has a confined Lean read a file of ours, once with leave to and once without.
fn check_sandbox(toolchain: &Toolchain, scratch: &Path) -> Finding {
    let file = scratch.join("Outside.lean");
    let can_read = |readable: &[&Path]| {
        std::fs::write(&file, "")?;
        let mut lean = toolchain.bare(&toolchain.tool_path("lean"));
        lean.arg("--deps").arg(&file).stdin(Stdio::null());
        Sandbox { readable: readable.iter().map(Into::into).collect(), writable: Vec::new() }
            .confine(&mut lean)?;
        std::io::Result::Ok(lean.output()?.status.success())
    };
    match (can_read(&[&toolchain.prefix, scratch]), can_read(&[&toolchain.prefix])) {
        (Ok(true), Ok(false)) => {
            Finding::ok("sandbox", "the checker cannot read files outside Lean and the project")
        }
        (Ok(true), Ok(true)) if !Sandbox::EXISTS => Finding::off(
            "sandbox",
            "there is none on this system; the gate still refuses text that runs code",
        ),
        (Ok(true), Ok(true)) => Finding::degraded(
            "sandbox",
            "this kernel does not confine file access; the gate still refuses text that runs code",
        )
        .mend("use Linux 5.13 or later with Landlock turned on"),
        (Err(error), _) | (_, Err(error)) => {
            Finding::broken("sandbox", format!("Lean does not start in it: {error}"))
        }
        (Ok(false), _) => {
            Finding::broken("sandbox", "Lean fails in it, as it needs files outside its own folder")
                .mend(INSTALL_LEAN)
        }
    }
}
