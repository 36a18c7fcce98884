//! Time, tokens and money. A call reserves its worst case first, so parallel calls cannot overspend.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use amends_llm::{ModelInfo, Request, Tools};
use amends_protocol::{Settings, Spent, Time};
use tokio::sync::Notify;

use crate::Context;

/// One hole may use this part of the budget that is left, or more if fewer holes remain.
const HOLES_PER_BUDGET: usize = 4;
/// A reply shorter than this is not worth asking for.
const LEAST_TOKENS: u64 = 32;
/// A call waits for others to finish sooner than make do with less than this.
const DECENT_TOKENS: u64 = 2048;
/// Less than this is what rounding leaves.
const LEAST_COST: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub time: Duration,
    /// Output tokens, which include reasoning.
    pub tokens: u64,
    pub cost: f64,
}

impl Limits {
    pub fn of(settings: &Settings) -> Limits {
        Limits { time: settings.max_time.0, tokens: settings.max_tokens, cost: settings.max_cost }
    }

    /// One hole's part of what the task has left.
    pub fn share(context: &Context, settings: &Settings) -> Limits {
        context.update_job(|job| {
            let ways = job.holes_left.clamp(1, HOLES_PER_BUDGET.max(settings.agents.get()));
            Limits::of(settings)
                .less(job.time, &job.spent)
                .less(Duration::ZERO, &job.held)
                .scaled(1.0 / ways as f64)
        })
    }

    /// Whether earlier holes have left a hole less than half of what the first one got.
    pub fn is_running_low(context: &Context, settings: &Settings) -> bool {
        let half = Limits::of(settings).scaled(0.5);
        let left = context.update_job(|job| Limits::of(settings).less(job.time, &job.spent));
        Limits::share(context, settings).is_spent()
            || left.time < half.time
            || left.tokens < half.tokens
            || left.cost < half.cost
    }

    pub fn is_spent(self) -> bool {
        self.time.is_zero() || self.tokens < LEAST_TOKENS
    }

    pub fn store_in(self, settings: &mut Settings) {
        let time = Time(self.time.max(Duration::from_millis(1)));
        (settings.max_time, settings.max_tokens, settings.max_cost) =
            (time, self.tokens, self.cost);
    }

    pub fn scaled(self, share: f64) -> Limits {
        let tokens = (self.tokens as f64 * share) as u64;
        Limits { time: self.time.mul_f64(share), tokens, cost: self.cost * share }
    }

    pub fn less(self, time: Duration, spent: &Spent) -> Limits {
        Limits {
            time: self.time.saturating_sub(time),
            tokens: self.tokens.saturating_sub(spent.output_tokens),
            cost: (self.cost - spent.known_cost).max(0.0),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// May use the budget up to `conclude_after`.
    Working,
    /// May use the rest.
    Concluding,
}

/// Which budget has run out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Exhausted {
    #[error("time")]
    Time,
    #[error("token")]
    Tokens,
    #[error("money")]
    Money,
}

#[derive(Default)]
struct Ledger {
    spent: Spent,
    reserved_tokens: u64,
    reserved_cost: f64,
    calls: usize,
    /// The time used before the clock last started, and when that was unless it is stopped.
    time: Duration,
    since: Option<Instant>,
    clock_stoppers: usize,
}

pub struct Budget {
    limits: Limits,
    conclude_after: f64,
    ledger: Mutex<Ledger>,
    changed: Notify,
}

/// Room for one call. It is given back when this is dropped.
pub struct Reservation<'a> {
    budget: &'a Budget,
    pub tokens: u64,
    /// What a back end that counts its own money may spend.
    pub allowance: f64,
    cost: f64,
}

/// Stops the clock until it is dropped.
pub struct StoppedClock<'a>(&'a Budget);

impl Budget {
    pub fn new(limits: Limits, conclude_after: f64, time: Duration, spent: Spent) -> Budget {
        let ledger = Ledger { spent, time, since: Some(Instant::now()), ..Ledger::default() };
        Budget { limits, conclude_after, ledger: Mutex::new(ledger), changed: Notify::new() }
    }

    fn update<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        change(&mut self.ledger.lock().expect("not poisoned"))
    }

    pub fn time_used(&self) -> Duration {
        self.update(|ledger| {
            ledger.time + ledger.since.map_or(Duration::ZERO, |since| since.elapsed())
        })
    }

    pub fn left(&self, phase: Phase) -> Limits {
        let share = if phase == Phase::Working { self.conclude_after } else { 1.0 };
        self.limits.scaled(share).less(self.time_used(), &self.update(|ledger| ledger.spent))
    }

    pub fn charge(&self, spent: Spent) {
        self.update(|ledger| ledger.spent += spent);
    }

    /// Time spent waiting for the user does not count.
    pub fn stop_clock(&self) -> StoppedClock<'_> {
        self.update(|ledger| {
            ledger.clock_stoppers += 1;
            ledger.time += ledger.since.take().map_or(Duration::ZERO, |since| since.elapsed());
        });
        StoppedClock(self)
    }

    /// Returns when the phase has no time left.
    pub async fn time_out(&self, phase: Phase) {
        while let time @ 1.. = self.left(phase).time.as_millis() {
            tokio::time::sleep(Duration::from_millis(time.max(10) as u64)).await;
        }
    }

    /// Reserves what `request` can cost at most, leaving as much for each of `peers` other calls.
    pub async fn reserve(
        &self,
        model: &ModelInfo,
        request: &Request,
        phase: Phase,
        peers: usize,
    ) -> Result<Reservation<'_>, Exhausted> {
        let wanted = model.output_cap(request);
        let cost_of = |tokens| {
            model.worst_case_cost(&Request { max_output_tokens: Some(tokens), ..request.clone() })
        };
        let fixed = cost_of(1).unwrap_or(0.0);
        let per_token = model.prices.map_or(0.0, |prices| prices.output / 1e6);
        loop {
            let changed = self.changed.notified();
            let left = self.left(phase);
            if left.time.is_zero() {
                return Err(Exhausted::Time);
            }
            let granted = self.update(|ledger| {
                let free_tokens = left.tokens.saturating_sub(ledger.reserved_tokens);
                let free_cost = left.cost - ledger.reserved_cost;
                let affordable = |ways: usize| match free_cost / ways as f64 - fixed {
                    money if money < LEAST_COST => 0,
                    money => wanted.min(free_tokens / ways as u64).min((money / per_token) as u64),
                };
                let ways = (peers + 1).saturating_sub(ledger.calls).max(1);
                let tokens = affordable(ways).max(affordable(1).min(DECENT_TOKENS));
                if ledger.calls > 0 && tokens < wanted.min(DECENT_TOKENS) {
                    return None;
                }
                if tokens < wanted.min(LEAST_TOKENS) {
                    return Some(Err(if free_tokens < LEAST_TOKENS {
                        Exhausted::Tokens
                    } else {
                        Exhausted::Money
                    }));
                }
                let (mut cost, allowance) =
                    (fixed + per_token * tokens as f64, free_cost / ways as f64);
                // A program that runs its own loop may use all that it is allowed.
                if model.tools == Tools::Mcp {
                    cost = cost.max(allowance);
                }
                ledger.reserved_tokens += tokens;
                ledger.reserved_cost += cost;
                ledger.calls += 1;
                Some(Ok((tokens, cost, allowance)))
            });
            match granted {
                Some(granted) => {
                    let (tokens, cost, allowance) = granted?;
                    return Ok(Reservation { budget: self, tokens, allowance, cost });
                }
                None => changed.await,
            }
        }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.update(|ledger| {
            ledger.reserved_tokens -= self.tokens;
            ledger.reserved_cost -= self.cost;
            ledger.calls -= 1;
        });
        self.budget.changed.notify_waiters();
    }
}

impl Drop for StoppedClock<'_> {
    fn drop(&mut self) {
        self.0.update(|ledger| {
            ledger.clock_stoppers -= 1;
            ledger.since = (ledger.clock_stoppers == 0).then(Instant::now);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn parallel_programs_are_allowed_no_more_than_there_is() {
        let model = ModelInfo {
            name: String::new(),
            provider: String::new(),
            id: String::new(),
            context_tokens: 100_000,
            max_output_tokens: 4096,
            prices: None,
            tools: Tools::Mcp,
            web_search: false,
        };
        let limits = Limits { time: Duration::from_secs(60), tokens: 100_000, cost: 3.0 };
        let budget = Budget::new(limits, 1.0, Duration::ZERO, Spent::default());
        let mut held = Vec::new();
        for _ in 0..3 {
            held.push(
                budget.reserve(&model, &Request::default(), Phase::Working, 2).await.unwrap(),
            );
        }
        assert_eq!(held.iter().map(|it| it.allowance).collect::<Vec<_>>(), [1.0; 3]);
    }
}
