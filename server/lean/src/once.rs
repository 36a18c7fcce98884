//! Warnings whose cause is met again for every file.

use std::collections::BTreeSet;
use std::sync::Mutex;

pub fn warn_once(message: String) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if GIVEN.lock().expect("not poisoned").insert(message.clone()) {
        tracing::warn!("{message}");
    }
}
