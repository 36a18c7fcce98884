//! One attempt over HTTP. Each wire format has a module that writes requests and reads events.

pub(crate) mod anthropic;
mod chat;
mod chat_stream;
mod responses;
mod think;

use std::{io::Cursor, pin::pin};

use futures::{StreamExt, future::BoxFuture, stream};
use reqwest::{
    Client, Response, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue},
};
use serde_json::{Value, json};
use sse_stream::SseByteStream;

use crate::{
    Error, ErrorKind, ModelEntry, ToolSpec,
    classify::classify,
    driver::{Backend, Call},
    keys::{Key, redact},
    net::{self, Body},
    progress::{Ending, Progress},
    provider::{Provider, Wire},
};

/// The parts of an exchange that depend on the wire format.
struct Format {
    path: &'static str,
    /// The request, without tools and the fields that the provider's table adds.
    body: fn(Call, &Provider) -> Value,
    tool: fn(&ToolSpec) -> Value,
    decoder: fn(&'static Provider) -> Box<dyn Decoder>,
}

trait Decoder: Send {
    /// Takes the next event, and says whether it was the last.
    fn event(&mut self, event: &Value, progress: &mut Progress) -> Result<bool, Error>;

    /// Fails if the events did not make a whole reply. `marked` tells if `[DONE]` came.
    fn finish(self: Box<Self>, marked: bool, progress: &mut Progress) -> Result<Ending, Error>;
}

pub(crate) struct HttpBackend {
    provider: &'static Provider,
    format: Format,
    client: Client,
    url: Url,
    headers: HeaderMap,
    key: Option<Key>,
    key_variable: Option<String>,
    reasoning: bool,
}

const MAX_ERROR_BYTES: usize = 1 << 20;

impl HttpBackend {
    /// `key` comes with the name of the variable that it was found in.
    pub fn new(
        provider: &'static Provider,
        entry: &ModelEntry,
        mut url: Url,
        key: Option<(String, Key)>,
    ) -> Result<Self, Error> {
        let format = match provider.wire {
            Wire::Anthropic => anthropic::FORMAT,
            Wire::Responses => responses::FORMAT,
            _ => chat::FORMAT,
        };
        // A bare host, or the endpoint itself, is an easy slip with only one reading.
        let base = match url.path().trim_end_matches('/').trim_end_matches(format.path) {
            "" => "/v1",
            base => base,
        };
        url.set_path(&format!("{base}{}", format.path));
        let (key_variable, key) = key.unzip();
        let headers = headers(provider, entry, key.as_ref()).ok_or_else(|| {
            Error::setup(
                "`key_header` or `api_version` in the model's table cannot be sent as a header.",
            )
        })?;
        Ok(Self {
            provider,
            format,
            client: net::client(&url)?,
            url,
            headers,
            key,
            key_variable,
            reasoning: entry.reasoning.unwrap_or(true),
        })
    }

    fn body(&self, call: Call) -> Value {
        let (provider, request) = (self.provider, call.request);
        let mut body = (self.format.body)(call, provider);
        body["model"] = json!(call.info.id);
        body["stream"] = json!(true);

        let mut tools: Vec<_> = request.tools.iter().map(self.format.tool).collect();
        let tables = [
            (&provider.fields, true),
            (&provider.reasoning_fields, self.reasoning),
            (&provider.tool_fields, !tools.is_empty()),
        ];
        for (fields, _) in tables.into_iter().filter(|(_, applies)| *applies) {
            for (name, value) in fields {
                body[name] = value.clone();
            }
        }
        if request.web_search {
            tools.extend(provider.search_tool.clone());
        }
        if !tools.is_empty() {
            body["tools"] = json!(tools);
        }
        let effort = request.effort.filter(|_| self.reasoning);
        if let (Some(path), Some(effort)) = (&provider.effort_field, effort) {
            *path.split('.').fold(&mut body, |at, name| &mut at[name]) = json!(effort);
        }
        if let (Some(name), Some(key)) = (&provider.cache_key_field, &request.cache_key) {
            // Hashed, as the key may name a private file and providers limit its length.
            body[name] = json!(short_hash(key, 32));
        }
        body
    }

    async fn exchange(&self, call: Call<'_>, progress: &mut Progress<'_>) -> Result<Ending, Error> {
        let options = call.options;
        let request = self.client.post(self.url.clone()).headers(self.headers.clone());
        let sending = request.json(&self.body(call)).send();
        let response = net::within(options.idle_timeout, sending).await?;
        let response = response.map_err(net::transport_error)?;
        if !response.status().is_success() {
            return Err(self.refusal(response, call).await);
        }
        let content_type = net::header(response.headers(), "content-type").unwrap_or_default();
        if content_type.starts_with("text/html") {
            let message = "the address serves a web page, not a model";
            return Err(Error::new(ErrorKind::BadRequest, message));
        }
        let is_whole = content_type.starts_with("application/json");
        let body = Body::new(response, options.idle_timeout, options.max_reply_bytes);
        let mut decoder = (self.format.decoder)(self.provider);
        let marked = if is_whole {
            // Some compatible servers ignore `stream`.
            self.feed(&body.text().await?, &mut *decoder, progress)?;
            true
        } else {
            self.read_events(body, &mut *decoder, progress).await?
        };
        decoder.finish(marked, progress)
    }

    /// Says whether the stream ended with `[DONE]`.
    async fn read_events(
        &self,
        body: Body,
        decoder: &mut dyn Decoder,
        progress: &mut Progress<'_>,
    ) -> Result<bool, Error> {
        let chunks = stream::try_unfold(body, |mut body| async move {
            let chunk = body.chunk().await?;
            Ok::<_, Error>(chunk.map(|chunk| (Cursor::new(chunk), body)))
        });
        let mut events = pin!(SseByteStream::new(chunks));
        while let Some(event) = events.next().await {
            match event.map_err(stream_error)?.data.as_deref().map(str::trim) {
                None | Some("") => {}
                Some("[DONE]") => return Ok(true),
                Some(data) if self.feed(data, decoder, progress)? => break,
                Some(_) => {}
            }
        }
        Ok(false)
    }

    fn feed(
        &self,
        data: &str,
        decoder: &mut dyn Decoder,
        progress: &mut Progress,
    ) -> Result<bool, Error> {
        let event: Value = serde_json::from_str(&redact(self.key.as_ref(), data))
            .map_err(|error| Error::transient(format!("the reply is not JSON: {error}")))?;
        if !event["error"].is_null() || event["type"] == "error" || event["object"] == "error" {
            return Err(classify(self.provider, None, &event));
        }
        progress.accepted = true;
        decoder.event(&event, progress)
    }

    async fn refusal(&self, response: Response, call: Call<'_>) -> Error {
        let status = response.status();
        if status.is_redirection() {
            return Error::setup(format!(
                "the server redirects (HTTP {}), which is never followed. Give the final address.",
                status.as_u16()
            ));
        }
        let retry_after = net::retry_after(response.headers());
        let should_retry = net::header(response.headers(), "x-should-retry").map(|v| v == "true");
        // The status is enough to go on if the body cannot be read.
        let body = Body::new(response, call.options.idle_timeout, MAX_ERROR_BYTES);
        let text = redact(self.key.as_ref(), &body.text().await.unwrap_or_default());
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        let mut error = classify(self.provider, Some(status.as_u16()), &body);
        if should_retry == Some(true) && error.kind == ErrorKind::BadRequest {
            error.kind = ErrorKind::Transient;
        }
        error.is_final = should_retry == Some(false);
        error.retry_after = retry_after;
        error
    }
}

impl Backend for HttpBackend {
    fn attempt<'a>(
        &'a self,
        call: Call<'a>,
        progress: &'a mut Progress<'_>,
    ) -> BoxFuture<'a, Result<Ending, Error>> {
        Box::pin(self.exchange(call, progress))
    }

    fn login_remedy(&self) -> String {
        match &self.key_variable {
            Some(variable) => format!("Check that {variable} holds a key that may use this model."),
            None => "No key was sent. To send one, put `url` and `key_variable` in a \
                     [models.NAME] table and leave out --provider-url."
                .to_owned(),
        }
    }
}

fn headers(provider: &Provider, entry: &ModelEntry, key: Option<&Key>) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    if provider.wire == Wire::Anthropic {
        let version = entry.api_version.as_deref().unwrap_or(anthropic::VERSION);
        headers.insert("anthropic-version", version.parse().ok()?);
    }
    if let Some(key) = key.map(Key::reveal) {
        let (name, value): (HeaderName, _) = match &entry.key_header {
            Some(name) => (name.parse().ok()?, key.to_owned()),
            None => (AUTHORIZATION, format!("Bearer {key}")),
        };
        let mut value = HeaderValue::try_from(value).ok()?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Some(headers)
}

fn stream_error(error: sse_stream::Error) -> Error {
    if let sse_stream::Error::Body(cause) = &error
        && let Some(own) = cause.downcast_ref::<Error>()
    {
        return own.clone();
    }
    Error::transient(format!("the stream is garbled: {error}"))
}

fn short_hash(text: &str, digits: usize) -> String {
    use sha2::{Digest, Sha256};
    let hex: String = Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
    hex[..digits].to_owned()
}

/// Providers refuse a turn with nothing in it, which a reply cut short while thinking can be.
fn or_placeholder(text: &str) -> &str {
    if text.trim().is_empty() { "(empty)" } else { text }
}

/// Adds a streamed fragment to a string field of `object`.
fn append(object: &mut Value, field: &str, fragment: &str) {
    let Some(object) = object.as_object_mut() else {
        return;
    };
    match object.entry(field).or_insert(Value::Null) {
        Value::String(text) => text.push_str(fragment),
        other => *other = json!(fragment),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::Delta;

    /// Events of every format, with `$` where a server might put anything.
    const EVENTS: [&str; 22] = [
        "$",
        r#"{"type":"message_start","message":{"usage":{"input_tokens":$,"cache_read_input_tokens":$}}}"#,
        r#"{"type":"content_block_start","index":$,"content_block":$}"#,
        r#"{"type":"content_block_start","content_block":{"type":"tool_use","input":$,"text":$,"citations":$}}"#,
        r#"{"type":"content_block_delta","delta":{"type":"text_delta","text":$}}"#,
        r#"{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":$}}"#,
        r#"{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":$}}"#,
        r#"{"type":"content_block_delta","delta":{"type":"citations_delta","citation":$}}"#,
        r#"{"type":"message_delta","delta":{"stop_reason":$},"usage":$}"#,
        r#"{"type":"message_stop"}"#,
        r#"{"choices":[{"delta":$,"finish_reason":$}],"usage":$}"#,
        r#"{"choices":[{"delta":{"content":$,"reasoning":$,"reasoning_details":[$]}}]}"#,
        r#"{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":$}]}}]}"#,
        r#"{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"text":$}]},$]}}]}"#,
        r#"{"choices":[{"delta":{"tool_calls":[{"index":$,"id":$,"function":{"arguments":$}},$]}}]}"#,
        r#"{"choices":[{"message":{"content":$},"finish_reason":"stop"}]}"#,
        r#"{"type":"response.output_text.delta","delta":$}"#,
        r#"{"type":"response.reasoning_text.delta","delta":$}"#,
        r#"{"type":"response.output_item.done","item":$}"#,
        r#"{"type":"response.output_item.done","item":{"type":"message","content":[{"text":$},$]}}"#,
        r#"{"type":"response.completed","response":{"output":$,"usage":$}}"#,
        r#"{"type":"response.failed","response":{"error":{"code":$,"message":$}}}"#,
    ];
    const VALUES: [&str; 10] = [
        "null",
        "0",
        "-1",
        "18446744073709551615",
        "true",
        r#""""#,
        r#""𝔽\r\n""#,
        r#""{""#,
        "[[]]",
        "{}",
    ];

    fn event() -> impl Strategy<Value = Value> {
        (select(&EVENTS[..]), prop::collection::vec(select(&VALUES[..]), 4)).prop_map(
            |(event, values)| {
                let event =
                    values.iter().fold(event.to_owned(), |it, value| it.replacen('$', value, 1));
                serde_json::from_str(&event).unwrap()
            },
        )
    }

    proptest! {
        #[test]
        fn a_reply_is_what_was_streamed_whatever_the_events(events in prop::collection::vec(event(), 0..16)) {
            static PLAIN: std::sync::LazyLock<Provider> = std::sync::LazyLock::new(Provider::default);
            for format in [anthropic::FORMAT, chat::FORMAT, responses::FORMAT] {
                let mut streamed = (String::new(), String::new());
                let mut collect = |delta| match delta {
                    Delta::Text(text) => streamed.0 += &text,
                    Delta::Reasoning(text) => streamed.1 += &text,
                    _ => {}
                };
                let (mut decoder, mut progress) = ((format.decoder)(&PLAIN), Progress::new(&mut collect));
                for event in &events {
                    if decoder.event(event, &mut progress) != Ok(false) {
                        break;
                    }
                }
                _ = decoder.finish(true, &mut progress);
                let kept = (progress.text, progress.reasoning);
                prop_assert_eq!(kept, streamed);
            }
        }
    }
}
