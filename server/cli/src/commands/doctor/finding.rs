//! One result of a check, in words that are safe to paste into a bug report.

use std::fmt::Display;

use amends_protocol::Settings;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// An optional part that is not set up.
    Off,
    /// It works, but slower or less well than it could.
    Degraded,
    Broken,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub name: String,
    pub status: Health,
    pub detail: String,
    /// The command that mends it, or else what to do. The detail may say it already.
    pub remedy: Option<String>,
}

impl Finding {
    pub fn new(status: Health, name: &str, detail: impl Display) -> Finding {
        Finding { name: name.to_owned(), status, detail: detail.to_string(), remedy: None }
    }

    pub fn ok(name: &str, detail: impl Display) -> Finding {
        Finding::new(Health::Ok, name, detail)
    }

    pub fn off(name: &str, detail: impl Display) -> Finding {
        Finding::new(Health::Off, name, detail)
    }

    pub fn degraded(name: &str, detail: impl Display) -> Finding {
        Finding::new(Health::Degraded, name, detail)
    }

    pub fn broken(name: &str, detail: impl Display) -> Finding {
        Finding::new(Health::Broken, name, detail)
    }

    pub fn mend(self, remedy: impl Display) -> Finding {
        Finding { remedy: Some(remedy.to_string()), ..self }
    }

    /// A parser's message quotes the line or the value at fault, which may be a pasted key.
    pub fn of_settings(name: &str, error: &amends_engine::Error) -> Finding {
        let text = error.to_string();
        let is_excerpt = |line: &&str| {
            line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
        };
        let text = text.lines().filter(|line| !is_excerpt(line)).collect::<Vec<_>>().join(": ");
        let parts = text
            .split('"')
            .enumerate()
            .map(|(index, part)| if index % 2 == 0 { part } else { "…" });
        Finding::broken(name, parts.collect::<Vec<_>>().join("\""))
    }

    pub fn without(mut self, secrets: &[String]) -> Finding {
        for text in [&mut self.name, &mut self.detail].into_iter().chain(&mut self.remedy) {
            secrets.iter().for_each(|secret| *text = text.replace(secret, "[key]"));
        }
        self
    }
}

/// The keys that Amends would use. Shorter values are placeholders, and part of ordinary words.
pub fn secrets(settings: Option<&Settings>) -> Vec<String> {
    let settings = settings.cloned().unwrap_or_default();
    let choices = amends_engine::model_choices(&settings)
        .or_else(|_| amends_engine::model_choices(&Settings::default()));
    let set = choices.into_iter().flatten().filter_map(|it| std::env::var(it.key_variable?).ok());
    let all = set.chain(settings.keys.0.into_values());
    all.map(|key| key.trim().to_owned()).filter(|key| key.len() >= 8).collect()
}
