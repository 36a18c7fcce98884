//! Drives every back end against the scripted providers.

mod arxiv;
mod failures;
mod names;
mod programs;
mod replies;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use amends_llm::{
    Catalog, Delta, Error, Model, ModelEntry, Options, Reply, Request, ToolSpec, connect_with,
};
use amends_mock_providers::{Mock, Wire};
use serde_json::json;

const KEY: &str = "test-key-0123456789";

fn every_wire() -> impl Iterator<Item = Wire> {
    Wire::HTTP.into_iter().chain(Wire::PROGRAMS)
}

fn catalog(tables: &str) -> Catalog {
    let mut file: BTreeMap<String, BTreeMap<String, ModelEntry>> = toml::from_str(tables).unwrap();
    Catalog::new(file.remove("models").unwrap_or_default())
}

/// Has a key under every name, so that one sent to the wrong place shows.
fn all_keys(_: &str) -> Option<String> {
    Some(KEY.to_owned())
}

fn quick() -> Options {
    Options { first_wait: Duration::ZERO, retries: 2, ..Options::default() }
}

fn model_with(mock: &Mock, more_lines: &str, options: Options) -> Arc<dyn Model> {
    let catalog = catalog(&(mock.model_table("mock") + more_lines));
    connect_with("mock", None, &catalog, &all_keys, options).unwrap()
}

fn model(mock: &Mock) -> Arc<dyn Model> {
    model_with(mock, "", quick())
}

fn question() -> Request {
    Request::new("You prove \"theorems\".\nBe brief.", "Show @foo: ∀ n, n ≤ n.")
}

fn question_with_tools() -> Request {
    let schema = json!({"type": "object", "properties": {"code": {"type": "string"}}});
    let tool = ToolSpec { name: "check".into(), description: "Checks code.".into(), schema };
    Request { tools: vec![tool], ..question() }
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

fn ask_watching(model: &Arc<dyn Model>, request: &Request) -> (Result<Reply, Error>, Vec<Delta>) {
    let mut deltas = Vec::new();
    let outcome = runtime().block_on(model.complete(request, &mut |delta| deltas.push(delta)));
    (outcome, deltas)
}

fn ask(model: &Arc<dyn Model>, request: &Request) -> Result<Reply, Error> {
    ask_watching(model, request).0
}

/// The text that a front end is left showing.
fn shown(deltas: &[Delta]) -> String {
    deltas.iter().fold(String::new(), |shown, delta| match delta {
        Delta::Text(text) => shown + text,
        Delta::Retry { .. } => String::new(),
        _ => shown,
    })
}
