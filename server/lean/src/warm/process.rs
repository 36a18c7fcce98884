//! One checker process: numbered requests, hard deadlines, and its end.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot, watch};

use crate::{Error, Result, platform};

/// Cancelling is cooperative and some tactics never look. Past this, the process is killed.
const GRACE: Duration = Duration::from_secs(2);
/// The longest that work nobody waits for may go on.
const ABANDONED_TIME: Duration = Duration::from_secs(30);

/// Every running process listens here, and lets go once it has been waited for.
static ENDING: LazyLock<watch::Sender<()>> = LazyLock::new(watch::Sender::default);

/// Ends every checker and waits for it, so that none is still dying when Amends has exited.
pub async fn end_checkers() {
    ENDING.send_replace(());
    let _ = tokio::time::timeout(GRACE, ENDING.closed()).await;
}

#[derive(Deserialize)]
struct Reply {
    id: u64,
    #[serde(default)]
    result: Value,
    error: Option<String>,
}

enum Order {
    Send(String),
    Kill(String),
}

struct State {
    last_id: u64,
    last_used: Instant,
    waiting: HashMap<u64, oneshot::Sender<Result<Value>>>,
    /// Why the process is gone.
    ended: Option<String>,
}

/// The process ends when this is dropped.
pub(crate) struct Process {
    pub id: u32,
    orders: mpsc::UnboundedSender<Order>,
    state: Arc<Mutex<State>>,
}

impl Process {
    pub fn start(mut command: Command) -> std::io::Result<Process> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        platform::give_way(&mut command);
        let (mut child, group) = platform::spawn(command)?;
        let id = child.id().unwrap_or_default();
        let (orders, mut next_order) = mpsc::unbounded_channel();
        let state =
            State { last_id: 0, last_used: Instant::now(), waiting: HashMap::new(), ended: None };
        let state = Arc::new(Mutex::new(state));

        // Writing has its own task, so that a full pipe delays neither replies nor a kill.
        let (lines, mut next_line) = mpsc::unbounded_channel::<String>();
        let mut stdin = child.stdin.take().expect("stdin is piped");
        tokio::spawn(async move {
            while let Some(line) = next_line.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });

        let mut replies = BufReader::new(child.stdout.take().expect("stdout is piped")).lines();
        let mut log = BufReader::new(child.stderr.take().expect("stderr is piped")).split(b'\n');
        let (shared, mut ending) = (state.clone(), ENDING.subscribe());
        tokio::spawn(async move {
            let mut last_words = String::new();
            let killed_for = loop {
                tokio::select! {
                    biased;
                    _ = ending.changed() => break Some("it was shut down".to_owned()),
                    order = next_order.recv() => match order {
                        Some(Order::Send(line)) => drop(lines.send(line)),
                        Some(Order::Kill(reason)) => break Some(reason),
                        None => break Some("it was shut down".to_owned()),
                    },
                    Ok(Some(line)) = log.next_segment() => {
                        last_words = String::from_utf8_lossy(&line).chars().take(300).collect();
                        tracing::debug!("checker {id}: {last_words}");
                    }
                    line = replies.next_line() => match line {
                        Ok(Some(line)) => deliver(&shared, &line),
                        _ => break None,
                    },
                }
            };
            let _ = child.start_kill();
            drop(group);
            let status = child.wait().await.map(|status| status.to_string()).unwrap_or_default();
            let reason = killed_for.unwrap_or_else(|| format!("{status} {last_words}"));
            let mut state = shared.lock().expect("not poisoned");
            for (_, waiter) in state.waiting.drain() {
                let _ = waiter.send(Err(Error::Crashed(reason.clone())));
            }
            state.ended = Some(reason);
        });
        Ok(Process { id, orders, state })
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("not poisoned")
    }

    pub fn is_alive(&self) -> bool {
        self.state().ended.is_none()
    }

    /// How long it has had nothing to do.
    pub fn idle_time(&self) -> Option<Duration> {
        let state = self.state();
        state.waiting.is_empty().then(|| state.last_used.elapsed())
    }

    pub fn kill(&self, reason: &str) {
        self.state().ended.get_or_insert_with(|| reason.to_owned());
        let _ = self.orders.send(Order::Kill(reason.to_owned()));
    }

    /// Past `time`, or when the future is dropped, the request is cancelled.
    pub async fn request(self: &Arc<Self>, mut request: Value, time: Duration) -> Result<Value> {
        let (sender, reply) = oneshot::channel();
        let id = {
            let mut state = self.state();
            if let Some(reason) = &state.ended {
                return Err(Error::Crashed(reason.clone()));
            }
            state.last_id += 1;
            let id = state.last_id;
            state.waiting.insert(id, sender);
            id
        };
        request["id"] = id.into();
        self.send(&request);
        let started = Instant::now();
        let _pending = Pending { process: self, id, deadline: started + time };
        let reply = tokio::time::timeout(time, reply).await;
        tracing::debug!(
            "{} {} took {:.1?}",
            request["op"],
            request["candidate"],
            started.elapsed()
        );
        match reply {
            Ok(reply) => reply.unwrap_or_else(|_| Err(Error::Crashed("it was shut down".into()))),
            Err(_) => Err(Error::Timeout(time)),
        }
    }

    fn send(&self, request: &Value) {
        let _ = self.orders.send(Order::Send(format!("{request}\n")));
    }
}

fn deliver(state: &Mutex<State>, line: &str) {
    // A project's own code can print from a background thread. That is not a reply.
    let Ok(reply) = serde_json::from_str::<Reply>(line) else { return };
    let mut state = state.lock().expect("not poisoned");
    state.last_used = Instant::now();
    if let Some(waiter) = state.waiting.remove(&reply.id) {
        let _ =
            waiter.send(reply.error.map_or(Ok(reply.result), |error| Err(Error::Checker(error))));
    }
}

/// Sees to it that a request which nobody waits for any more does stop.
struct Pending<'a> {
    process: &'a Arc<Process>,
    id: u64,
    deadline: Instant,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let id = self.id;
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        if !self.process.state().waiting.contains_key(&id) {
            return;
        }
        self.process.send(&json!({ "op": "cancel", "id": id }));
        let patience = self.deadline.saturating_duration_since(Instant::now()).min(ABANDONED_TIME);
        let process = Arc::downgrade(self.process);
        runtime.spawn(async move {
            tokio::time::sleep(patience + GRACE).await;
            if let Some(process) = process.upgrade()
                && process.state().waiting.contains_key(&id)
            {
                process.kill("a tactic ran past its deadline");
            }
        });
    }
}
