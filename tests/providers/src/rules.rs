//! A script that a test in another language steers through files.
//!
//! `rules.json` in the folder is read at each request. It is a list, of which the first rule that
//! fits gives the answer. Each request is appended to `requests.jsonl` as `{ system, text }`.
//!
//! | Field | Meaning |
//! |---|---|
//! | `when`, `unless` | Strings that must all be in the request, and strings of which none may be. |
//! | `text`, `reasoning`, `calls` | The answer. A call is `[tool, arguments]`. |
//! | `gate` | The answer waits until a file of this name is in the folder. |
//! | `hang` | After its content the answer goes silent, until the client leaves. |

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Answer, Script, Seen, items, text};

impl Script {
    pub fn from_folder(folder: PathBuf) -> Self {
        Self::from_fn(move |seen| answer(&folder, seen))
    }
}

fn answer(folder: &Path, seen: &Seen) -> Answer {
    let log = File::options().create(true).append(true).open(folder.join("requests.jsonl"));
    let line = format!("{}\n", json!({ "system": seen.system, "text": seen.all_text() }));
    log.unwrap().write_all(line.as_bytes()).unwrap();

    let rules: Value =
        serde_json::from_slice(&fs::read(folder.join("rules.json")).unwrap()).unwrap();
    let request = format!("{}\n{}", seen.system, seen.all_text());
    let has = |words: &Value| request.contains(text(words));
    let fits = |rule: &&Value| {
        items(&rule["when"]).iter().all(has) && !items(&rule["unless"]).iter().any(has)
    };
    let Some(rule) = items(&rules).iter().find(fits) else {
        return Answer::raw(400, "no rule fits this request");
    };
    while rule["gate"].as_str().is_some_and(|gate| folder.exists() && !folder.join(gate).exists()) {
        std::thread::sleep(Duration::from_millis(20));
    }
    let answer = Answer::text(text(&rule["text"])).reasoning(text(&rule["reasoning"]));
    let answer =
        items(&rule["calls"]).iter().fold(answer, |it, call| it.and_call(text(&call[0]), &call[1]));
    if rule["hang"] == true { answer.hanging() } else { answer }
}
