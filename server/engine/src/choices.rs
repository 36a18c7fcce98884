//! The models that a user can choose by name.

use amends_llm::{Catalog, Keys, ModelEntry};
use amends_protocol::{ModelChoice, Settings};

use crate::{Config, Error, Result};

pub(crate) fn catalog(settings: &Settings) -> Result<Catalog> {
    let entry = |(name, table): (&String, &serde_json::Value)| {
        let file = || Config::user_file().unwrap_or_default();
        let invalid = |error| Error::Settings(file(), format!("models.{name}: {error}"));
        Ok((name.clone(), serde_json::from_value::<ModelEntry>(table.clone()).map_err(invalid)?))
    };
    Ok(Catalog::new(settings.models.iter().map(entry).collect::<Result<Vec<_>>>()?))
}

/// The keys that an editor gave, and then the environment.
pub(crate) fn keys(settings: &Settings) -> impl Keys {
    |variable: &str| {
        settings.keys.0.get(variable).cloned().or_else(|| amends_llm::EnvKeys.get(variable))
    }
}

/// The program that the model called `name` runs, if it is no server.
pub fn model_program(settings: &Settings, name: &str) -> Option<std::path::PathBuf> {
    catalog(settings).ok()?.program(name)
}

/// The user's own come first.
pub fn model_choices(settings: &Settings) -> Result<Vec<ModelChoice>> {
    let choice = |(name, entry): (&String, &ModelEntry)| {
        let (key_variable, needs_url) = entry.needs();
        let provider = entry.provider.as_deref().unwrap_or("local");
        let prices = entry
            .prices
            .map(|it| format!(" · ${} in, ${} out a million tokens", it.input, it.output));
        ModelChoice {
            name: name.clone(),
            detail: format!(
                "{provider}/{}{}",
                entry.id.as_ref().unwrap_or(name),
                prices.unwrap_or_default()
            ),
            has_key: key_variable
                .is_some_and(|it| keys(settings).get(it).is_some_and(|key| !key.is_empty())),
            key_variable: key_variable.map(str::to_owned),
            needs_url,
        }
    };
    let mut choices = catalog(settings)?.models().iter().map(choice).collect::<Vec<_>>();
    choices.sort_by_key(|choice| (!settings.models.contains_key(&choice.name), choice.needs_url));
    Ok(choices)
}
