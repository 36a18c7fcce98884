//! The planner: each step reads the whiteboard and the repository, and issues actions.

mod actions;
mod perform;
mod worker;

use std::sync::Arc;

use amends_llm::{ErrorKind, Message, Request, ToolSpec, Tools};
use amends_protocol::{RunEvent, Time};
use minijinja::context;
use minijinja::value::Serde;
use serde_json::json;

use self::actions::Action;
use crate::reply::{Asked, lean_blocks};
use crate::run::{Asker, Phase, Run};
use crate::{Error, Result};

/// How often a malformed reply is sent back.
const MOST_CORRECTIONS: usize = 2;
/// Bounds a run whose calls report no usage and take no time.
const MOST_STEPS: usize = 1000;

pub async fn plan(run: &Arc<Run>) -> Result<()> {
    let mut ran_out = None;
    while !run.is_done() {
        let step = run.state(|state| state.outputs.len()) + 1;
        if step > MOST_STEPS {
            return Err(Error::Stuck(format!("the planner has taken {MOST_STEPS} steps")));
        }
        let phase = if ran_out.is_some() { Phase::Concluding } else { Phase::Working };
        let result = take_step(run, step, phase).await;
        match (result, ran_out) {
            (Ok(output), _) => run.record(RunEvent::StepFinished {
                step,
                output: format!("## Step {step}\n\n{output}"),
            })?,
            // With nothing done yet there is nothing to conclude.
            (Err(Error::Exhausted(budget)), None) if step > 1 => {
                run.record(RunEvent::Concluding)?;
                ran_out = Some(budget);
                continue;
            }
            (Err(Error::Exhausted(_)), Some(budget)) => return Err(budget.into()),
            (Err(error), _) => return Err(error),
        }
        if let Some(budget) = ran_out.filter(|_| !run.is_done()) {
            return Err(budget.into());
        }
    }
    Ok(())
}

async fn take_step(run: &Arc<Run>, step: usize, phase: Phase) -> Result<String> {
    let logged = run.state(|state| state.plans.get(&step).cloned());
    let logged = logged.and_then(|(summary, actions)| {
        Some((summary, serde_json::from_value(actions.into()).ok()?))
    });
    let (summary, actions) = match logged {
        Some(plan) => plan,
        None => {
            let deciding = run.in_time(phase, Box::pin(decide(run, step, phase)));
            let Some(plan) =
                run.steering.interruptible(&format!("step-{step}/planner"), deciding).await
            else {
                return Ok(
                    "The user interrupted you before you had chosen any action. See their hints."
                        .to_owned(),
                );
            };
            let (summary, actions) = plan?;
            let listed = actions.iter().map(|action| json!(action)).collect();
            run.record(RunEvent::StepPlanned { step, summary: summary.clone(), actions: listed })?;
            (summary, actions)
        }
    };
    if let Some(feedback) = run.objection_to(step).await? {
        let plan = crate::prompts::head(&json!(actions).to_string(), 2000);
        return Ok(format!(
            "You proposed: {summary} {plan}\n\nThe user rejected that, and nothing was done. They say: {feedback}"
        ));
    }
    Ok(format!("{summary}\n\n{}", perform::perform(run, step, actions).await?).trim().to_owned())
}

fn offered(run: &Run, phase: Phase) -> Vec<ToolSpec> {
    let mut specs = actions::specs();
    specs.retain(|spec| match spec.name.as_str() {
        "spawn" | "read_items" | "read_theorem" => phase == Phase::Working,
        "literature_search" => phase == Phase::Working && !run.settings.isolation,
        "submit_proof" => run.needs_informal_proof(),
        "submit_lean_proof" => run.hole.is_some(),
        _ => true,
    });
    specs
}

/// Asks the planner for a step: a line on what it is doing, and its actions.
async fn decide(run: &Run, step: usize, phase: Phase) -> Result<(String, Vec<Action>)> {
    let connection = &run.models.planner;
    let specs = offered(run, phase);
    let mut corrections = Vec::new();
    let mut overflows = 0;
    loop {
        let has_calls = connection.tools() == Tools::Calls;
        let base = Request {
            tools: if has_calls { specs.clone() } else { Vec::new() },
            ..Request::default()
        };
        let values = step_values(run, step, phase, if has_calls { &[] } else { &specs });
        let mut request =
            run.prompt(connection, "planner.md", values, &base, connection.room() * 7 / 8).await?;
        // Each try is a conversation of its own, as providers bind reasoning to the turns before it.
        if let (Some(reason), Some(Message::User { text })) =
            (corrections.last(), request.messages.last_mut())
        {
            *text += &format!(
                "\n\nYour last reply to this could not be used, and nothing was done. {reason}"
            );
        }
        let call = format!("step-{step}/planner-{}", corrections.len() + 1);
        let reply =
            match run.ask(Asker { connection, call: &call, phase, peers: 0 }, &request).await {
                Err(Error::Provider(error))
                    if error.kind == ErrorKind::ToolsUnsupported && has_calls =>
                {
                    connection.stop_offering_tools();
                    continue;
                }
                Err(Error::Provider(error))
                    if error.kind == ErrorKind::ContextOverflow && overflows < 4 =>
                {
                    connection.shrink_context(request.estimated_input_tokens());
                    overflows += 1;
                    continue;
                }
                reply => reply?,
            };
        let parsed = actions::parse(&reply, &specs);
        // A model that cannot follow the format may still have given the proof.
        if parsed.is_err()
            && !lean_blocks(&reply.text).is_empty()
            && let Some(hole) = &run.hole
            && let Ok(candidate) = Asked::at(hole).candidate(&reply.text)
            && run.offer(&candidate, "planner").await?.is_ok()
        {
            return Ok(("Lean accepts the proof in the reply.".to_owned(), Vec::new()));
        }
        match parsed {
            Ok(actions) => {
                let prose = reply.text.split("```").next().unwrap_or_default();
                let summary =
                    prose.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
                return Ok((summary.trim().chars().take(300).collect(), actions));
            }
            Err(reason) if corrections.len() < MOST_CORRECTIONS => corrections.push(reason),
            Err(reason) => {
                return Err(Error::Stuck(format!(
                    "the planner gave no usable step in {} tries ({reason})",
                    MOST_CORRECTIONS + 1
                )));
            }
        }
    }
}

fn step_values(
    run: &Run,
    step: usize,
    phase: Phase,
    text_actions: &[ToolSpec],
) -> minijinja::Value {
    let left = run.budget.left(Phase::Concluding);
    let time = Time(std::time::Duration::from_secs(left.time.as_secs()));
    let is_priced = run.models.planner.model.info().prices.is_some()
        || run.state(|it| it.spent.known_cost > 0.0);
    let money = if is_priced { format!(", ${:.2}", left.cost) } else { String::new() };
    let describe = |spec: &ToolSpec| {
        let fields = spec.schema["properties"].to_string();
        context! { name => &spec.name, description => &spec.description, fields }
    };
    let state = run.state(Clone::clone);
    context! {
        step,
        is_last => phase == Phase::Concluding,
        budget => format!("{time}, {} output tokens{money}", left.tokens),
        parallelism => run.settings.parallelism.get(),
        text_actions => text_actions.iter().map(describe).collect::<Vec<_>>(),
        needs_informal => run.needs_informal_proof(),
        has_informal => state.informal_proof.is_some(),
        has_lean => run.has_lean_proof(),
        skeleton => state.skeleton.map(|it| format!("{}\n\n{}", it.helpers, it.proof)),
        whiteboard => state.whiteboard,
        items => Serde(state.items),
        history => run.history(),
    }
}
