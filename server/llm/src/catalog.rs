//! The table of short names, and what a name stands for.

use std::{collections::BTreeMap, path::PathBuf, sync::LazyLock};

use serde::{Deserialize, Serialize};

use crate::{
    Error, ErrorKind, Prices,
    provider::{LOCAL, PROVIDERS},
};

/// A `[models.NAME]` table. It can name an address, a key and a program, so it must come from the
/// user's own settings and never from a project's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelEntry {
    /// Sets the wire format and the defaults for the rest. `local` if left out.
    pub provider: Option<String>,
    /// The provider's name for the model. The table's name if left out.
    pub id: Option<String>,
    /// The base address. The provider's usual key is not sent there unless `key_variable` names it.
    pub url: Option<String>,
    pub key_variable: Option<String>,
    /// A header that carries the bare key, in place of `Authorization: Bearer`.
    pub key_header: Option<String>,
    /// The `anthropic-version` header, for gateways that need an older one.
    pub api_version: Option<String>,
    /// The path of a command-line back end.
    pub program: Option<PathBuf>,
    pub context: Option<u64>,
    pub max_output: Option<u64>,
    pub prices: Option<Prices>,
    pub tools: Option<bool>,
    /// `false` leaves out the reasoning and effort fields, which older models refuse.
    pub reasoning: Option<bool>,
    /// Replaces [`Options::idle_timeout`](crate::Options::idle_timeout).
    pub timeout_seconds: Option<u64>,
    /// Replaces [`Options::retries`](crate::Options::retries).
    pub retries: Option<usize>,
}

impl ModelEntry {
    /// Fills the gaps from the built-in entry of the same name.
    fn over(mut self, base: &Self) -> Self {
        if self.provider.is_some() && self.provider != base.provider {
            return self;
        }
        self.provider.clone_from(&base.provider);
        // Sizes and prices describe one model, so they do not carry over to another id.
        if self.id.is_none() || self.id == base.id {
            self.id.clone_from(&base.id);
            self.context = self.context.or(base.context);
            self.max_output = self.max_output.or(base.max_output);
            self.prices = self.prices.or(base.prices);
        }
        self
    }
}

static BUILT_IN: LazyLock<BTreeMap<String, ModelEntry>> = LazyLock::new(|| {
    toml::from_str(include_str!("models.toml")).expect("the embedded models are valid")
});

/// The built-in names and the user's. The default has only the former.
#[derive(Clone, Debug)]
pub struct Catalog {
    models: BTreeMap<String, ModelEntry>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new([])
    }
}

impl Catalog {
    pub fn new(user_models: impl IntoIterator<Item = (String, ModelEntry)>) -> Self {
        let mut models = BUILT_IN.clone();
        for (name, entry) in user_models {
            let entry = match BUILT_IN.get(&name) {
                Some(base) => entry.over(base),
                None => entry,
            };
            models.insert(name, entry);
        }
        Self { models }
    }

    pub fn models(&self) -> &BTreeMap<String, ModelEntry> {
        &self.models
    }

    /// Every variable that may hold a key, for keeping them from child processes.
    pub fn key_variables(&self) -> Vec<String> {
        let usual = PROVIDERS.values().map(|provider| &provider.key_variable);
        let named = self.models.values().map(|entry| &entry.key_variable);
        let mut variables: Vec<_> = usual.chain(named).flatten().cloned().collect();
        variables.sort();
        variables.dedup();
        variables
    }

    /// The program behind a command-line back end.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let entry = self.resolve(name, false).ok()?;
        entry.program.or(PROVIDERS.get(entry.provider.as_deref()?)?.program.clone())
    }

    pub(crate) fn resolve(&self, name: &str, has_provider_url: bool) -> Result<ModelEntry, Error> {
        if let Some(entry) = self.models.get(name) {
            return Ok(entry.clone());
        }
        // Servers have ids such as `openai/gpt-oss-20b`, so a prefix means nothing here.
        if has_provider_url && !name.is_empty() {
            return Ok(entry_for(LOCAL, name));
        }
        match name.split_once('/') {
            Some((provider, id)) if PROVIDERS.contains_key(provider) && !id.is_empty() => {
                Ok(entry_for(provider, id))
            }
            _ => Err(Error::new(
                ErrorKind::UnknownModel,
                format!(
                    "There is no model named `{name}`. Use one of {}; or PROVIDER/ID, where \
                     PROVIDER is one of {}; or give your server's address with --provider-url.",
                    names(&self.models),
                    names(&PROVIDERS),
                ),
            )),
        }
    }
}

/// A model given by its id has the sizes and prices of its built-in entry, if there is one.
fn entry_for(provider: &str, id: &str) -> ModelEntry {
    let bare = ModelEntry {
        provider: Some(provider.to_owned()),
        id: Some(id.to_owned()),
        ..ModelEntry::default()
    };
    let same = |known: &&ModelEntry| known.provider == bare.provider && known.id == bare.id;
    BUILT_IN.values().find(same).cloned().unwrap_or(bare)
}

pub(crate) fn names<T>(table: &BTreeMap<String, T>) -> String {
    let names: Vec<_> = table.keys().map(String::as_str).collect();
    names.join(", ")
}
