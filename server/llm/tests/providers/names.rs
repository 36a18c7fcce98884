//! Names, tables and keys.

use amends_llm::{Effort, ErrorKind, Tools, connect};
use amends_mock_providers::Answer;

use super::*;

#[test]
fn a_provider_url_gets_the_whole_name_and_no_key() {
    let tables = catalog("[models.mine]\nprovider = 'mistral'\nkey_variable = 'MY_KEY'");
    for (wire, name, id) in [
        (Wire::Vllm, "openai/gpt-oss-20b", "openai/gpt-oss-20b"),
        (Wire::Anthropic, "sonnet", "claude-sonnet-5-6"),
        (Wire::Mistral, "mine", "mine"),
    ] {
        for ending in ["/v1", "/v1/", ""] {
            let mock = Mock::start(wire, [Answer::text("rfl")]);
            let url = mock.url().replace("/v1", ending);
            ask(&connect(name, Some(&url), &tables, &all_keys).unwrap(), &question()).unwrap();
            assert_eq!(mock.requests()[0].model, id);
            assert!(!format!("{:?}", mock.requests()).contains(KEY));
        }
    }
}

#[test]
fn a_table_with_an_address_gets_only_the_key_that_it_names() {
    for (lines, header) in [
        ("", None),
        ("key_variable = 'MY_KEY'", Some("authorization")),
        ("key_variable = 'MY_KEY'\nkey_header = 'x-api-key'", Some("x-api-key")),
    ] {
        let mock = Mock::start(Wire::Anthropic, [Answer::text("rfl")]);
        ask(&model_with(&mock, lines, quick()), &question()).unwrap();
        let headers = mock.requests().remove(0).headers;
        let carrier = headers.iter().find(|(_, value)| value.contains(KEY));
        assert_eq!(carrier.map(|(name, _)| name.as_str()), header);
    }
}

#[test]
fn a_user_table_amends_a_built_in_one() {
    let tables = catalog("[models.sonnet]\nmax_output = 9\n[models.opus]\nid = 'newer'");
    let info = |name| connect(name, None, &tables, &all_keys).unwrap().info().clone();
    assert_eq!((info("sonnet").max_output_tokens, info("sonnet").context_tokens), (9, 1_000_000));
    assert_eq!((&*info("opus").provider, info("opus").prices), ("anthropic", None));
    assert_eq!(info("anthropic/claude-sonnet-5-6").prices, info("sonnet").prices);
    assert_eq!(info("openrouter/a/b").id, "a/b");
    assert_eq!(info("codex/any").tools, Tools::Mcp);
}

#[test]
fn a_table_can_turn_tools_and_reasoning_off() {
    let mock = Mock::start(Wire::Responses, [Answer::text("rfl")]);
    let model = model_with(&mock, "tools = false\nreasoning = false", quick());
    assert_eq!(ask(&model, &question_with_tools()).unwrap_err().kind, ErrorKind::ToolsUnsupported);
    ask(&model, &Request { effort: Some(Effort::Max), ..question() }).unwrap();
    assert!(mock.requests()[0].body["reasoning"].is_null());
}

#[test]
fn a_wrong_choice_is_explained_before_anything_is_sent() {
    let tables = catalog(
        "[models.a]\nprovider = 'nobody'\n[models.b]\nprices = { input = -1, output = 1 }\n\
         [models.c]\nkey_variable = 'sk-secret'",
    );
    for (name, url, kind, advice) in [
        ("sonet", None, ErrorKind::UnknownModel, "sonnet"),
        ("sonnet", None, ErrorKind::Authentication, "Set ANTHROPIC_API_KEY"),
        ("leanstral", None, ErrorKind::Setup, "--provider-url"),
        ("x", Some("localhost:8000"), ErrorKind::Setup, "http://"),
        ("x", Some("http://me:secret@localhost/v1"), ErrorKind::Setup, "key_variable"),
        ("a", None, ErrorKind::Setup, "openrouter"),
        ("b", None, ErrorKind::Setup, "negative"),
        ("c", None, ErrorKind::Setup, "not the key"),
    ] {
        let error = connect(name, url, &tables, &|_: &str| None).err().unwrap();
        assert_eq!(error.kind, kind, "{error}");
        assert!(error.message.contains(advice) && !error.message.contains("secret"), "{error}");
    }
}
