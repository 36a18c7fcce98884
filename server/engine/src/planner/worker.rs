//! A worker does one task, with tools if it has them. A fresh verifier then reviews its report.

use std::sync::Arc;

use amends_llm::{ErrorKind, Message, Request, Stop, Tools};
use amends_protocol::{Item, RunEvent};
use minijinja::value::Serde;
use minijinja::{Value, context};

use crate::prompts::head;
use crate::reply::lean_blocks;
use crate::run::{Asker, Phase, Run};
use crate::tools::Toolbox;
use crate::{Error, Result};

const MOST_TURNS: usize = 40;
/// What the planner reads of one report.
const REPORT_BYTES: usize = 16_000;

const UNFINISHED: &str = "The worker did not finish";

pub struct Assignment {
    pub agent: String,
    pub task: String,
    /// How many other workers run beside this one.
    pub peers: usize,
}

/// The names in `[[…]]`.
fn links_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("[[").skip(1).filter_map(|rest| Some(rest.split_once("]]")?.0.trim()))
}

fn task_values(run: &Run, task: &str) -> Value {
    let items = run.state(|state| state.items.clone());
    let references = items.iter().filter(|item| links_in(task).any(|name| name == item.name));
    let lemmas = items.iter().filter(|item| item.is_lean).map(|item| &item.summary);
    let (references, lemmas) = (references.collect::<Vec<&Item>>(), lemmas.collect::<Vec<_>>());
    context! { task, references => Serde(references), lemmas => Serde(lemmas) }
}

/// Has the task done and reviewed. Gives what the planner is to read.
pub async fn assign(run: &Arc<Run>, assignment: Assignment) -> Result<String> {
    let Assignment { agent, task, .. } = &assignment;
    let toolbox = Toolbox::for_worker(run, agent);
    let result = match run.state(|state| state.worker_results.get(agent).cloned()) {
        Some(result) => result,
        None => {
            run.record(RunEvent::WorkerStarted { agent: agent.clone(), task: task.clone() })?;
            let working = run.in_time(Phase::Working, Box::pin(work(run, &assignment, &toolbox)));
            let result = match run.steering.interruptible(agent, working).await {
                Some(Ok(result)) => result,
                Some(Err(Error::Exhausted(budget))) => {
                    format!("{UNFINISHED}: the {budget} budget ran out.")
                }
                Some(Err(error)) => return Err(error),
                None => format!("{UNFINISHED}: the user interrupted it."),
            };
            run.record(RunEvent::WorkerFinished { agent: agent.clone(), result: result.clone() })?;
            result
        }
    };
    let mut output = head(&result, REPORT_BYTES);
    let stored = toolbox.stored();
    if !stored.is_empty() {
        // Lean has settled these, and the planner is told exactly what they say.
        output += &format!(
            "\n\nChecked by Lean and stored; anything else above is unreviewed:\n\n{}",
            stored.join("\n")
        );
    } else if run.settings.verifier && !result.starts_with(UNFINISHED) && !run.is_done() {
        let reviewing = run
            .in_time(Phase::Working, Box::pin(review(run, &assignment, &result, Phase::Working)));
        output += &match run.steering.interruptible(agent, reviewing).await {
            Some(Ok((_, review))) => {
                format!("\n\nAn independent review:\n\n{}", head(&review, REPORT_BYTES / 4))
            }
            Some(Err(Error::Exhausted(_))) | None => "\n\nThis was not reviewed.".to_owned(),
            Some(Err(error)) => return Err(error),
        };
    }
    Ok(output)
}

async fn work(run: &Arc<Run>, assignment: &Assignment, toolbox: &Toolbox) -> Result<String> {
    let connection = &run.models.worker;
    let specs = toolbox.specs();
    let tools = if specs.is_empty() { Tools::None } else { connection.tools() };
    let mut base = Request::default();
    // The server lives for as long as this does.
    let _served = match (tools, &run.context.engine.tool_host) {
        (Tools::Mcp, Some(host)) => {
            let (server, guard) = host.serve(toolbox.clone())?;
            base.mcp = Some(server);
            Some(guard)
        }
        _ => None,
    };
    if tools == Tools::Calls {
        base.tools = specs;
    }
    let has_tools = base.mcp.is_some() || tools == Tools::Calls;
    let values = context! { has_tools, ..task_values(run, &assignment.task) };
    let room = if has_tools { connection.room() * 2 / 3 } else { u64::MAX };
    // Providers bind reasoning to the turns before it, so a resumed worker needs its very prompt.
    let conversation =
        format!("{}/{}", assignment.agent, if has_tools { "with-tools" } else { "alone" });
    let logged = run.state(|state| state.prompts.get(&conversation).cloned());
    let opening = match logged.and_then(|request| serde_json::from_value::<Request>(request).ok()) {
        Some(request) => request,
        None => {
            let request = run.prompt(connection, "worker.md", values, &base, room).await?;
            run.record(RunEvent::Prompted { conversation, request: serde_json::json!(request) })?;
            request
        }
    };
    let mut request = Request { mcp: base.mcp, tools: base.tools, web_search: false, ..opening };

    for turn in 1..=MOST_TURNS {
        let call = format!("{}/call-{turn}", assignment.agent);
        let asker =
            Asker { connection, call: &call, phase: Phase::Working, peers: assignment.peers };
        let reply = match run.ask(asker, &request).await {
            Err(Error::Provider(error))
                if error.kind == ErrorKind::ToolsUnsupported && tools == Tools::Calls =>
            {
                connection.stop_offering_tools();
                return Box::pin(work(run, assignment, toolbox)).await;
            }
            Err(Error::Provider(error)) if error.kind == ErrorKind::ContextOverflow => {
                connection.shrink_context(request.estimated_input_tokens());
                return Ok(format!("{UNFINISHED}: its context filled up. Give it a smaller task."));
            }
            reply => reply?,
        };
        if matches!(reply.stop, Stop::MaxTokens | Stop::ContextFull) {
            return Ok(format!(
                "{UNFINISHED}: its reply was cut off. It had written:\n\n{}",
                reply.text
            ));
        }
        if reply.tool_calls.is_empty() {
            return finish(run, assignment, toolbox, reply.text, has_tools).await;
        }
        let mut results = Vec::new();
        for (index, tool_call) in reply.tool_calls.iter().enumerate() {
            let result = match tool_call.parse() {
                Ok(arguments) => {
                    toolbox
                        .use_logged(
                            &format!("{call}/tool-{}", index + 1),
                            &tool_call.name,
                            arguments,
                        )
                        .await?
                }
                Err(reason) => Err(reason),
            };
            results.push(tool_call.result(result));
        }
        let is_full = request.estimated_input_tokens() > connection.room() * 5 / 6;
        if let (true, Some(last)) = (is_full || turn + 1 == MOST_TURNS, results.last_mut()) {
            last.content +=
                "\n\nYou are out of room. Use no more tools, and write your report now.";
        }
        request.messages.extend([reply.message(), Message::tool_results(results)]);
    }
    Ok(format!("{UNFINISHED} in {MOST_TURNS} turns."))
}

/// Lean checks for a worker that had no tools to do so itself.
async fn finish(
    run: &Run,
    assignment: &Assignment,
    toolbox: &Toolbox,
    mut report: String,
    has_tools: bool,
) -> Result<String> {
    for (index, code) in
        lean_blocks(&report).into_iter().enumerate().filter(|_| !has_tools && run.hole.is_some())
    {
        let is_lemmas = !amends_lean::outline::declarations(&code).is_empty();
        let (tool, field) =
            if is_lemmas { ("lean_store", "code") } else { ("lean_verify", "proof") };
        let arguments = [(field.to_owned(), code.into())].into_iter().collect();
        let (Ok(said) | Err(said)) = toolbox
            .use_logged(&format!("{}/block-{}", assignment.agent, index + 1), tool, arguments)
            .await?;
        report += &format!("\n\nLean on block {}: {said}", index + 1);
    }
    Ok(report)
}

/// A verifier's verdict on `result`. It sees the task and the result, and no reasoning.
pub async fn review(
    run: &Run,
    assignment: &Assignment,
    result: &str,
    phase: Phase,
) -> Result<(bool, String)> {
    let call = format!("{}/verifier", assignment.agent);
    let is_new = run.state(|state| !state.replies.contains_key(&call));
    let asker =
        Asker { connection: &run.models.worker, call: &call, phase, peers: assignment.peers };
    let values = context! { result, ..task_values(run, &assignment.task) };
    let review = run.ask_afresh(asker, "verifier.md", values, &Request::default()).await?.text;
    let is_correct = crate::reply::ends_with_verdict(&review, "CORRECT");
    if is_new {
        run.record(RunEvent::VerifierFinished {
            agent: assignment.agent.clone(),
            is_correct,
            review: review.clone(),
        })?;
    }
    Ok((is_correct, review))
}
