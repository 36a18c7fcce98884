//! What the planner can do. The doc comments are what the model reads.

use amends_llm::{Reply, Stop, ToolSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::reply::code_blocks;
use crate::schema;

const TAG: &str = "action";
/// Far above what a plan needs; a reply beyond it has lost its way.
const MOST_ACTIONS: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    /// Give tasks to workers, which run in parallel.
    Spawn {
        /// One self-contained task for each worker. `[[name]]` attaches an item.
        tasks: Vec<String>,
    },
    /// Read items of the repository in full.
    ReadItems { names: Vec<String> },
    /// Create, replace or delete items of the repository.
    WriteItems { items: Vec<NewItem> },
    /// Replace the whiteboard.
    WriteWhiteboard { text: String },
    /// Read the theorem, the Lean file and any informal proof in full.
    ReadTheorem {},
    /// Search the literature for known results.
    LiteratureSearch {
        /// A few keywords.
        query: String,
    },
    /// Submit the complete informal proof. An independent referee may send it back.
    SubmitProof {
        /// In Markdown, and self-contained. `[[name]]` is replaced by that item's text.
        proof: String,
    },
    /// Submit the Lean proof of the hole. If Lean refuses it, you see why.
    SubmitLeanProof {
        /// The tactics or the term that replace the `sorry`.
        proof: String,
        /// Further theorems that it needs, beside the stored ones.
        #[serde(default)]
        helpers: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewItem {
    /// A short name such as `parity-argument`. Lean theorems are stored under their own names.
    #[serde(default)]
    pub name: String,
    /// One sentence for the index.
    #[serde(default)]
    pub summary: String,
    /// The content. Leave it out to delete the item.
    #[serde(default)]
    pub text: String,
    /// True if the text is Lean theorems. They are stored only if Lean accepts them.
    #[serde(default)]
    pub lean: bool,
}

pub fn specs() -> Vec<ToolSpec> {
    schema::specs::<Action>(TAG)
}

/// The actions of `reply`, as tool calls or as a block of TOML. The error is worded for the model.
pub fn parse(reply: &Reply, offered: &[ToolSpec]) -> Result<Vec<Action>, String> {
    let mut written = Vec::new();
    for call in &reply.tool_calls {
        written.push((call.name.clone(), call.parse::<Map<String, Value>>()?));
    }
    if let (true, Some(block)) = (written.is_empty(), code_blocks(&reply.text, &["toml"]).pop()) {
        #[derive(Deserialize)]
        struct Listed {
            actions: Vec<Map<String, Value>>,
        }
        let listed: Listed =
            toml::from_str(&block).map_err(|error| format!("The TOML is not valid: {error}"))?;
        let name = |fields: &Map<_, _>| {
            fields.get(TAG).and_then(Value::as_str).unwrap_or_default().to_owned()
        };
        written.extend(listed.actions.into_iter().map(|fields| (name(&fields), fields)));
    }
    if written.is_empty() {
        let is_cut = matches!(reply.stop, Stop::MaxTokens | Stop::ContextFull);
        return Err(if is_cut {
            "The reply was cut off; be briefer."
        } else {
            "The reply has no action."
        }
        .to_owned());
    }
    let parse_one = |(name, fields): (String, Map<String, Value>)| {
        if offered.iter().all(|spec| spec.name != name) {
            let names = offered.iter().map(|spec| spec.name.as_str()).collect::<Vec<_>>();
            return Err(format!(
                "`{name}` is not an action here. There are: {}.",
                names.join(", ")
            ));
        }
        schema::parse(TAG, &name, fields)
    };
    let actions = written.into_iter().map(parse_one).collect::<Result<Vec<_>, _>>()?;
    let size =
        |action: &Action| if let Action::Spawn { tasks } = action { tasks.len().max(1) } else { 1 };
    if actions.iter().map(size).sum::<usize>() > MOST_ACTIONS {
        return Err(format!("A step can have at most {MOST_ACTIONS} actions and tasks."));
    }
    Ok(actions)
}
