//! Keeps keys from Lake and Lean, which run a project's own code.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

/// The environment is the whole process's, and so is this.
static WITHHELD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Marks environment variables as keys, whatever they are called.
pub fn withhold_variables(names: impl IntoIterator<Item = String>) {
    WITHHELD.lock().expect("not poisoned").extend(names);
}

pub(crate) fn without_keys(program: &Path) -> Command {
    let (mut command, withheld) = (Command::new(program), WITHHELD.lock().expect("not poisoned"));
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if withheld.contains(&upper)
            || ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| upper.contains(word))
        {
            command.env_remove(name);
        }
    }
    command
}
