//! One call to a model: paid for in advance, streamed, logged, and never made twice.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use amends_llm::{Delta, ErrorKind, Reply, Request, Spend, estimate_tokens};
use amends_protocol::{Event, Patience, RunEvent, Spent, StreamKind};
use minijinja::Value;
use serde_json::json;
use tokio::sync::Notify;

use super::budget::Phase;
use super::{Connection, Run};
use crate::{Error, Result};

/// How often a call is paid for afresh after its stream broke, or shortened after it did not fit.
const MOST_RETRIES: usize = 4;
/// How long to wait for spent credit or a usage limit, if the user chose to and the provider names no time.
const CREDIT_WAIT: Duration = Duration::from_secs(60);

/// Who asks, and on what terms.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub connection: &'a Connection,
    /// The call's name in the log.
    pub call: &'a str,
    pub phase: Phase,
    /// How many other calls may want to run beside this one.
    pub peers: usize,
}

fn spent_from(spend: Spend) -> Spent {
    let has_used = spend.input_tokens > 0 || spend.output_tokens > 0;
    Spent {
        input_tokens: spend.input_tokens,
        output_tokens: spend.output_tokens,
        known_cost: spend.cost.unwrap_or(0.0),
        has_unknown_cost: has_used && spend.cost.is_none(),
        is_estimate: spend.estimated,
    }
}

/// Charges and logs a call however it ends, even if it is dropped halfway.
struct Flight<'a> {
    run: &'a Run,
    asker: Asker<'a>,
    request: &'a Request,
    started: Instant,
    /// The bytes streamed, and what a broken attempt is known to have cost.
    progress: Mutex<(usize, Option<Spend>)>,
    has_landed: bool,
}

impl Flight<'_> {
    fn land(&mut self, spent: Spent, outcome: std::result::Result<&Reply, &str>) -> Result<()> {
        self.has_landed = true;
        self.run.budget.charge(spent);
        let (call, duration) = (self.asker.call, self.started.elapsed().as_secs_f64());
        self.run.record(RunEvent::CallFinished {
            call: call.to_owned(),
            spent,
            duration,
            reply: json!(outcome.ok()),
        })?;
        let record = json!({
            "call": call, "model": self.asker.connection.model.info().name, "seconds": duration,
            "spent": spent, "request": self.request, "reply": outcome.ok(), "error": outcome.err(),
        });
        // A failure gets a name of its own, so that the retry does not overwrite it.
        let number = self.run.state(|state| state.last_number);
        self.run.archive(
            &if outcome.is_ok() { call.to_owned() } else { format!("{call}/failed-{number}") },
            &record,
        )
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        if self.has_landed {
            return;
        }
        let (bytes, reported) = *self.progress.lock().expect("not poisoned");
        let spend = reported.unwrap_or_else(|| {
            let input_tokens = self.request.estimated_input_tokens();
            let output_tokens =
                estimate_tokens(bytes).min(self.request.max_output_tokens.unwrap_or(u64::MAX));
            let prices = self.asker.connection.model.info().prices;
            let cost = prices.map(|it| {
                (it.input * input_tokens as f64 + it.output * output_tokens as f64) / 1e6
            });
            Spend { input_tokens, output_tokens, cost, estimated: true }
        });
        let _ = self.land(spent_from(spend), Err("the call was cut short"));
    }
}

impl Run {
    /// For a call that runs alone, and may use all of the budget.
    pub fn asker<'a>(&self, connection: &'a Connection, call: &'a str) -> Asker<'a> {
        Asker { connection, call, phase: Phase::Concluding, peers: 0 }
    }

    /// The request that `template` makes of `values`, with the problem, fitted to the context.
    pub async fn prompt(
        &self,
        connection: &Connection,
        template: &str,
        values: Value,
        base: &Request,
        room: u64,
    ) -> Result<Request> {
        let base = Request {
            effort: self.models.effort,
            cache_key: Some(self.cache_key.clone()),
            ..base.clone()
        };
        let values = self.with_problem(values).await;
        self.prompts.request(template, &values, &base, room.min(connection.room()))
    }

    /// Asks with a fresh prompt, which is shortened if the model turns out to have less context.
    pub async fn ask_afresh(
        &self,
        asker: Asker<'_>,
        template: &str,
        values: Value,
        base: &Request,
    ) -> Result<Reply> {
        let mut retries = 0;
        loop {
            let request =
                self.prompt(asker.connection, template, values.clone(), base, u64::MAX).await?;
            match self.ask(asker, &request).await {
                Err(Error::Provider(error))
                    if error.kind == ErrorKind::ContextOverflow && retries < MOST_RETRIES =>
                {
                    asker.connection.shrink_context(request.estimated_input_tokens());
                    retries += 1;
                }
                result => return result,
            }
        }
    }

    /// The reply that the log has for this call; failing that, the model's.
    pub async fn ask(&self, asker: Asker<'_>, request: &Request) -> Result<Reply> {
        let logged = self.state(|state| state.replies.get(asker.call).cloned());
        if let Some(reply) = logged.and_then(|reply| serde_json::from_value::<Reply>(reply).ok()) {
            // A kill can fall between the log and the readable record.
            if !self.has_archived(asker.call) {
                self.archive(
                    asker.call,
                    &json!({ "call": asker.call, "request": request, "reply": reply }),
                )?;
            }
            return Ok(reply);
        }
        let mut retries = 0;
        loop {
            self.steering.wait_while_paused(&self.budget).await;
            self.context.engine.wait_for_turn(&self.settings).await;
            let wait = match self.attempt(asker, request).await? {
                Ok(reply) => return Ok(reply),
                Err(error)
                    if error.kind == ErrorKind::Quota
                        && self.settings.on_budget_out == Patience::Backoff =>
                {
                    self.context.activity(format!("waiting, because {error}"));
                    error.retry_after.unwrap_or(CREDIT_WAIT)
                }
                Err(error)
                    if error.kind == ErrorKind::Transient
                        && error.retry_after.is_some()
                        && retries < MOST_RETRIES =>
                {
                    retries += 1;
                    error
                        .retry_after
                        .unwrap_or_default()
                        .max(Duration::from_secs(1 << (retries - 1)))
                }
                Err(error) => return Err(error.into()),
            };
            tokio::time::sleep(wait).await;
        }
    }

    async fn attempt(
        &self,
        asker: Asker<'_>,
        request: &Request,
    ) -> Result<std::result::Result<Reply, amends_llm::Error>> {
        let model = &asker.connection.model;
        let fits = asker.connection.context().saturating_sub(request.estimated_input_tokens());
        let mut request = Request {
            max_output_tokens: Some(fits.max(asker.connection.context() / 8)),
            ..request.clone()
        };
        let reservation =
            self.budget.reserve(model.info(), &request, asker.phase, asker.peers).await?;
        (request.max_output_tokens, request.max_cost) =
            (Some(reservation.tokens), Some(reservation.allowance));

        self.record(RunEvent::CallStarted {
            call: asker.call.to_owned(),
            model: model.info().name.clone(),
        })?;
        let (started, progress) = (Instant::now(), Mutex::default());
        let mut flight =
            Flight { run: self, asker, request: &request, started, progress, has_landed: false };
        // The back end would try again by itself, but a reservation covers only one attempt.
        let (broke, reason) = (Notify::new(), Mutex::new(None));
        let mut on_delta = |delta| {
            let mut progress = flight.progress.lock().expect("not poisoned");
            let (kind, text) = match delta {
                Delta::Text(text) => (StreamKind::Text, text),
                Delta::Reasoning(text) => (StreamKind::Reasoning, text),
                Delta::Notice(text) => (StreamKind::Notice, text),
                Delta::Retry { wait, reason: why, spent } => {
                    if spent.input_tokens > 0 || spent.output_tokens > 0 {
                        let mut error = amends_llm::Error::new(ErrorKind::Transient, why.clone());
                        (error.retry_after, error.spent, progress.1) =
                            (Some(wait), spent, Some(spent));
                        *reason.lock().expect("not poisoned") = Some(error);
                        broke.notify_one();
                    }
                    (StreamKind::Retry, format!("{why}; trying again"))
                }
            };
            progress.0 += text.len();
            self.context.emit(Event::Streamed { call: asker.call.to_owned(), kind, text });
        };
        let result = tokio::select! {
            biased;
            () = broke.notified() => {
                Err(reason.lock().expect("not poisoned").take().expect("set before the notice"))
            }
            result = model.complete(&request, &mut on_delta) => result,
        };
        match &result {
            Ok(reply) => flight.land(spent_from(reply.spent), Ok(reply))?,
            Err(error) => flight.land(spent_from(error.spent), Err(&error.message))?,
        }
        Ok(result)
    }
}
