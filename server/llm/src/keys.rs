//! Where keys come from, and how they stay out of everything else.

use crate::{Error, ErrorKind};

/// Looks a key up by the name of its environment variable. Closures implement this.
pub trait Keys {
    fn get(&self, variable: &str) -> Option<String>;
}

impl<F: Fn(&str) -> Option<String>> Keys for F {
    fn get(&self, variable: &str) -> Option<String> {
        self(variable)
    }
}

/// The environment of this process.
#[derive(Clone, Copy, Debug)]
pub struct EnvKeys;

impl Keys for EnvKeys {
    fn get(&self, variable: &str) -> Option<String> {
        std::env::var(variable).ok()
    }
}

/// Anything shorter is a placeholder such as `EMPTY`, and hiding it would garble ordinary text.
const SHORTEST_SECRET: usize = 8;

/// Has neither `Debug` nor `Serialize`, so that it cannot be logged or saved by accident.
#[derive(Clone)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn look_up(keys: &dyn Keys, variable: &str) -> Result<Option<Self>, Error> {
        let value = keys.get(variable).unwrap_or_default();
        let value = value.trim();
        if !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = format!("{variable} has characters that no key has. Copy the key again.");
            return Err(Error::new(ErrorKind::Authentication, message));
        }
        Ok((!value.is_empty()).then(|| Self(value.to_owned())))
    }

    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }
}

/// Removes the key from text in which a provider may have echoed it.
pub(crate) fn redact(key: Option<&Key>, text: &str) -> String {
    match key {
        Some(Key(key)) if key.len() >= SHORTEST_SECRET => text.replace(key, "[key]"),
        _ => text.to_owned(),
    }
}
