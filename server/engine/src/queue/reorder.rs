//! Asks a model in which order to take the files. The schedule has the last word.

use amends_lean::Project;
use amends_lean::outline::declarations;
use amends_llm::Request;
use amends_protocol::Settings;
use minijinja::context;
use minijinja::value::Serde;

use super::Measures;
use crate::run::Run;
use crate::{Context, Error, Result, Selection};

const FILES_SHOWN: usize = 40;
const STATEMENTS_SHOWN: usize = 4;

/// Those of the first files of `order` that the model names, as it names them.
pub async fn preferred(
    context: &Context,
    settings: &Settings,
    files: &[Selection],
    measures: &[Measures],
    order: &[usize],
) -> Result<Vec<usize>> {
    let shown = &order[..order.len().min(FILES_SHOWN)];
    let describe = |&index: &usize| {
        let text = files[index].source.text();
        let open = declarations(text).into_iter().filter(|it| !it.holes.is_empty());
        let statements =
            open.take(STATEMENTS_SHOWN).map(|it| &text[it.statement.range()]).collect::<Vec<_>>();
        context! { statements => Serde(statements), ..Serde(&measures[index]) }
    };
    let values = context! { files => shown.iter().map(describe).collect::<Vec<_>>() };
    let run = Run::for_workflow(
        context,
        settings,
        &Project::root_of(&files[0].path),
        "prove",
        "Order the files",
    )
    .await?;
    let base = Request::default();
    let asking = run.ask_afresh(run.asker(&run.models.planner, "order"), "order.md", values, &base);
    let reply = match run.perform(asking).await {
        // Automation needs no budget, and can take the files in the rules' order.
        Err(Error::Exhausted(_)) => return Ok(Vec::new()),
        reply => reply?.text,
    };
    let named = reply.lines().map(|line| {
        line.trim_start_matches(|c: char| c.is_ascii_digit() || "-*. ".contains(c))
            .trim_matches(['`', ' '])
    });
    Ok(named
        .filter_map(|name| shown.iter().copied().find(|&it| files[it].shown.as_os_str() == name))
        .collect())
}
