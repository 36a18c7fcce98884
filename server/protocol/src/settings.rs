use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Flags over the project's `amends.toml` over the user's config file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How long automation may search for one hole.
    pub time_per_sorry: Time,
    /// Write conditional proofs too.
    pub assume_sorries: bool,
    pub automation: bool,
    /// Let Lake rebuild imports that are out of date.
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
}

impl Settings {
    /// All that a project may set. A cloned project must not choose where data or money goes.
    pub const PROJECT_KEYS: [&str; 5] =
        ["time_per_sorry", "assume_sorries", "automation", "allowed_axioms", "allow_native"];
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
        }
    }
}

/// The fastest way to run Lean that may be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckerKind {
    Native,
    Interpreted,
    Plain,
}

/// A length of time, written `20s`, `1.5m`, `1h 30m`, or as a number of seconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "WrittenTime", into = "String")]
pub struct Time(pub Duration);

#[derive(Deserialize)]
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
