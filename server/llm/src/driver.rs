//! Turns single attempts into a [`Model`]: retries, deadlines, accounts and remedies.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::future::BoxFuture;

use crate::{
    Completion, Delta, Error, ErrorKind, Message, Model, ModelInfo, OnDelta, OnRateLimited,
    Options, Reply, Request, Spend, Stop, Tools,
    error::one_line,
    net::within,
    progress::{Ending, Progress},
    usage::add_costs,
};

/// One request to one model.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub info: &'a ModelInfo,
    pub options: &'a Options,
    pub request: &'a Request,
}

pub(crate) trait Backend: Send + Sync {
    fn attempt<'a>(
        &'a self,
        call: Call<'a>,
        progress: &'a mut Progress<'_>,
    ) -> BoxFuture<'a, Result<Ending, Error>>;

    /// What the user can do when the key or login is refused.
    fn login_remedy(&self) -> String;
}

pub(crate) struct Driver {
    pub info: ModelInfo,
    pub options: Options,
    pub backend: Box<dyn Backend>,
}

/// How often a turn that the provider paused during its web search is taken up again.
const MAX_PAUSES: usize = 4;

impl Model for Driver {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn complete<'a>(&'a self, request: &'a Request, on_delta: OnDelta<'a>) -> Completion<'a> {
        Box::pin(async move {
            let mut spent = Spend::default();
            match self.whole_turn(request, on_delta, &mut spent).await {
                Ok(reply) => Ok(Reply { spent, ..reply }),
                Err(error) => Err(Error { message: self.explain(&error), spent, ..error }),
            }
        })
    }
}

impl Driver {
    async fn whole_turn(
        &self,
        request: &Request,
        on_delta: OnDelta<'_>,
        spent: &mut Spend,
    ) -> Result<Reply, Error> {
        self.check(request)?;
        let mut reply = self.with_retries(request, on_delta, spent).await?;
        for _ in 0..MAX_PAUSES {
            if !matches!(&reply.stop, Stop::Other(reason) if reason == "pause_turn") {
                break;
            }
            let left = self.info.output_cap(request).saturating_sub(spent.output_tokens);
            if left == 0 {
                reply.stop = Stop::MaxTokens;
                reply.opaque = None;
                break;
            }
            let mut resumed = request.clone();
            resumed.messages.push(reply.message());
            resumed.max_output_tokens = Some(left);
            reply = join(reply, self.with_retries(&resumed, on_delta, spent).await?);
        }
        Ok(reply)
    }

    fn check(&self, request: &Request) -> Result<(), Error> {
        if matches!(request.messages.last(), None | Some(Message::Assistant { .. })) {
            let message = "a request must end with a user message or tool results";
            return Err(Error::new(ErrorKind::BadRequest, message));
        }
        let can_use_tools = match self.info.tools {
            Tools::None => false,
            Tools::Calls => true,
            Tools::Mcp => request.mcp.is_some(),
        };
        if !can_use_tools && !request.tools.is_empty() {
            let message = "the model cannot call these tools";
            return Err(Error::new(ErrorKind::ToolsUnsupported, message));
        }
        Ok(())
    }

    async fn with_retries(
        &self,
        request: &Request,
        on_delta: OnDelta<'_>,
        spent: &mut Spend,
    ) -> Result<Reply, Error> {
        let Self { info, options, .. } = self;
        let call = Call { info, options, request };
        let mut retries = Retries::new(options);
        loop {
            let mut progress = Progress::new(on_delta);
            let attempt = self.backend.attempt(call, &mut progress);
            let outcome = within(options.attempt_timeout, attempt).await.flatten();
            *spent += progress.spend(info, request);
            let error = match outcome {
                Ok(ending) => return Ok(progress.into_reply(ending, info)),
                Err(error) => error,
            };
            let Some(wait) = retries.wait_after(&error) else {
                return Err(error);
            };
            on_delta(Delta::Retry { wait, reason: one_line(&error.message), spent: *spent });
            tokio::time::sleep(wait).await;
        }
    }

    fn explain(&self, error: &Error) -> String {
        let remedy = match error.kind {
            ErrorKind::Authentication => &self.backend.login_remedy(),
            ErrorKind::Transient => "Try again later, or choose another model.",
            ErrorKind::RateLimited => "Try again later, or with fewer parallel workers.",
            ErrorKind::Quota => "Add credit or raise the limit, or choose another model.",
            ErrorKind::UnknownModel => "Check the model's id and the server's address.",
            ErrorKind::ContextOverflow => "Set `context` in the model's table to its real size.",
            ErrorKind::ToolsUnsupported => "Set `tools = false` in the model's table.",
            ErrorKind::BadRequest => "Check the model's address, its table and the effort.",
            ErrorKind::Unreachable => "Check the address, the network and that the server is up.",
            ErrorKind::Timeout => {
                "If the model is just slow, raise `timeout_seconds` in its table."
            }
            ErrorKind::TooLarge => "Check that the server keeps to the output limit.",
            // These messages come with a remedy of their own.
            ErrorKind::Setup => "",
        };
        let wait = match error.retry_after.map(|wait| wait.as_secs()) {
            Some(seconds @ 1..) => format!(" The provider asks for a wait of {seconds} s."),
            _ => String::new(),
        };
        let cause = one_line(&error.message);
        let cause = cause.trim_end_matches('.');
        let message = format!("Model `{}`: {cause}.{wait} {remedy}", self.info.name);
        message.trim_end().to_owned()
    }
}

/// Makes one reply of a paused turn and its continuation.
fn join(first: Reply, mut rest: Reply) -> Reply {
    rest.text.insert_str(0, &first.text);
    rest.reasoning.insert_str(0, &first.reasoning);
    rest.usage += first.usage;
    rest.cost = add_costs(first.cost, rest.cost);
    if let (Some(before), Some(after)) = (first.opaque, &mut rest.opaque) {
        after.parts.splice(0..0, before.parts);
    }
    rest
}

/// Decides whether and when to try again.
pub(crate) struct Retries<'a> {
    options: &'a Options,
    waits: backon::ExponentialBackoff,
    silences: usize,
}

impl<'a> Retries<'a> {
    pub fn new(options: &'a Options) -> Self {
        let waits = ExponentialBuilder::new()
            .with_min_delay(options.first_wait)
            .with_max_delay(Duration::from_mins(1))
            .with_max_times(options.retries)
            .with_jitter()
            .build();
        Self { options, waits, silences: 0 }
    }

    pub fn wait_after(&mut self, error: &Error) -> Option<Duration> {
        let worth_it = match error.kind {
            ErrorKind::Transient => true,
            ErrorKind::RateLimited => self.options.on_rate_limited == OnRateLimited::Backoff,
            // A server that is absent or mute twice over is unlikely to come round.
            ErrorKind::Unreachable | ErrorKind::Timeout => {
                self.silences += 1;
                self.silences < 2
            }
            _ => false,
        };
        let usual = self.waits.next().filter(|_| worth_it && !error.is_final)?;
        let wait = error.retry_after.unwrap_or(usual);
        (wait <= self.options.longest_wait).then_some(wait)
    }
}
