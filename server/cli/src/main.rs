//! The `amends` binary: commands, terminal output and wiring.

mod commands;
mod flags;
mod html;
mod indexes;
mod mcp;
mod memory;
mod neovim;
mod plot;
mod record;
mod report;
mod slurm;
mod steering;
mod terminal;
mod tui;

use amends_engine::Work;
use amends_engine::workflows::Spec;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::{Exit, workflow};

/// Turns `sorry` into checked Lean 4 proofs.
///
/// Exit status: 0 done and nothing left, 1 something left, 2 could not do the job.
#[derive(Parser)]
#[command(name = "amends", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// A workflow has its help and its aliases in its own page.
#[derive(Subcommand)]
enum Command {
    Prove(Box<commands::prove::Arguments>),
    /// List holes with their goals
    Sorries(commands::sorries::Arguments),
    /// Judge candidate proofs for one hole, and write nothing
    Try(commands::try_candidates::Arguments),
    Draft(Box<commands::draft::Arguments>),
    Formalize(Box<commands::formalize::Arguments>),
    Deep(Box<commands::prove::Arguments>),
    Golf(Box<workflow::Editing>),
    Repair(Box<workflow::Editing>),
    Refactor(Box<workflow::Editing>),
    Axioms(Box<workflow::Axioms>),
    Eliminate(Box<workflow::Eliminating>),
    Review(workflow::Reading),
    Checkpoint(workflow::Checkpoint),
    Undo(workflow::Undo),
    Search(commands::search::Arguments),
    /// Build or refresh the search index
    Index(commands::index::Arguments),
    /// List the project's model runs
    Runs(commands::runs::Arguments),
    /// Browse a run, finished or live, and change nothing
    Inspect(commands::inspect::Arguments),
    Doctor(commands::doctor::Arguments),
    /// Measure how many holes each strategy closes, in a copy of some files
    Bench(Box<commands::bench::Arguments>),
    /// Spread `prove` or `bench` over a Slurm cluster, or over machines by hand
    Batch(Box<commands::batch::Arguments>),
    /// Install an optional part, or print completions or the schema of settings
    Setup(commands::setup::Arguments),
    /// Serve an editor on standard input and output
    Lsp(commands::lsp::Arguments),
    /// Serve a coding agent over MCP on standard input and output
    Mcp(commands::mcp::Arguments),
}

fn interface() -> clap::Command {
    let describe = |command: clap::Command| match Spec::named(command.get_name()) {
        Ok(spec) => {
            command.about(&spec.summary).visible_aliases(spec.aliases.iter().map(String::as_str))
        }
        Err(_) => command,
    };
    Arguments::command().mut_subcommands(describe)
}

// With fewer workers, busy runs would leave none to fire the timers that an editor waits for.
#[tokio::main(worker_threads = 4)]
async fn main() {
    let arguments = Arguments::from_arg_matches(&interface().get_matches())
        .unwrap_or_else(|error| error.exit());
    terminal::start_logging();
    tokio::spawn(memory::give_back());
    let result = match arguments.command {
        Command::Prove(arguments) => commands::prove::run(*arguments, Work::Prove).await,
        Command::Deep(arguments) => commands::prove::run(*arguments, Work::Deep).await,
        Command::Golf(arguments) => arguments.run("golf", Vec::new()).await,
        Command::Repair(arguments) => arguments.run("repair", Vec::new()).await,
        Command::Refactor(arguments) => arguments.run("refactor", Vec::new()).await,
        Command::Axioms(arguments) => arguments.run().await,
        Command::Eliminate(arguments) => arguments.run("eliminate").await,
        Command::Review(arguments) => arguments.run("review", None).await,
        Command::Checkpoint(arguments) => arguments.run().await,
        Command::Undo(arguments) => arguments.run().await,
        Command::Sorries(arguments) => commands::sorries::run(arguments).await,
        Command::Try(arguments) => commands::try_candidates::run(arguments).await,
        Command::Draft(arguments) => commands::draft::run(*arguments).await,
        Command::Formalize(arguments) => commands::formalize::run(*arguments).await,
        Command::Search(arguments) => commands::search::run(arguments).await,
        Command::Index(arguments) => commands::index::run(arguments).await,
        Command::Runs(arguments) => commands::runs::run(arguments),
        Command::Inspect(arguments) => commands::inspect::run(arguments).await,
        Command::Doctor(arguments) => commands::doctor::run(arguments).await,
        Command::Bench(arguments) => commands::bench::run(*arguments).await,
        Command::Batch(arguments) => commands::batch::run(*arguments).await,
        Command::Setup(arguments) => commands::setup::run(arguments).await,
        Command::Lsp(arguments) => commands::lsp::run(arguments).await,
        Command::Mcp(arguments) => commands::mcp::run(arguments).await,
    };
    let exit = result.unwrap_or_else(|error| {
        terminal::error(&format!("{error:#}"));
        Exit::Failed
    });
    amends_lean::end_checkers().await;
    // Returning would wait for blocking work that nobody needs now.
    amends_lean::platform::exit_now(exit as i32);
}
