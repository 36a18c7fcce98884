//! The providers, read from `providers.toml`.

use std::{collections::BTreeMap, path::PathBuf, sync::LazyLock};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::ErrorKind;

/// The provider of a server that the user runs or names by its address.
pub(crate) const LOCAL: &str = "local";

pub(crate) static PROVIDERS: LazyLock<BTreeMap<String, Provider>> = LazyLock::new(|| {
    toml::from_str(include_str!("providers.toml")).expect("the embedded providers are valid")
});

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wire {
    Anthropic,
    Responses,
    #[default]
    Chat,
    ClaudeCode,
    Codex,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Provider {
    pub wire: Wire,
    pub url: Option<String>,
    pub program: Option<PathBuf>,
    pub key_variable: Option<String>,
    /// Environment variables that belong to this command line and are hidden from the others.
    pub variable_prefixes: Vec<String>,
    /// Assumed for a model that has no entry.
    pub context: u64,
    pub max_output: u64,
    /// Added to every request.
    pub fields: Map<String, Value>,
    /// Added unless the model's entry turns reasoning off.
    pub reasoning_fields: Map<String, Value>,
    /// Added when tools are offered.
    pub tool_fields: Map<String, Value>,
    /// Where the effort goes, as a dotted path.
    pub effort_field: Option<String>,
    pub cache_key_field: Option<String>,
    /// The tool that turns on the provider's web search.
    pub search_tool: Option<Value>,
    /// Tool-call ids must be nine letters or digits.
    pub nine_character_ids: bool,
    /// Reasoning may arrive in the text, between `<think>` tags.
    pub think_tags: bool,
    /// Codes that mean something only to this provider.
    pub error_codes: BTreeMap<String, ErrorKind>,
}
