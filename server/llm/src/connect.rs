//! From a name to a model. The choice of which key goes where is made here alone.

use std::{sync::Arc, time::Duration};

use crate::{
    Catalog, Error, ErrorKind, Keys, Model, ModelEntry, ModelInfo, Options, Tools,
    catalog::names,
    cli::CliBackend,
    driver::{Backend, Driver},
    http::HttpBackend,
    keys::Key,
    net,
    provider::{LOCAL, PROVIDERS, Provider, Wire},
};

/// [`connect_with`] the default options.
pub fn connect(
    name: &str,
    provider_url: Option<&str>,
    catalog: &Catalog,
    keys: &dyn Keys,
) -> Result<Arc<dyn Model>, Error> {
    connect_with(name, provider_url, catalog, keys, Options::default())
}

/// Resolves `name` and looks up its key. Nothing is sent or started until the first call.
///
/// `provider_url` replaces the model's address and never receives a key. With it, a name that is
/// not in the catalog is passed whole to a Chat Completions server.
pub fn connect_with(
    name: &str,
    provider_url: Option<&str>,
    catalog: &Catalog,
    keys: &dyn Keys,
    mut options: Options,
) -> Result<Arc<dyn Model>, Error> {
    let entry = catalog.resolve(name, provider_url.is_some())?;
    let (provider, info) = describe(name, &entry)?;
    options.retries = entry.retries.unwrap_or(options.retries);
    if let Some(seconds) = entry.timeout_seconds {
        options.idle_timeout = Duration::from_secs(seconds);
    }

    let key_variable = key_variable(provider, &entry, provider_url);
    let key = match key_variable {
        Some(variable) => Key::look_up(keys, variable)?,
        None => None,
    };
    let url = provider_url.or(entry.url.as_deref());
    let backend: Box<dyn Backend> = if let Some(usual_program) = &provider.program {
        if url.is_some() {
            return Err(Error::setup(format!(
                "`{name}` runs a program, so it takes no address. Remove --provider-url or `url`."
            )));
        }
        let program = entry.program.as_ref().unwrap_or(usual_program);
        Box::new(CliBackend::new(provider, program, key, catalog))
    } else {
        let Some(url) = url.or(provider.url.as_deref()) else {
            return Err(Error::setup(format!(
                "`{name}` runs on a server of your own. Give its address with --provider-url, \
                 or set `url` in the model's table."
            )));
        };
        if let (Some(variable), None) = (key_variable, &key) {
            return Err(missing_key(name, variable, provider));
        }
        let key = key_variable.map(str::to_owned).zip(key);
        let url = net::parse_url(url)?;
        Box::new(HttpBackend::new(provider, &entry, url, key)?)
    };
    Ok(Arc::new(Driver { info, options, backend }))
}

/// A provider's usual key goes only to its usual address, unless the entry says otherwise.
fn key_variable<'a>(
    provider: &'a Provider,
    entry: &'a ModelEntry,
    provider_url: Option<&str>,
) -> Option<&'a str> {
    if provider_url.is_some() {
        return None;
    }
    let at_usual_address = entry.url.is_none() || entry.url == provider.url;
    let usual = provider.key_variable.as_deref();
    let named = entry.key_variable.as_deref();
    named.or(usual.filter(|_| at_usual_address))
}

impl ModelEntry {
    /// The variable of the key that it cannot do without, and whether it lacks an address.
    pub fn needs(&self) -> (Option<&str>, bool) {
        let provider = PROVIDERS.get(self.provider.as_deref().unwrap_or(LOCAL));
        provider.filter(|it| it.program.is_none()).map_or((None, false), |provider| {
            (key_variable(provider, self, None), self.url.is_none() && provider.url.is_none())
        })
    }
}

fn missing_key(name: &str, variable: &str, provider: &Provider) -> Error {
    let subscription = match provider.wire {
        Wire::Anthropic => " To use a Claude subscription instead, choose `claude-code/sonnet`.",
        Wire::Responses => " To use a ChatGPT subscription instead, choose `codex/MODEL`.",
        _ => "",
    };
    let message = format!("`{name}` needs a key. Set {variable}.{subscription}");
    Error::new(ErrorKind::Authentication, message)
}

fn describe(name: &str, entry: &ModelEntry) -> Result<(&'static Provider, ModelInfo), Error> {
    let wrong = |what: &str| Error::setup(format!("In the table of model `{name}`, {what}."));
    let provider_name = entry.provider.as_deref().unwrap_or(LOCAL);
    let provider = PROVIDERS
        .get(provider_name)
        .ok_or_else(|| wrong(&format!("`provider` must be one of {}", names(&PROVIDERS))))?;
    if entry.prices.is_some_and(|prices| !prices.are_valid()) {
        return Err(wrong("prices must be numbers that are not negative"));
    }
    if [entry.context, entry.max_output, entry.timeout_seconds].contains(&Some(0)) {
        return Err(wrong("sizes and the timeout must be above zero"));
    }
    // A key pasted in place of its variable's name would otherwise be shown in messages.
    let is_name = |text: &String| text.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    if !entry.key_variable.iter().all(is_name) {
        return Err(wrong("`key_variable` must be a name in capitals, not the key"));
    }
    let is_program = provider.program.is_some();
    if entry.program.is_some() && !is_program {
        return Err(wrong("`program` needs the provider claude-code or codex"));
    }

    let context_tokens = entry.context.unwrap_or(provider.context);
    let usual_output = provider.max_output.min(context_tokens.div_ceil(2));
    let info = ModelInfo {
        name: name.to_owned(),
        provider: provider_name.to_owned(),
        id: entry.id.as_deref().unwrap_or(name).to_owned(),
        context_tokens,
        max_output_tokens: entry.max_output.unwrap_or(usual_output),
        prices: entry.prices,
        tools: match entry.tools {
            Some(false) => Tools::None,
            _ if is_program => Tools::Mcp,
            _ => Tools::Calls,
        },
        web_search: is_program || provider.search_tool.is_some(),
    };
    Ok((provider, info))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_key_goes_only_to_the_usual_address() {
        let provider = &PROVIDERS["mistral"];
        let usual = ModelEntry::default();
        let moved = ModelEntry { url: Some("http://127.0.0.1/v1".into()), ..ModelEntry::default() };
        let flag = moved.url.as_deref();
        assert_eq!(key_variable(provider, &usual, None), Some("MISTRAL_API_KEY"));
        assert_eq!(key_variable(provider, &usual, flag), None);
        assert_eq!(key_variable(provider, &moved, None), None);
    }
}
