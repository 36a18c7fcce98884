//! How a run is shown, and what can be done with it. Lenses, code actions and plugins all use this.

use amends_protocol::{Spent, counted};
use serde_json::json;

use super::{Ending, Run};
use crate::buffer::Buffer;
use crate::commands::*;
use crate::extension::{Action, Approval, RunPhase, RunView, Total};
use crate::state::{Editor, State};

pub struct Choice {
    /// With a title for a lens or a button.
    pub action: Action,
    /// The title in a menu of code actions, where it stands without the run.
    pub long: String,
    pub is_in_lens: bool,
}

fn thousands(tokens: u64) -> String {
    if tokens < 1000 { tokens.to_string() } else { format!("{:.0}k", tokens as f64 / 1e3) }
}

/// Money if all of it is known; otherwise tokens, since $0 would be a lie.
fn spend(spent: &Spent, budget: Option<(f64, u64)>) -> String {
    let about = if spent.is_estimate { "~" } else { "" };
    let of = |limit: Option<String>| limit.map(|it| format!(" of {it}")).unwrap_or_default();
    match spent.cost() {
        Some(cost) => format!("{about}${cost:.2}{}", of(budget.map(|it| format!("${:.2}", it.0)))),
        None => format!(
            "{about}{}{} tokens",
            thousands(spent.output_tokens),
            of(budget.map(|it| thousands(it.1)))
        ),
    }
}

impl Run {
    pub fn phase(&self) -> RunPhase {
        match self.ending {
            Some(Ending::Applied | Ending::Reported(_)) => RunPhase::Done,
            Some(Ending::Failed) => RunPhase::Failed,
            Some(Ending::Interrupted) => RunPhase::Resumable,
            Some(_) => RunPhase::Ended,
            None if self.offer.is_some() => RunPhase::Ready,
            None if self.approval.is_some() => RunPhase::Approval,
            None if self.context.is_none() || self.is_parked => RunPhase::Waiting,
            None if self.is_paused => RunPhase::Paused,
            None => RunPhase::Running,
        }
    }

    /// Of a declaration's runs, its lens shows the highest.
    pub fn urgency(&self) -> usize {
        use RunPhase::*;
        let order = [Done, Ended, Failed, Resumable, Waiting, Paused, Running, Ready, Approval];
        order.iter().position(|&phase| phase == self.phase()).unwrap_or_default()
    }

    /// Whether it has a lens and code actions. A result holds only for the statement that it is about.
    pub fn is_shown(&self, buffer: &Buffer) -> bool {
        match self.ending {
            None => true,
            Some(Ending::Unproved | Ending::Refuted | Ending::Failed | Ending::Interrupted) => {
                let declaration = self.place.and_then(|place| buffer.declaration_at(place.start));
                self.statement.is_some()
                    && declaration.map(|it| buffer.statement_words(it)) == self.statement
            }
            Some(_) => false,
        }
    }

    pub fn noun(&self) -> &'static str {
        if self.workflow == "draft" { "statement" } else { "proof" }
    }

    pub fn doing(&self) -> &'static str {
        match self.workflow {
            "prove" | "deep" => "Proving",
            "golf" => "Shortening",
            "repair" => "Repairing",
            "draft" => "Formalizing",
            _ => "Working",
        }
    }

    pub fn status(&self) -> String {
        let headline = match (self.ending, self.phase()) {
            _ if self.has_proved() => "Proved",
            (Some(Ending::Applied), _) if self.fills_hole() => "Conditional",
            (Some(Ending::Applied), _) => "Applied",
            (Some(Ending::Reported(true)), _) => "Done",
            (Some(Ending::Reported(false)), _) => "Something is left",
            (Some(Ending::Unproved), _) => "Not proved",
            (Some(Ending::Refuted), _) => "False",
            (Some(Ending::Moot), _) if !self.fills_hole() => "Unchanged",
            (Some(Ending::Stopped | Ending::Moot), _) => "Stopped",
            (Some(Ending::Failed), _) => "Failed",
            (Some(Ending::Interrupted), _) => "Unfinished",
            (_, RunPhase::Ready) if self.workflow == "draft" => "Statement ready",
            (_, RunPhase::Ready) => "Proof ready",
            (_, RunPhase::Approval) => "Needs approval",
            (_, RunPhase::Waiting) if self.context.is_some() => "Waiting for the file",
            (_, RunPhase::Waiting) => "Queued",
            (_, RunPhase::Paused) => "Paused",
            _ => self.doing(),
        };
        let mut parts = vec![headline.to_owned()];
        let lemmas = self.log.items.iter().filter(|item| item.is_lean).count();
        let seconds = self.elapsed().as_secs();
        match (&self.proposal, self.phase()) {
            _ if self.ending == Some(Ending::Refuted) => {
                let values =
                    self.message.split_once("false for ").map(|it| amends_protocol::one_line(it.1));
                parts[0] += &values.map(|it| format!(" for {it}")).unwrap_or_default();
            }
            (Some(text), RunPhase::Ready) => parts.push(counted(text.lines().count(), "line")),
            _ => {
                parts.extend((lemmas > 0).then(|| counted(lemmas, "lemma")));
                parts
                    .extend((seconds > 0).then(|| format!("{}:{:02}", seconds / 60, seconds % 60)));
            }
        }
        let warnings =
            self.draft.iter().map(|it| it.warnings.len()).find(|&it| it > 0 && self.is_active());
        parts.extend(warnings.map(|count| counted(count, "warning")));
        parts.extend(
            self.folder
                .as_ref()
                .map(|_| spend(&self.log.spent, self.budget.filter(|_| self.proposal.is_none()))),
        );
        parts.join(" · ")
    }

    pub fn is_steerable(&self) -> bool {
        self.has_model && !self.is_on_disk && self.context.is_some() && self.proposal.is_none()
    }

    pub fn choices(&self, editor: &Editor, buffer: Option<&Buffer>) -> Vec<Choice> {
        let mut choices = Vec::new();
        let mut add = |is_offered: bool, short: &str, long: &str, command: &str| {
            let place = || Some(json!(Place::new(self.uri.clone(), buffer?.range(self.place?))));
            let argument = if command.starts_with(PROVE) { place() } else { Some(json!(self.id)) };
            choices.extend(argument.filter(|_| is_offered).map(|argument| Choice {
                action: Action::new(short, command, argument),
                long: long.to_owned(),
                is_in_lens: command != WHITEBOARD,
            }));
        };
        let (noun, is_proof) = (self.noun(), self.fills_hole());
        let is_there = self.place.is_some() && buffer.is_some();
        let is_resumable = is_proof && is_there && self.folder.is_some();
        match (self.ending, &self.offer) {
            (None, Some(offer)) => {
                add(true, "Apply", &offer.title, APPLY);
                add(true, "Diff", &format!("Show the {noun} as a diff"), DIFF);
                add(true, "Discard", &format!("Discard the {noun}"), DISCARD);
            }
            (None, None) => {
                add(self.approval.is_some(), "Approve", "Approve the planner's step", APPROVE);
                let reject = if editor.is_extended { "Reject…" } else { "Reject" };
                add(self.approval.is_some(), reject, "Reject the planner's step", REJECT);
                add(
                    self.is_steerable() && editor.is_extended,
                    "Steer…",
                    "Steer with a hint…",
                    STEER,
                );
                add(true, "Stop", &format!("Stop {}", self.doing().to_lowercase()), STOP);
            }
            (Some(Ending::Applied | Ending::Reported(_) | Ending::Moot), _) => {}
            (Some(Ending::Unproved), _) if is_resumable && self.is_out_of_budget => {
                let more = if self.log.spent.cost().is_some() {
                    "Continue for $1 more"
                } else {
                    "Continue for 100k tokens more"
                };
                add(true, more, more, CONTINUE);
            }
            (Some(Ending::Interrupted | Ending::Stopped | Ending::Failed), _) if is_resumable => {
                add(true, "Resume", "Resume proving", RESUME)
            }
            (Some(ending), _) => {
                let is_open = is_proof && ending != Ending::Refuted;
                add(
                    is_open && editor.is_extended && !self.has_model,
                    "Try a model…",
                    "Prove with a model…",
                    PROVE_WITH_MODEL,
                );
                add(is_open, "Prove", "Prove this sorry", PROVE);
                add(
                    is_open && editor.is_extended && self.has_model,
                    "With hint…",
                    "Prove with a hint…",
                    PROVE_WITH_HINT,
                );
            }
        }
        let has_board = self.folder.is_some() || !self.report.is_empty();
        add(has_board && !editor.is_extended, "Whiteboard", "Open the whiteboard", WHITEBOARD);
        add(!self.is_active(), "Dismiss", "Dismiss this run", DISCARD);
        choices
    }

    pub fn pending_approval(&self) -> Option<Approval> {
        let step = self.tree.node(&format!("step-{}", self.approval?))?;
        Some(Approval { summary: step.summary.clone(), plan: step.input.clone() })
    }

    fn view(&self, editor: &Editor, buffer: Option<&Buffer>) -> RunView {
        RunView {
            id: self.id,
            workflow: self.workflow.to_owned(),
            title: self.title.clone(),
            uri: self.uri.clone(),
            range: self.place.zip(buffer).map(|(place, buffer)| buffer.range(place)),
            phase: self.phase(),
            status: self.status(),
            message: self.message.clone(),
            actions: self.choices(editor, buffer).into_iter().map(|it| it.action).collect(),
            is_steerable: self.is_steerable(),
            is_autonomous: self.is_autonomous,
            approval: self.pending_approval(),
            hints: self.hints.clone(),
            proposal: self.proposal.clone(),
            draft: self.draft.clone(),
            revision: self.revision,
        }
    }
}

impl State {
    pub fn views(&self, editor: &Editor) -> Vec<RunView> {
        self.runs.values().map(|run| run.view(editor, self.buffers.get(&run.path))).collect()
    }

    pub fn total(&self) -> Total {
        let count = |phases: &[RunPhase]| {
            self.runs.values().filter(|run| phases.contains(&run.phase())).count() as u32
        };
        let (active, queued) =
            (count(&[RunPhase::Running]), count(&[RunPhase::Waiting, RunPhase::Paused]));
        let need_you = count(&[RunPhase::Approval, RunPhase::Ready]);
        let mut spent = self.forgotten;
        let own = self.runs.values().filter(|run| run.ending != Some(Ending::Interrupted));
        own.for_each(|run| spent += run.log.spent);
        let parts = [
            (active > 0).then(|| format!("{active} running")),
            (queued > 0).then(|| format!("{queued} waiting")),
            (need_you > 0).then(|| {
                format!("{need_you} {} you", if need_you == 1 { "needs" } else { "need" })
            }),
            (spent != Spent::default()).then(|| spend(&spent, None)),
        ];
        Total {
            active,
            need_you,
            status: parts.into_iter().flatten().collect::<Vec<_>>().join(" · "),
        }
    }
}
