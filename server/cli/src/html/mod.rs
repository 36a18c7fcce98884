//! A run as one page, with no script and nothing to fetch. The template escapes every value.

use std::collections::BTreeMap;

use amends_protocol::{CallTime, Node, Spent};
use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use crate::record::Record;
use crate::terminal::inert;
use crate::tui::{in_order, mark};

/// Who made a call, whatever the step: `Repair`, `Planner`, `Worker 2`.
fn agent(call: &str) -> String {
    let name = call.split('/').find(|name| !name.starts_with("step-")).unwrap_or(call);
    match name.split_once('-').unwrap_or((name, "")) {
        ("worker", number) => format!("Worker {number:>2}"),
        ("planner" | "discussion", _) => "Planner".to_owned(),
        (word, _) => {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
        }
    }
}

/// A lane of the timeline for each agent, with what it spent.
fn lanes(record: &Record, length: f64) -> Vec<Value> {
    let mut lanes = BTreeMap::<_, Vec<&CallTime>>::new();
    for call in &record.state.calls {
        let name = agent(&call.call);
        lanes.entry((name != "Repair", name.starts_with("Worker"), name)).or_default().push(call);
    }
    let bar = |call: &&CallTime| {
        let seconds = call.end.unwrap_or(length) - call.start;
        context! {
            call => &call.call,
            title => format!("{}, {}: {seconds:.1} s, {}", call.call, call.model, call.spent),
            is_review => call.call.ends_with("/verifier"),
            left => format!("{:.2}", 100.0 * call.start / length),
            width => format!("{:.2}", 100.0 * seconds / length),
        }
    };
    let lane = |((.., name), calls): ((bool, bool, String), Vec<&CallTime>)| {
        let mut spent = Spent::default();
        calls.iter().for_each(|call| spent += call.spent);
        context! { name, spent => Serde(spent), bars => calls.iter().map(bar).collect::<Vec<_>>() }
    };
    lanes.into_iter().map(lane).collect()
}

pub fn page(record: &Record) -> Result<String> {
    let state = &record.state;
    let length = state.seconds.max(0.001);
    let entry = |node: &Node| {
        context! { node => Serde(node), mark => mark(node.state), depth => node.id.matches('/').count() }
    };
    let values = context! {
        title => record.title(),
        name => record.name(),
        status => record.status(),
        models => record.models().join(", "),
        budget => record.budget(state.seconds),
        sections => Serde([record.outcome(), record.problem()].concat()),
        whiteboard => &state.whiteboard,
        progress => record.progress(),
        lanes => lanes(record, length),
        ticks => [0.0, 0.25, 0.5, 0.75, 1.0].map(|part| format!("{:.*} s", if length < 10.0 { 2 } else { 0 }, part * length)),
        spent => Serde(state.spent),
        calls => state.calls.len(),
        entries => in_order(&record.tree, None).into_iter().map(entry).collect::<Vec<_>>(),
    };
    let mut templates = Environment::new();
    templates.add_template("run.html", include_str!("run.html"))?;
    // The page may be printed to a terminal.
    Ok(inert(&templates.get_template("run.html")?.render(values)?))
}
