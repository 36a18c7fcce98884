//! What works, what does not and why, and what mends it. No hosted service is asked.

mod cleanup;
mod env;
mod finding;
mod mcp;
mod migrate;
mod models;
mod search;

use std::path::PathBuf;
use std::time::Duration;

use amends_engine::Config;
use amends_engine::workflows::Report;
use amends_lean::Project;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use console::style;
use serde::Serialize;

pub use self::finding::{Finding, Health};
use super::Exit;
use crate::terminal::{self, inert};

/// Compiling the checker or indexing Mathlib on a busy machine takes minutes.
const TIME_FOR_A_TOPIC: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, ValueEnum, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// All of the others, removing nothing
    #[default]
    All,
    /// Settings, Lean, the project, the checker and its sandbox
    Env,
    /// The models that the settings name, and their keys
    Models,
    /// The server for coding agents
    Mcp,
    /// The index and its embeddings
    Search,
    /// Stored files and settings that this version cannot use
    Migrate,
    /// Remove caches
    Cleanup,
}

#[derive(Args)]
pub struct Arguments {
    #[arg(value_enum, default_value_t)]
    topic: Topic,
    /// With `cleanup`, also remove this project's runs, which cannot be made again
    #[arg(long)]
    runs: bool,
    /// With `cleanup`, only say what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object a finding
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Default)]
pub struct Request {
    /// A file or a folder of the project, as an absolute path.
    pub near: PathBuf,
    pub topic: Topic,
    /// A server's own, with its editor's settings and keys. By default the user's file is read.
    pub config: Option<Config>,
    pub remove_runs: bool,
    pub dry_run: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Examined {
    pub topic: Topic,
    #[serde(flatten)]
    pub finding: Finding,
}

/// Never fails and never prints: whatever goes wrong is a finding.
pub async fn examine(request: Request) -> Vec<Examined> {
    let Request { near, topic: asked, config, remove_runs, dry_run } = request;
    let config = config.map_or_else(|| Config::load(serde_json::Map::new()), Ok);
    let root = Project::root_of(&near);
    let settings = config.clone().and_then(|config| config.settings(&root));
    let secrets = finding::secrets(settings.as_ref().ok());
    let mut examined = Vec::new();
    for &topic in Topic::value_variants().iter().filter(|&&it| asked == Topic::All || it == asked) {
        let (root, config, settings) = (root.clone(), config.clone(), settings.clone());
        let removal =
            cleanup::Removal { is_real: asked == Topic::Cleanup && !dry_run, runs: remove_runs };
        let runtime = tokio::runtime::Handle::current();
        // On a thread of its own, a check that hangs or panics takes no other with it.
        let checking = tokio::task::spawn_blocking(move || match topic {
            Topic::All => Vec::new(),
            Topic::Env => runtime.block_on(Box::pin(env::check(&root, config, settings))),
            Topic::Models => models::check(settings),
            Topic::Mcp => runtime.block_on(mcp::check(&root)),
            Topic::Search => search::check(&root),
            Topic::Migrate => migrate::check(&root),
            Topic::Cleanup => cleanup::check(&root, removal),
        });
        let findings = match tokio::time::timeout(TIME_FOR_A_TOPIC, checking).await {
            Ok(Ok(findings)) => findings,
            Ok(Err(error)) => vec![Finding::broken("check", error)],
            Err(_) => vec![Finding::broken(
                "check",
                format!("it did not end within {TIME_FOR_A_TOPIC:?}"),
            )],
        };
        examined.extend(
            findings.into_iter().map(|it| Examined { topic, finding: it.without(&secrets) }),
        );
    }
    examined
}

/// For an editor or an agent. It removes nothing.
pub async fn report(near: PathBuf, config: Config) -> Report {
    let examined = examine(Request { near, config: Some(config), ..Request::default() }).await;
    Report {
        text: examined
            .iter()
            .map(|it| format!("{}\n", console::strip_ansi_codes(&lines(&it.finding))))
            .collect(),
        results: examined.iter().map(|it| serde_json::json!(it)).collect(),
        ok: is_well(&examined),
    }
}

fn is_well(examined: &[Examined]) -> bool {
    examined.iter().all(|it| matches!(it.finding.status, Health::Ok | Health::Off))
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { topic, runs, dry_run, json } = arguments;
    anyhow::ensure!(topic == Topic::Cleanup || !runs, "--runs belongs to `amends doctor cleanup`");
    let near = std::env::current_dir().context("the current folder")?;
    let bar = terminal::spinner();
    bar.set_message("checking; the first time, this compiles the checker and builds the index");
    let examined = examine(Request { near, topic, config: None, remove_runs: runs, dry_run }).await;
    bar.finish_and_clear();
    for group in examined.chunk_by(|a, b| a.topic == b.topic) {
        if json {
            group.iter().for_each(terminal::print_json);
        } else {
            terminal::print(
                &style(format!("{:?}", group[0].topic).to_lowercase()).bold().to_string(),
            );
            group.iter().for_each(|it| terminal::print(&lines(&it.finding)));
        }
    }
    Ok(if is_well(&examined) { Exit::Done } else { Exit::SomethingLeft })
}

fn lines(finding: &Finding) -> String {
    let word = style(format!("{:<8}", format!("{:?}", finding.status).to_lowercase()));
    let word = match finding.status {
        Health::Ok => word.green(),
        Health::Off => word.dim(),
        Health::Degraded => word.yellow(),
        Health::Broken => word.red(),
    };
    let remedy = finding.remedy.as_ref().map(|it| format!("\n→ {it}")).unwrap_or_default();
    let text = inert(&format!("{}: {}{remedy}", finding.name, finding.detail));
    format!("  {word} {}", text.replace('\n', &format!("\n{:11}", "")))
}
