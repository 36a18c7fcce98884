//! Where a mock gets its answers, and what it remembers.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use crate::{Answer, Checked, Seen};

/// Made from a list of answers, or with [`Script::from_fn`].
pub struct Script(Box<dyn Fn(&Seen) -> Answer + Send + Sync>);

impl Script {
    /// `answer` runs on each request's own thread, so it may block to wait for another request.
    pub fn from_fn(answer: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Self {
        Self(Box::new(answer))
    }
}

impl<List: IntoIterator<Item = Answer>> From<List> for Script {
    fn from(answers: List) -> Self {
        let answers = Mutex::new(VecDeque::from_iter(answers));
        Self::from_fn(move |_| {
            let next = answers.lock().unwrap().pop_front();
            next.unwrap_or_else(|| Answer::raw(400, "the script has no answer left"))
        })
    }
}

#[derive(Default)]
pub(crate) struct Record {
    pub requests: Vec<Seen>,
    pub violations: Vec<String>,
    /// Clients that wait for an answer that does not come.
    pub waiting: usize,
}

pub(crate) struct Stage {
    script: Script,
    record: Mutex<Record>,
    changed: Condvar,
}

/// Only there so that a broken test fails instead of hanging.
const PATIENCE: Duration = Duration::from_mins(2);

impl Stage {
    pub fn new(script: Script) -> Self {
        Self { script, record: Mutex::default(), changed: Condvar::new() }
    }

    pub fn answer(&self, seen: &Seen) -> Checked<Answer> {
        self.update(|record| record.requests.push(seen.clone()));
        let answer = catch_unwind(AssertUnwindSafe(|| (self.script.0)(seen)));
        Ok(answer.map_err(|_| "the script panicked")?.fitted_to(seen))
    }

    pub fn note_violation(&self, rule: &str) {
        self.update(|record| record.violations.push(rule.to_owned()));
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn update(&self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record());
        self.changed.notify_all();
    }

    #[track_caller]
    pub fn wait_until(&self, holds: impl Fn(&Record) -> bool) {
        let wait =
            self.changed.wait_timeout_while(self.record(), PATIENCE, |record| !holds(record));
        let timed_out = wait.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        assert!(!timed_out, "the mock waited in vain");
    }
}
