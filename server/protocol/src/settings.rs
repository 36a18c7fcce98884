use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Flags over the project's `amends.toml` over the user's config file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long automation may search for one hole.
    pub time_per_sorry: Time,
    /// Write conditional proofs too.
    pub assume_sorries: bool,
    pub automation: bool,
    /// Let Lake fetch missing dependencies, and rebuild imports that are out of date.
    pub build: bool,
    /// Axioms that count as proved, beside Lean's standard three.
    pub allowed_axioms: Vec<String>,
    /// Accept `native_decide` and `bv_decide`, which trust the compiler.
    pub allow_native: bool,
    /// Private memory for all checkers together; half of the machine's if not set.
    pub memory_mb: Option<u64>,
    /// How long an unused checker stays.
    pub idle_time: Time,
    pub checker: CheckerKind,
    /// The Lake project for a file that lies outside it.
    pub lean_project: Option<PathBuf>,

    pub model: Option<String>,
    pub planner_model: Option<String>,
    /// Also repairs and verifies.
    pub worker_model: Option<String>,
    pub provider_url: Option<String>,
    /// Short names for models, beside the built-in ones.
    pub models: BTreeMap<String, serde_json::Value>,
    pub effort: Option<String>,
    /// Advice for every prompt.
    pub hint: Option<String>,
    /// Files with the user's own instructions for the models.
    pub additional_skill: Vec<PathBuf>,
    /// How many files are worked on at once.
    pub agents: NonZeroUsize,
    /// Let the model reorder the files of a project.
    pub reorder: bool,

    /// The three budgets hold for a whole command, or for one request from an editor.
    pub max_time: Time,
    /// Output tokens, which include reasoning.
    pub max_tokens: u64,
    /// US dollars, for the calls whose cost is known.
    pub max_cost: f64,
    /// The part of a run's budget after which it only concludes.
    pub conclude_after: f64,
    /// How many calls to models may begin in a minute; no limit if not set.
    pub requests_per_minute: Option<f64>,
    pub on_rate_limited: Patience,
    /// What to do when the provider's credit or allowance is used up.
    pub on_budget_out: Patience,

    pub repair_rounds: usize,
    pub planner: bool,
    /// How many workers run at once.
    pub parallelism: NonZeroUsize,
    pub verifier: bool,
    /// Keeps the planner from searching the literature.
    pub isolation: bool,
    pub arxiv_url: Option<String>,
    /// Characters of earlier results that the planner sees; 0 goes by the model's context.
    pub history_budget: usize,
    /// Put lemmas from the search index into prompts.
    pub premises: bool,
    #[serde(skip)]
    pub keys: GivenKeys,

    /// In an editor, a proof that only replaces its hole lands without asking.
    pub auto_apply: bool,
    /// In an editor, each step of the planner waits for approval.
    pub approve_steps: bool,
    /// In an editor, start the checker for a file with holes when typing pauses.
    pub warm: bool,
    /// No further file is warmed once the checkers hold this much private memory.
    pub warm_memory_mb: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Patience {
    Backoff,
    Exit,
}

impl Settings {
    /// All that a project may set. A cloned project must not choose where data or money goes.
    pub const PROJECT_KEYS: [&str; 5] =
        ["time_per_sorry", "assume_sorries", "automation", "allowed_axioms", "allow_native"];

    /// The JSON Schema of the user's config file, or of a project's `amends.toml`.
    pub fn schema(for_project: bool) -> serde_json::Value {
        let mut schema = schemars::schema_for!(Settings).to_value();
        if let Some(properties) = schema["properties"].as_object_mut().filter(|_| for_project) {
            properties.retain(|key, _| Settings::PROJECT_KEYS.contains(&key.as_str()));
        }
        schema
    }

    pub fn without_models(self) -> Settings {
        Settings { model: None, planner_model: None, worker_model: None, ..self }
    }

    pub fn names_model(&self) -> bool {
        self.model.is_some() || self.planner_model.is_some() || self.worker_model.is_some()
    }

    /// What is wrong with values that have the right type.
    pub fn objection(&self) -> Option<&'static str> {
        if !(self.max_cost.is_finite() && self.max_cost >= 0.0) {
            Some("`max_cost` must be a finite number of US dollars")
        } else if !(self.conclude_after > 0.0 && self.conclude_after <= 1.0) {
            Some("`conclude_after` must be above 0 and at most 1")
        } else if self.requests_per_minute.is_some_and(|rate| !(0.001..=1e6).contains(&rate)) {
            Some("`requests_per_minute` must be between 0.001 and a million")
        } else {
            None
        }
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            time_per_sorry: Time(Duration::from_secs(20)),
            assume_sorries: false,
            automation: true,
            build: false,
            allowed_axioms: Vec::new(),
            allow_native: false,
            memory_mb: None,
            idle_time: Time(Duration::from_secs(600)),
            checker: CheckerKind::Native,
            lean_project: None,
            model: None,
            planner_model: None,
            worker_model: None,
            provider_url: None,
            models: BTreeMap::new(),
            effort: None,
            hint: None,
            additional_skill: Vec::new(),
            agents: NonZeroUsize::MIN,
            reorder: false,
            max_time: Time(Duration::from_secs(60 * 60)),
            max_tokens: 500_000,
            max_cost: 5.0,
            conclude_after: 0.95,
            requests_per_minute: None,
            on_rate_limited: Patience::Backoff,
            on_budget_out: Patience::Exit,
            repair_rounds: 4,
            planner: true,
            parallelism: NonZeroUsize::MIN.saturating_add(2),
            verifier: true,
            isolation: true,
            arxiv_url: None,
            history_budget: 0,
            premises: true,
            keys: GivenKeys::default(),
            auto_apply: true,
            approve_steps: false,
            warm: true,
            warm_memory_mb: 2048,
        }
    }
}

/// The fastest way to run Lean that may be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckerKind {
    Native,
    Interpreted,
    Plain,
}

/// A length of time, written `20s`, `1.5m`, `1h 30m`, or as a number of seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenTime", into = "String")]
pub struct Time(pub Duration);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a time such as \"20s\"")]
enum WrittenTime {
    Seconds(f64),
    Text(String),
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Time, String> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
        let time = match text.parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        time.filter(|time| !time.is_zero() && *time <= YEAR).map(Time).ok_or_else(|| {
            format!("`{text}` is not a time above zero and up to a year, such as 20s or 4h")
        })
    }
}

impl TryFrom<WrittenTime> for Time {
    type Error = String;

    fn try_from(written: WrittenTime) -> Result<Time, String> {
        match written {
            WrittenTime::Seconds(seconds) => seconds.to_string().parse(),
            WrittenTime::Text(text) => text.parse(),
        }
    }
}

impl From<Time> for String {
    fn from(time: Time) -> String {
        time.to_string()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(formatter)
    }
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ModelChoice {
    /// The value for the setting `model`.
    pub name: String,
    /// Its provider, id and prices.
    pub detail: String,
    /// The name under which `amends/configure` takes its key, if it uses one.
    pub key_variable: Option<String>,
    /// Whether the server has that key already.
    pub has_key: bool,
    /// It needs the setting `provider_url`.
    pub needs_url: bool,
}

/// Keys that an editor gave, by the name of their variable. They are never shown or saved.
#[derive(Clone, Default, PartialEq)]
pub struct GivenKeys(pub BTreeMap<String, String>);

impl fmt::Debug for GivenKeys {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.0.keys()).finish()
    }
}
