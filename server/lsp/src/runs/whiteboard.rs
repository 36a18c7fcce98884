//! What a run knows, for reading: its whiteboard and its repository.

use amends_engine::fenced;
use amends_protocol::Item;
use serde_json::json;
use tower_lsp_server::jsonrpc::Result;

use super::Run;
use crate::commands::INSERT_ITEM;
use crate::deliver::{show_text, write_view};
use crate::extension::{Action, Origin, RepositoryItem, RunId, Section};
use crate::insert::ItemName;
use crate::publish::Outgoing;
use crate::requests::{no_such_run, refuse};
use crate::state::Shared;

const DEAD_ENDS: usize = 3;

fn lean(code: &str) -> String {
    fenced(code.trim(), "lean")
}

impl Run {
    pub fn whiteboard(&self) -> Vec<Section> {
        let mut sections = Vec::new();
        let mut add = |title: &str, origin, markdown: Option<String>| {
            let markdown = markdown.filter(|it| !it.trim().is_empty());
            sections.extend(markdown.map(|markdown| Section {
                title: title.to_owned(),
                markdown,
                origin,
            }));
        };
        if let Some(draft) = &self.draft {
            let warnings = draft.warnings.iter().map(|warning| format!("- {warning}\n"));
            add("Your prose", Origin::Other, Some(draft.prose.clone()));
            add("The statement, which compiles", Origin::Other, Some(lean(&draft.statement)));
            add(
                "What a model that never saw your prose reads in it",
                Origin::Model,
                Some(draft.back_translation.clone()),
            );
            add("Check before you accept it", Origin::Other, Some(warnings.collect()));
            return sections;
        }
        let log = &self.log;
        let goal = self.goal.as_ref().or(log.problem.hole.as_ref().map(|hole| &hole.goal));
        add("Goal", Origin::Lean, goal.map(|it| lean(it)));
        add("Proof", Origin::Lean, self.proposal.as_deref().map(lean));
        add("Plan", Origin::Model, Some(log.whiteboard.clone()));
        let lemmas = log.items.iter().filter(|item| item.is_lean).map(|item| &*item.summary);
        let lemmas = Some(lemmas.collect::<Vec<_>>().join("\n")).filter(|it| !it.is_empty());
        add("Lemmas", Origin::Lean, lemmas.as_deref().map(lean));
        add("Informal proof", Origin::Model, log.informal_proof.clone());
        if self.proposal.is_none() {
            let skeleton = log.skeleton.as_ref();
            add(
                "Skeleton that compiles, with holes",
                Origin::Other,
                skeleton.map(|it| lean(&format!("{}\n\n{}", it.helpers, it.proof))),
            );
            add(
                "Goals that it leaves",
                Origin::Lean,
                skeleton.map(|it| lean(&it.goals.join("\n\n"))),
            );
            let recent = log.attempts.iter().rev().take(DEAD_ENDS);
            let dead_ends = recent.map(|(proof, feedback)| {
                format!("{}\n\n{}\n\n", lean(proof), fenced(feedback, ""))
            });
            add("Dead ends", Origin::Model, Some(dead_ends.collect()));
            let account = self
                .discussion
                .as_ref()
                .and_then(|it| it.split_once("which nothing has checked\n"));
            add("The planner's account", Origin::Model, account.map(|it| it.1.to_owned()));
        }
        sections.extend(self.report.iter().cloned());
        sections
    }

    pub fn repository(&self) -> Vec<RepositoryItem> {
        let listed = |item: &Item| RepositoryItem {
            name: item.name.clone(),
            summary: item.summary.clone(),
            text: item.text.clone(),
            is_checked: item.is_lean,
            insert: Action::new(
                "Insert",
                INSERT_ITEM,
                json!(ItemName { run: self.id, name: item.name.clone() }),
            ),
        };
        self.log.items.iter().map(listed).collect()
    }

    /// The whiteboard as one file. Any previewer may open that, so no model's text stands outside a fence.
    fn page(&self) -> (String, String) {
        let mut page = format!(
            "# {}\n\n{}\n",
            self.doing(),
            fenced(&format!("{}\n{}", self.title, self.message), "text")
        );
        if let Some(approval) = self.pending_approval() {
            page +=
                &format!("\n## This step waits for you\n\n{}\n", fenced(&approval.plan, "text"));
        }
        for Section { title, markdown, origin } in self.whiteboard() {
            page += &match origin {
                Origin::Model => {
                    format!("\n## {title} (not checked)\n\n{}\n", fenced(&markdown, "markdown"))
                }
                // A draft's warnings quote the model's statement.
                _ if self.draft.as_ref().is_some_and(|it| markdown != lean(&it.statement)) => {
                    format!("\n## {title}\n\n{}\n", fenced(&markdown, "markdown"))
                }
                _ => format!("\n## {title}\n\n{markdown}\n"),
            };
        }
        (format!("whiteboard-{}.md", self.id), page)
    }

    /// Keeps the file current, once the user has opened it.
    pub fn update_page(&self) {
        if self.is_watched {
            let (name, page) = self.page();
            let _ = write_view(&name, &page);
        }
    }
}

pub async fn show_whiteboard(shared: &Shared, id: RunId) -> Result<()> {
    if shared.editor().is_extended {
        shared.state().outgoing.push(Outgoing::Reveal(id));
        shared.has_news.notify_one();
        return Ok(());
    }
    let watch = |run: &mut Run| {
        run.is_watched = true;
        run.page()
    };
    let (name, page) = shared.update(id, watch).ok_or_else(no_such_run)?;
    show_text(shared, &name, &page).await.map_err(refuse)
}
