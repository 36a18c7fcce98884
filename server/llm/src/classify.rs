//! What a provider's error means. Codes decide; words count only where a provider gives no code.

use serde_json::Value;

use crate::{Error, ErrorKind, provider::Provider};

/// Reads an error body, or an error event of a stream, which has no `status`.
pub(crate) fn classify(provider: &Provider, status: Option<u16>, body: &Value) -> Error {
    let error = body.get("error").filter(|e| !e.is_null()).unwrap_or(body);
    let words = describe(error);
    // OpenRouter and local servers repeat the status as the code, in streams too.
    let code_as_status = error["code"].as_u64().filter(|n| (400..600).contains(n));
    let status = status.or(code_as_status.map(|code| code as u16));

    let codes = ["/details/error_code", "/metadata/limit_source", "/code", "/type"];
    let by_code = codes.iter().find_map(|path| {
        let code = plain(error.pointer(path)?);
        let own = provider.error_codes.get(&code).copied();
        own.or_else(|| kind_of_code(&code))
    });
    let kind = match (by_code, status) {
        (Some(ErrorKind::BadRequest) | None, Some(status)) => {
            let by_status = kind_of_status(status);
            let is_plain = matches!(status, 401 | 402 | 429);
            kind_of_words(&words).filter(|_| !is_plain).unwrap_or(by_status)
        }
        (Some(ErrorKind::BadRequest), None) => {
            kind_of_words(&words).unwrap_or(ErrorKind::BadRequest)
        }
        // llama.cpp calls it a `server_error` when it was started without tools.
        (Some(ErrorKind::Transient) | None, _) => {
            kind_of_words(&words).unwrap_or(ErrorKind::Transient)
        }
        (Some(kind), _) => kind,
    };
    let message = match status {
        // Providers quote part of the refused key.
        Some(401) => "the provider refused the credentials (HTTP 401)".to_owned(),
        Some(status) if words.is_empty() => format!("HTTP {status}"),
        Some(status) => format!("HTTP {status}: {words}"),
        None => words,
    };
    Error::new(kind, message)
}

fn describe(error: &Value) -> String {
    let detail = error.get("message").or(error.get("detail"));
    let words = plain(detail.unwrap_or(error));
    // OpenRouter keeps the words of the provider behind it apart from its own.
    match error.pointer("/metadata/raw") {
        Some(raw) => format!("{words}: {}", plain(raw)),
        None => words,
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn kind_of_code(code: &str) -> Option<ErrorKind> {
    Some(match code {
        "insufficient_quota"
        | "credit_balance_exhausted"
        | "billing_error"
        | "enforced_spend_limit_reached"
        | "contract_spend_limit_reached" => ErrorKind::Quota,
        "rate_limit"
        | "rate_limit_error"
        | "rate_limit_exceeded"
        | "openrouter_in_flight_budget" => ErrorKind::RateLimited,
        "authentication_error"
        | "authentication_failed"
        | "permission_error"
        | "invalid_api_key" => ErrorKind::Authentication,
        "model_not_found" | "invalid_model" | "not_found_error" => ErrorKind::UnknownModel,
        "context_length_exceeded" | "exceed_context_size_error" | "request_too_large" => {
            ErrorKind::ContextOverflow
        }
        "overloaded_error" | "api_error" | "timeout_error" | "server_error" => ErrorKind::Transient,
        "invalid_request" | "invalid_request_error" | "invalid_prompt" => ErrorKind::BadRequest,
        policy if policy.ends_with("_policy") || policy.ends_with("_policy_violation") => {
            ErrorKind::BadRequest
        }
        _ => return None,
    })
}

pub(crate) fn kind_of_status(status: u16) -> ErrorKind {
    match status {
        401 | 403 => ErrorKind::Authentication,
        402 => ErrorKind::Quota,
        404 => ErrorKind::UnknownModel,
        413 => ErrorKind::ContextOverflow,
        429 => ErrorKind::RateLimited,
        408 | 409 | 500.. => ErrorKind::Transient,
        _ => ErrorKind::BadRequest,
    }
}

/// Failures that some provider reports under a general code, or under none.
const PHRASES: &[(&str, ErrorKind)] = &[
    ("prompt is too long", ErrorKind::ContextOverflow), // Anthropic
    ("maximum context length", ErrorKind::ContextOverflow), // vLLM, OpenRouter, Mistral
    ("context window", ErrorKind::ContextOverflow),     // Codex
    ("does not support tools", ErrorKind::ToolsUnsupported), // Ollama
    ("--enable-auto-tool-choice", ErrorKind::ToolsUnsupported), // vLLM
    ("requires --jinja", ErrorKind::ToolsUnsupported),  // llama.cpp
    ("support tool use", ErrorKind::ToolsUnsupported),  // OpenRouter
    ("function calling is not enabled", ErrorKind::ToolsUnsupported), // Mistral
    ("credit balance is too low", ErrorKind::Quota),    // Anthropic
    ("usage limit", ErrorKind::Quota),                  // Anthropic, Codex
    ("quota exceeded", ErrorKind::Quota),               // Codex
    ("key limit exceeded", ErrorKind::Quota),           // OpenRouter
    ("not a valid model", ErrorKind::UnknownModel),     // OpenRouter
    ("model is not supported", ErrorKind::UnknownModel), // Codex
];

fn kind_of_words(words: &str) -> Option<ErrorKind> {
    let words = words.to_lowercase();
    let found = PHRASES.iter().find(|(phrase, _)| words.contains(phrase));
    found.map(|(_, kind)| *kind)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::provider::PROVIDERS;

    #[track_caller]
    fn check(provider: &str, status: Option<u16>, error: Value, expected: ErrorKind) {
        let found = classify(&PROVIDERS[provider], status, &json!({ "error": error }));
        assert_eq!(found.kind, expected, "{found}");
    }

    #[test]
    fn codes_outrank_the_status() {
        let in_flight =
            json!({"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}});
        check("openrouter", Some(402), in_flight, ErrorKind::RateLimited);
        check("zai", Some(429), json!({"code": "1305"}), ErrorKind::Transient);
        check("zai", Some(429), json!({"code": "1308"}), ErrorKind::Quota);
        check("local", Some(429), json!({"code": "1308"}), ErrorKind::RateLimited);
    }

    #[test]
    fn words_do_not_outrank_a_clear_status() {
        let error = json!({"message": "Usage limit of 3 a minute"});
        check("local", Some(429), error, ErrorKind::RateLimited);
    }

    #[test]
    fn an_error_in_a_stream_is_transient_unless_it_says_more() {
        check("local", None, json!("oops"), ErrorKind::Transient);
        check("openrouter", None, json!({"code": 402}), ErrorKind::Quota);
        check("openai", None, json!({"code": "bio_policy"}), ErrorKind::BadRequest);
    }
}
