use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use amends_engine::draft::{self, Placement, comment_at, end_of_file, paragraph_at};
use amends_engine::{Change, Job, Target, Task};
use amends_lean::text::{apply_edits, line_around, offset_of};
use amends_lean::{Project, Source, Span, check_writable, is_dependency};
use amends_protocol::Drafted;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use console::style;
use serde_json::json;

use super::{Exit, follow};
use crate::flags::{self, SearchFlags};
use crate::report::View;
use crate::terminal::{self, indented};

#[derive(Args)]
pub struct Arguments {
    /// The prose itself, FILE.lean:LINE for a comment, or FILE.md[:LINE] or FILE.tex[:LINE]
    #[arg(value_name = "PROSE")]
    prose: String,
    /// The Lean file that the statement is for; at its end unless a line is given
    #[arg(long, value_name = "FILE.lean[:LINE]")]
    into: Option<String>,
    /// Write it without asking. The preview is still printed
    #[arg(long, short, conflicts_with = "dry_run")]
    yes: bool,
    /// Print a diff instead of asking
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: SearchFlags,
}

fn offset_in(source: &Source, target: &Target) -> Result<Option<usize>> {
    let Some(line) = target.line else { return Ok(None) };
    let text = source.text();
    let start =
        offset_of(text, line, 1).with_context(|| format!("{target} is past the file's end"))?;
    let end = line_around(text, start).stop;
    Ok(Some(target.column.and_then(|column| offset_of(text, line, column)).unwrap_or(end)))
}

/// The Lean file, unless there is none to write to, and the place in it.
fn locate(prose: &str, into: Option<&str>) -> Result<(Option<PathBuf>, Source, Placement)> {
    let from = Target::parse(prose);
    let kind = from.path.extension().and_then(|it| it.to_str());
    let is_file = from.path.is_file() || !prose.contains(' ');
    let prose = match kind.filter(|_| is_file) {
        Some(kind @ ("lean" | "md" | "tex")) => {
            let source = Source::read(&from.path)?;
            let (text, cursor) =
                (source.text(), offset_in(&source, &from)?.map(|at| Span::at(at, 0)));
            if kind == "lean" {
                let place = cursor.and_then(|cursor| comment_at(text, cursor));
                let place = place
                    .with_context(|| format!("there is no comment at {from}; name its line"))?;
                if into.is_none() {
                    return Ok((Some(from.path), source, place));
                }
                place.prose
            } else {
                paragraph_at(text, cursor.unwrap_or(text.span())).to_owned()
            }
        }
        _ => prose.to_owned(),
    };
    let Some(into) = into.map(Target::parse) else {
        return Ok((None, Source::new(String::new()), Placement::near("", 0, &prose)));
    };
    ensure!(into.path.extension().is_some_and(|it| it == "lean"), "{into} is not a `.lean` file");
    let source = Source::read(&into.path)?;
    let offset = offset_in(&source, &Target { column: Some(1), ..into.clone() })?;
    let place =
        Placement::near(source.text(), offset.unwrap_or(end_of_file(source.text())), &prose);
    Ok((Some(into.path), source, place))
}

fn preview(drafted: &Drafted) -> String {
    let warnings = drafted.warnings.iter().map(|it| format!("- {it}\n")).collect::<String>();
    let parts = [
        ("Statement, which compiles", &drafted.code),
        ("What a model that never saw your prose reads in it", &drafted.back_translation),
        ("Check", &warnings),
    ];
    let parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
    let parts = parts.map(|(title, text)| format!("{}\n{}\n", style(title).bold(), indented(text)));
    parts.collect::<Vec<_>>().join("\n")
}

fn is_accepted(file: &Path) -> bool {
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
        terminal::note("nothing was written; pass --yes to write it");
        return false;
    }
    terminal::log(&terminal::inert(&format!("Write it into {}? [y/N]", file.display())));
    std::io::stdin()
        .lines()
        .next()
        .is_some_and(|line| matches!(line.as_deref().map(str::trim), Ok("y" | "yes")))
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { prose, into, yes, dry_run, json, flags } = arguments;
    let (file, source, place) = locate(&prose, into.as_deref())?;
    let path = match &file {
        Some(file) => file.canonicalize()?,
        None if yes || dry_run => bail!("name the Lean file with --into"),
        None => Project::root_of(&Path::new(".").canonicalize()?).join("AmendsScratch.lean"),
    };
    if file.is_some() && !dry_run {
        ensure!(!is_dependency(&path), "{} belongs to a dependency; use --dry-run", path.display());
        check_writable(&path)?;
    }
    let engine = flags::engine(flags)?;
    let (settings, text, wanted) =
        (engine.config.settings(&path)?, source.text().clone(), place.clone());
    let task = Task::start(&engine, Job::default(), |context| async move {
        let place = (&*path, &*text, wanted.span.start);
        Box::pin(draft::draft(&context, &settings, place, &wanted.prose)).await
    });
    let (drafted, run) =
        match follow(task, &mut View::new(json, dry_run, terminal::spinner())).await {
            Err(amends_engine::Error::Stuck(why)) => {
                terminal::error(&why);
                return Ok(Exit::SomethingLeft);
            }
            result => result?,
        };

    let edit = source.raw_edit(&place.edit(source.text(), &drafted.code));
    let new = Source::new(apply_edits(source.raw(), &[edit]));
    if json || dry_run {
        terminal::log(&preview(&drafted))
    } else {
        terminal::print(&preview(&drafted))
    }
    let mut written = false;
    match &file {
        Some(file) if dry_run && !json => terminal::print_diff(&source.diff(file, &new)),
        Some(file) if !dry_run && (yes || is_accepted(file)) => {
            written = Change::default().replace(file, &source, &new)?;
            ensure!(written, "{} changed meanwhile, so nothing was written", file.display());
        }
        _ => {}
    }
    if json {
        let Drafted { prose, code, statement, name, back_translation, warnings } = drafted;
        terminal::print_json(&json!({
            "prose": prose, "code": code, "statement": statement, "name": name,
            "back_translation": back_translation, "warnings": warnings,
            "file": file, "written": written, "run": run,
        }));
    }
    Ok(Exit::Done)
}
