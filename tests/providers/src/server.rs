//! One HTTP exchange with a scripted model.

use std::{io, net::TcpStream};

use serde_json::{Value, json};

use crate::{
    Answer, Checked, Seen, Wire,
    answer::Fault,
    listener::{HttpRequest, hang, pause, read_request, respond},
    require,
    script::Stage,
    text,
    wire::{anthropic, chat, refusals, responses},
};

pub(crate) fn serve(wire: Wire, stage: &Stage, stream: &TcpStream) -> io::Result<()> {
    let answer = read(wire, read_request(stream)?).and_then(|seen| stage.answer(&seen));
    let answer = answer.unwrap_or_else(|rule| {
        stage.note_violation(&rule);
        Answer::raw(400, json!({"error": {"type": "invalid_request_error", "message": rule}}))
    });
    pause(stream, answer.delay);
    let refused = answer.refusal.map(|refusal| refusals::http(wire, refusal));
    let (status, body) =
        refused.or(answer.raw.clone()).unwrap_or_else(|| (200, events(wire, &answer)));
    let content_type = match body.chars().next() {
        Some('{') => "application/json",
        Some('<') => "text/html",
        _ => "text/event-stream",
    };
    let hangs = answer.fault == Some(Fault::Hang);
    let pieces = answer.cut(body.as_bytes()).into_iter().chain((!hangs).then_some(&[][..]));
    respond(stream, status, content_type, &answer.headers, pieces)?;
    if hangs {
        hang(stream, stage);
    }
    Ok(())
}

fn read(wire: Wire, request: HttpRequest) -> Checked<Seen> {
    let HttpRequest { method, target, headers, body } = request;
    let (path, read_body): (_, fn(Wire, &Value, &mut Seen) -> Checked) = match wire {
        Wire::Anthropic => ("/v1/messages", anthropic::read),
        Wire::Responses => ("/v1/responses", responses::read),
        _ => ("/v1/chat/completions", chat::read),
    };
    require(method == "POST" && target == path, format!("{method} {target} is not POST {path}"))?;
    let body: Value = serde_json::from_slice(&body).map_err(|error| error.to_string())?;
    require(body["stream"] == true, "replies must be streamed")?;
    require(body["model"].is_string(), "`model` is required")?;
    let bearer = headers.get("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let mut seen = Seen {
        model: text(&body["model"]).to_owned(),
        key: bearer.map(str::to_owned).or(headers.get("x-api-key").cloned()),
        headers,
        ..Seen::default()
    };
    read_body(wire, &body, &mut seen)?;
    require(seen.max_tokens != Some(0), "the output limit must be positive")?;
    seen.check_turns(!matches!(wire, Wire::Vllm | Wire::LlamaCpp | Wire::Ollama))?;
    Ok(Seen { body, ..seen })
}

fn events(wire: Wire, answer: &Answer) -> String {
    let events = match wire {
        Wire::Anthropic => anthropic::events(answer),
        Wire::Responses => responses::events(answer),
        _ => chat::events(wire, answer),
    };
    let keep_alive = if wire == Wire::OpenRouter { ": OPENROUTER PROCESSING\n\n" } else { "" };
    let frames =
        events.suffering(answer.fault).into_iter().map(|event| match (&event, &event["type"]) {
            (Value::String(marker), _) => format!("data: {marker}\n\n"),
            (_, Value::String(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("{keep_alive}data: {event}\n\n"),
        });
    frames.collect()
}
