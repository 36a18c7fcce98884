//! Each workflow is defined once, by its page in `prompts/workflows/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use amends_protocol::Status;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

macro_rules! pages {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../../../prompts/workflows/", $name, ".md")))),*] };
}

const PAGES: &[(&str, &str)] = pages![
    "prove" "deep" "draft" "formalize" "golf" "repair" "refactor" "axioms" "eliminate" "review"
    "checkpoint" "undo" "doctor" "search"
];
const INSTRUCTIONS: &str = "## Instructions\n";

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelUse {
    #[default]
    Never,
    Optional,
    Required,
}

/// Why a hole is still there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocker {
    /// Nobody has asked yet: automation proves it.
    Routine,
    UnprovedLemma,
    False,
    Data,
    Broken,
    Hard,
    /// Models have failed on it too.
    Stuck,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advice {
    pub workflow: String,
    pub advice: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    #[serde(skip)]
    pub name: &'static str,
    pub summary: String,
    pub aliases: Vec<String>,
    pub edits: bool,
    pub model: ModelUse,
    /// The templates whose system prompts get its instructions, and the user's.
    pub prompts: Vec<String>,
    pub routes: BTreeMap<Blocker, Advice>,
    /// For the manual.
    #[serde(skip)]
    pub description: &'static str,
    /// For the models.
    #[serde(skip)]
    pub instructions: &'static str,
}

static SPECS: LazyLock<Vec<Spec>> = LazyLock::new(|| {
    let parse = |&(name, page): &(&'static str, &'static str)| {
        let parts = page.strip_prefix("+++\n").and_then(|it| it.split_once("+++\n"));
        let (table, body) = parts.expect("a page begins with its table");
        let spec = toml::from_str(table).expect("the embedded pages are valid");
        let description = body.split(INSTRUCTIONS).next().unwrap_or_default().trim();
        Spec { name, description, instructions: Spec::instructions_in(body), ..spec }
    };
    PAGES.iter().map(parse).collect()
});

impl Spec {
    pub fn all() -> &'static [Spec] {
        &SPECS
    }

    /// By its name or an alias.
    pub fn named(name: &str) -> Result<&'static Spec> {
        SPECS
            .iter()
            .find(|it| it.name == name || it.aliases.iter().any(|alias| alias == name))
            .ok_or_else(|| {
                let names = SPECS.iter().map(|it| it.name).collect::<Vec<_>>().join(", ");
                Error::Input(format!("there is no workflow `{name}`; there are {names}"))
            })
    }

    pub fn instructions_in(page: &str) -> &str {
        page.split_once(INSTRUCTIONS).map_or("", |it| it.1.trim())
    }
}

impl Blocker {
    pub fn of(status: Status, had_model: bool) -> Option<Blocker> {
        Some(match status {
            Status::Proved => Blocker::Routine,
            Status::Conditional => Blocker::UnprovedLemma,
            Status::Refuted => Blocker::False,
            Status::Data => Blocker::Data,
            Status::Error => Blocker::Broken,
            Status::Unproved if had_model => Blocker::Stuck,
            Status::Unproved => Blocker::Hard,
            Status::Informal | Status::Unchanged => return None,
        })
    }

    pub fn route(self) -> &'static Advice {
        &SPECS[0].routes[&self]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::path::Path;

    use super::*;

    #[test]
    fn no_name_clashes_and_every_reference_is_known() {
        let mut names = HashSet::new();
        for spec in Spec::all() {
            for name in spec.aliases.iter().map(String::as_str).chain([spec.name]) {
                assert!(names.insert(name), "`{name}` names two workflows");
            }
            for prompt in &spec.prompts {
                assert!(crate::prompts::TEMPLATES.iter().any(|it| it.0 == prompt), "{prompt}");
            }
            spec.routes.values().for_each(|route| _ = Spec::named(&route.workflow).unwrap());
            assert_eq!(spec.model == ModelUse::Never, spec.prompts.is_empty(), "{}", spec.name);
        }
        use Blocker::*;
        assert!(SPECS[0].routes.keys().eq(&[
            Routine,
            UnprovedLemma,
            False,
            Data,
            Broken,
            Hard,
            Stuck
        ]));
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../prompts/workflows");
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), PAGES.len());
    }

    #[test]
    fn generated_manual_page_is_current() {
        const MARK: &str = "<!-- The rest is made from prompts/workflows by `./dev fmt`. -->\n";
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/workflows.md");
        let old = std::fs::read_to_string(&path).unwrap();
        let mut page = format!(
            "{}{MARK}\n| Workflow | Does | Edits | Model | Aliases |\n|---|---|---|---|---|\n",
            old.split(MARK).next().unwrap()
        );
        for Spec { name, summary, edits, model, aliases, .. } in Spec::all() {
            let aliases = aliases.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ");
            let (edits, model) =
                (if *edits { "yes" } else { "no" }, format!("{model:?}").to_lowercase());
            page +=
                &format!("| [`{name}`](#{name}) | {summary}. | {edits} | {model} | {aliases} |\n");
        }
        for Spec { name, description, routes, .. } in Spec::all() {
            page += &format!("\n## {name}\n\n{}\n", description.replace("](../../docs/", "]("));
            if !routes.is_empty() {
                page += "\n| Blocker | Goes to | Advice |\n|---|---|---|\n";
            }
            for (blocker, Advice { workflow, advice }) in routes {
                page += &format!(
                    "| `{}` | `{workflow}` | {advice} |\n",
                    serde_json::json!(blocker).as_str().unwrap()
                );
            }
        }
        match std::env::var_os("AMENDS_UPDATE") {
            Some(_) => std::fs::write(path, page).unwrap(),
            None => assert!(old == page, "docs/workflows.md is stale; run `./dev fmt`"),
        }
    }
}
