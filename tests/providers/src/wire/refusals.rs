//! How each provider words each refusal.

use serde_json::json;

use crate::{Refusal, Refusal::*, Wire, Wire::*};

/// The status, the provider's code if it has one, and its words.
pub(crate) fn details(wire: Wire, refusal: Refusal) -> (u16, &'static str, &'static str) {
    match (wire, refusal) {
        (Anthropic, Throttled) => (429, "rate_limit_error", "Slow down."),
        (Anthropic, Overloaded) => (529, "overloaded_error", "Overloaded"),
        (Anthropic, NoCredit) => (429, "rate_limit_error", "The cap is reached."),
        (Anthropic, UnknownModel) => (404, "not_found_error", "model: unknown"),
        (Anthropic | ClaudeCode, ContextOverflow) => {
            (400, "invalid_request_error", "prompt is too long")
        }
        (Responses, NoCredit) => (429, "insufficient_quota", "Check your plan."),
        (Responses, UnknownModel) => (400, "model_not_found", "No such model."),
        (Responses, ContextOverflow) => (400, "context_length_exceeded", "Too much input."),
        (OpenRouter, UnknownModel) => (400, "", "That is not a valid model ID"),
        (OpenRouter, NoTools) => (404, "", "No endpoints found that support tool use."),
        (Mistral, UnknownModel) => (400, "invalid_model", "Invalid model"),
        (Zai, Throttled) => (429, "1302", "Too many at once."),
        (Zai, NoCredit) => (429, "1113", "Please recharge."),
        (Zai, ContextOverflow) => (400, "1261", "Too much input."),
        (Vllm, NoTools) => (400, "", "\"auto\" tool choice requires --enable-auto-tool-choice"),
        (LlamaCpp, NoTools) => (500, "server_error", "tools param requires --jinja flag"),
        (LlamaCpp, ContextOverflow) => (400, "exceed_context_size_error", "Too much input."),
        (_, Throttled) => (429, "", "Slow down."),
        (_, Overloaded) => (503, "", "Busy."),
        (_, BadKey) => (401, "", "Unknown key."),
        (_, NoCredit) => (402, "", "Insufficient credits."),
        (_, UnknownModel) => (404, "", "No such model."),
        (_, ContextOverflow) => (400, "", "This is more than the maximum context length."),
        (_, NoTools) => (400, "", "This model does not support tools."),
    }
}

pub(crate) fn http(wire: Wire, refusal: Refusal) -> (u16, String) {
    let (status, code, message) = details(wire, refusal);
    let body = match wire {
        Anthropic => {
            let details = (refusal == NoCredit)
                .then(|| json!({"error_code": "enforced_spend_limit_reached"}));
            json!({"type": "error", "error": {"type": code, "message": message, "details": details}})
        }
        Responses => {
            json!({"error": {"type": "invalid_request_error", "code": code, "message": message}})
        }
        Zai => json!({"error": {"code": code, "message": message}}),
        Mistral => json!({"object": "error", "type": code, "message": message}),
        _ => json!({"error": {"code": status, "type": code, "message": message}}),
    };
    (status, body.to_string())
}
