use std::path::PathBuf;

use amends_engine::Target;
use amends_lean::read_text_file;
use amends_lean::text::offset_of;
use amends_search::{Answer, Depth, Error, Hit, Mode, Origin, Place, Query};
use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use console::style;
use serde_json::json;

use super::index::Subject;
use super::{Exit, read_json_lines};
use crate::terminal::{self, indented, inert};

#[derive(Args)]
pub struct Arguments {
    /// Words, LaTeX, a name, a pattern such as `_ ++ [] = _`, or a goal with `⊢`
    #[arg(value_name = "QUERY", required_unless_present = "from")]
    words: Vec<String>,
    /// How many results to give
    #[arg(short = 'k', long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// How to read the query
    #[arg(long, default_value = "auto", value_parser = mode_parser())]
    mode: Mode,
    /// Search as seen from FILE.lean[:LINE[:COL]], and say which results need an import
    #[arg(long, value_name = "PLACE")]
    at: Option<String>,
    /// Leave out the results that need an import
    #[arg(long, requires = "at")]
    imported: bool,
    /// Read more queries from JSON lines with a `query` field; - is standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    /// Print one JSON object a query, in order
    #[arg(long)]
    json: bool,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["auto", "text", "name", "pattern", "goal"])
        .try_map(|name| serde_json::from_value(json!(name)))
}

/// Without a line, the place is the end of the file.
fn place(text: &str) -> Result<Place> {
    let target = Target::parse(text);
    let file = target.path.canonicalize().with_context(|| target.path.display().to_string())?;
    let text = read_text_file(&file)?;
    let offset = target
        .line
        .map_or(Some(text.len()), |line| offset_of(&text, line, target.column.unwrap_or(1)));
    Ok(Place {
        file,
        offset: offset.with_context(|| format!("there is no such place as {target}"))?,
        text,
    })
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    tokio::task::block_in_place(|| search(&arguments))
}

fn search(arguments: &Arguments) -> Result<Exit> {
    let mut texts =
        Vec::from_iter((!arguments.words.is_empty()).then(|| arguments.words.join(" ")));
    // Refused before a first index is built, which takes a while.
    ensure!(texts.iter().all(|text| !text.trim().is_empty()), "the query is empty");
    if let Some(path) = &arguments.from {
        texts.extend(read_json_lines(path, "query")?);
    }
    let place = arguments.at.as_deref().map(place).transpose()?;
    let (index, _) =
        arguments.subject.open(place.as_ref().map(|place| &place.file), Depth::Compiled)?;
    let mut query = Query {
        mode: arguments.mode,
        limit: arguments.limit.into(),
        place,
        imported_only: arguments.imported,
        ..Query::new("")
    };
    let (mut exit, mut advice) = (Exit::Done, None);
    for text in texts {
        query.text = text;
        if arguments.from.is_some() && !arguments.json {
            terminal::print(&style(inert(&query.text)).underlined().to_string());
        }
        match index.search(&query) {
            Ok(Answer { mode, results, embeddings }) => {
                advice = advice.or(embeddings.advice().filter(|_| mode == Mode::Text));
                if arguments.json {
                    terminal::print_json(
                        &json!({ "query": query.text, "mode": mode, "embeddings": embeddings, "results": results }),
                    );
                } else if results.is_empty() {
                    terminal::print("Nothing matches.");
                } else {
                    results.iter().for_each(print);
                }
            }
            // One bad query in a file must not cost the answers to the others.
            Err(Error::Query(refusal)) => {
                if arguments.json {
                    terminal::print_json(
                        &json!({ "query": query.text, "results": [], "error": refusal }),
                    );
                }
                terminal::error(&refusal);
                exit = Exit::Failed;
            }
            Err(error) => return Err(error.into()),
        }
    }
    advice.iter().for_each(|advice| terminal::note(advice));
    Ok(exit)
}

fn print(hit: &Hit) {
    terminal::print(&format!("{} {}", style(inert(&hit.name)).bold(), inert(&hit.signature)));
    if let Some(summary) = hit.doc.split("\n\n").next().filter(|summary| !summary.is_empty()) {
        terminal::print(&indented(summary));
    }
    let deprecation = hit.deprecated.as_ref().map(|mark| match &mark.replacement {
        Some(replacement) => format!("deprecated: use {replacement}"),
        None => "deprecated".to_owned(),
    });
    let cautions = [
        deprecation,
        hit.import.as_ref().map(|module| format!("needs `import {module}`")),
        hit.has_sorry.then(|| "has a sorry".to_owned()),
        (hit.origin == Origin::Guessed)
            .then(|| "not built, so its name and statement are guesses".to_owned()),
    ];
    for caution in cautions.into_iter().flatten() {
        terminal::print(&style(indented(&caution)).yellow().to_string());
    }
    let reasons: Vec<_> = hit
        .found_by
        .iter()
        .map(|reason| json!(reason).as_str().unwrap_or_default().replace('_', " "))
        .collect();
    let source = format!("{}, line {}; found by: {}", hit.module, hit.line, reasons.join(", "));
    terminal::print(&format!("{}\n", style(indented(&source)).dim()));
}
