//! The readable files of a run. Each is a copy of something in the log.

use std::fmt::Write;

use amends_protocol::RunEvent;

pub const NOT_CHECKED: &str = "This is an informal proof. It is not machine-checked.";
/// In bytes. File systems take 255, with the ending.
const LONGEST_NAME: usize = 200;

/// A file name that stays inside its folder, whatever `name` is, and differs for different names.
fn file_name(name: &str) -> String {
    let safe = name.chars().enumerate().fold(String::new(), |mut safe, (index, c)| {
        match c.is_alphanumeric() || matches!(c, '-' | '_' | '\'') || c == '.' && index > 0 {
            true => safe.push(c),
            false => drop(write!(safe, "%{:x}", c as u32)),
        }
        safe
    });
    if safe.len() <= LONGEST_NAME {
        return safe;
    }
    let hash = name
        .bytes()
        .fold(0u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{}~{hash:x}", &safe[..safe.floor_char_boundary(LONGEST_NAME)])
}

/// Where the record of a call goes.
pub fn call_path(call: &str) -> String {
    format!("archive/calls/{}.json", file_name(&call.replace('/', "_")))
}

fn step_folder(step: usize) -> String {
    format!("steps/step_{step:03}")
}

/// `steps/step_003/workers/worker-1_task.md` for the agent `step-3/worker-1`.
fn agent_path(agent: &str, kind: &str) -> String {
    let (step, name) = agent.split_once('/').unwrap_or(("", agent));
    let step = step.trim_start_matches("step-").parse().unwrap_or(0);
    format!("{}/workers/{}_{kind}.md", step_folder(step), file_name(name))
}

/// The files that `event` writes; those with no content are removed.
pub fn files_of(event: &RunEvent) -> Vec<(String, Option<String>)> {
    let one = |path: &str, text: &str| vec![(path.to_owned(), Some(text.to_owned()))];
    let informal =
        |text: &str| one("PROOF.md", &format!("> {NOT_CHECKED}\n\n{}\n", text.trim_end()));
    let item_path = |name: &str, ending: &str| format!("repo/{}.{ending}", file_name(name));
    match event {
        RunEvent::Started { problem, .. } => [
            problem.theorem.as_ref().map(|theorem| one("THEOREM.md", theorem)),
            problem.hole.as_ref().map(|hole| one("THEOREM.lean", &hole.text)),
            problem.proof.as_deref().map(informal),
            Some(one("WHITEBOARD.md", "")),
        ]
        .into_iter()
        .flatten()
        .flatten()
        .collect(),
        RunEvent::StepPlanned { step, summary, actions } => {
            let plan = serde_json::json!({ "summary": summary, "actions": actions });
            one(&format!("{}/planner.json", step_folder(*step)), &format!("{plan:#}\n"))
        }
        RunEvent::StepFinished { step, output } => {
            one(&format!("{}/output.md", step_folder(*step)), output)
        }
        RunEvent::WorkerStarted { agent, task } => one(&agent_path(agent, "task"), task),
        RunEvent::WorkerFinished { agent, result } => one(&agent_path(agent, "result"), result),
        RunEvent::VerifierFinished { agent, review, .. } => {
            one(&agent_path(agent, "review"), review)
        }
        RunEvent::WhiteboardWritten { text } => one("WHITEBOARD.md", text),
        RunEvent::ItemWritten { item } if item.is_lean => {
            one(&item_path(&item.name, "lean"), &format!("{}\n", item.text))
        }
        RunEvent::ItemWritten { item } => one(
            &item_path(&item.name, "md"),
            &format!("Summary: {}\n\n{}\n", item.summary, item.text),
        ),
        RunEvent::ItemDeleted { name } => {
            ["md", "lean"].map(|ending| (item_path(name, ending), None)).into()
        }
        RunEvent::SkeletonFound { file, .. } => one("SKELETON.lean", file),
        RunEvent::LeanProofFound { file, .. } => one("PROOF.lean", file),
        RunEvent::InformalProofAccepted { text } => informal(text),
        RunEvent::Discussed { text } => one("DISCUSSION.md", text),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_folder() {
        assert_eq!(file_name("../a\\b:c"), "%2e.%2fa%5cb%3ac");
        assert_eq!(file_name("List.sum_pos'"), "List.sum_pos'");
        assert_eq!(agent_path("step-3/../x", "task"), "steps/step_003/workers/%2e.%2fx_task.md");
    }

    #[test]
    fn long_names_fit_and_differ() {
        let [a, b] = ["a", "b"].map(|end| file_name(&("α".repeat(200) + end)));
        assert!(a.len() < 230 && a != b);
    }
}
