//! Reads the layers of settings.

use std::path::{Path, PathBuf};

use amends_lean::{Project, read_text_file, warn_once};
use amends_protocol::{GivenKeys, Settings};
use toml::{Table, Value};

use crate::{Error, Result};

const PROJECT_FILE: &str = "amends.toml";

#[derive(Debug, Clone, Default)]
pub struct Config {
    user: Table,
    /// What an editor set, which overrides the user's file.
    editor: Table,
    keys: GivenKeys,
    flags: Table,
}

impl Config {
    /// The user's config file, under `flags`, which serializes to some fields of [`Settings`].
    pub fn load(flags: impl serde::Serialize) -> Result<Config> {
        let user =
            Config::user_file().map(|path| read_table(&path)).transpose()?.unwrap_or_default();
        let models = user.get("models").and_then(Value::as_table).into_iter().flatten();
        let variables = models.filter_map(|(_, model)| model.get("key_variable")?.as_str());
        amends_lean::withhold_variables(variables.map(str::to_owned));
        let flags = Table::try_from(flags).map_err(|error| Error::Input(error.to_string()))?;
        Ok(Config { user, flags, ..Config::default() })
    }

    /// The same flags, on the user's file as it is now and under an editor's settings and keys.
    pub fn for_editor(&self, settings: impl serde::Serialize, keys: GivenKeys) -> Result<Config> {
        let place = Path::new("the editor's settings");
        let editor = Table::try_from(settings)
            .map_err(|error| Error::Settings(place.to_owned(), error.to_string()))?;
        parse(editor.clone(), place)?;
        Ok(Config { editor, keys, ..Config::load(&self.flags)? })
    }

    /// Puts the settings of a run that is resumed under the flags.
    pub fn resuming(mut self, mut saved: Table) -> Config {
        // A newly named model must not be sent to the old one's address.
        if ["model", "planner_model", "worker_model"]
            .iter()
            .any(|key| self.flags.contains_key(*key))
        {
            saved.retain(|key, _| !key.ends_with("model") && key != "provider_url");
        }
        self.flags = saved.into_iter().chain(self.flags).collect();
        self
    }

    pub fn user_file() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("amends").join("config.toml"))
    }

    /// The settings outside any project.
    pub fn user_settings(&self) -> Result<Settings> {
        self.merge(Table::new(), Path::new(PROJECT_FILE))
    }

    /// The settings for the file or folder at `path`.
    pub fn settings(&self, path: &Path) -> Result<Settings> {
        let project = self.flags.get("lean_project").and_then(|root| root.as_str()).map(Path::new);
        let file = Project::root_of(project.unwrap_or(path)).join(PROJECT_FILE);
        let mut project = read_table(&file)?;
        project.retain(|key, _| {
            let is_allowed = Settings::PROJECT_KEYS.contains(&key);
            if !is_allowed {
                let allowed = Settings::PROJECT_KEYS.join(", ");
                warn_once(format!(
                    "{}: {key:?} is ignored; a project may set only {allowed}",
                    file.display()
                ));
            }
            is_allowed
        });
        self.merge(project, &file)
    }

    /// What the project at `root` sets and may not.
    pub fn ignored_keys(root: &Path) -> Vec<String> {
        let keys = read_table(&root.join(PROJECT_FILE)).into_iter().flatten().map(|(key, _)| key);
        keys.filter(|key| !Settings::PROJECT_KEYS.contains(&&**key)).collect()
    }

    fn merge(&self, project: Table, project_file: &Path) -> Result<Settings> {
        // Each layer is checked alone, so that an error names the right file.
        parse(project.clone(), project_file)?;
        let user_file = Config::user_file().unwrap_or_default();
        let mut merged = Table::new();
        for layer in [self.user.clone(), self.editor.clone(), project, self.flags.clone()] {
            // A model that is named here takes every role, or text would go to one that was not.
            if layer.contains_key("model") {
                merged.retain(|key, _| !key.ends_with("_model"));
            }
            merged.extend(layer);
        }
        let mut settings = parse(merged, &user_file)?;
        // Likewise, only a flag sends a model elsewhere than its own table says.
        let has_url =
            |name| settings.models.get(name).is_some_and(|model| model["url"].is_string());
        let named = [&settings.model, &settings.planner_model, &settings.worker_model];
        if settings.names_model()
            && named.into_iter().flatten().all(has_url)
            && !self.flags.contains_key("provider_url")
        {
            settings.provider_url = None;
        }
        Ok(Settings { keys: self.keys.clone(), ..settings })
    }
}

fn parse(table: Table, path: &Path) -> Result<Settings> {
    let invalid = |error: toml::de::Error| {
        Error::Settings(path.to_owned(), error.to_string().replace('\n', " "))
    };
    let settings: Settings = table.try_into().map_err(invalid)?;
    settings.objection().map_or(Ok(settings), |objection| Err(Error::Input(objection.to_owned())))
}

fn read_table(path: &Path) -> Result<Table> {
    match read_text_file(path) {
        Err(amends_lean::Error::Missing(_)) => Ok(Table::new()),
        text => text?
            .parse()
            .map_err(|error: toml::de::Error| Error::Settings(path.to_owned(), error.to_string())),
    }
}
