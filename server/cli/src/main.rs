//! The `amends` binary: commands, terminal output and wiring.

mod commands;
mod flags;
mod html;
mod indexes;
mod mcp;
mod neovim;
mod plot;
mod record;
mod report;
mod steering;
mod terminal;
mod tui;

use clap::{Parser, Subcommand};

use crate::commands::Exit;

/// Turns `sorry` into checked Lean 4 proofs.
///
/// Exit status: 0 done and nothing left, 1 something left, 2 could not do the job.
#[derive(Parser)]
#[command(name = "amends", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Fill holes in place with verified proofs
    Prove(Box<commands::prove::Arguments>),
    /// List holes with their goals
    Sorries(commands::sorries::Arguments),
    /// Judge candidate proofs for one hole, and write nothing
    Try(commands::try_candidates::Arguments),
    /// Turn prose or LaTeX into a Lean statement, and show it beside a back-translation
    Draft(Box<commands::draft::Arguments>),
    /// Turn a TeX paper or a PDF into reviewed Lean statements
    #[command(visible_alias = "autoformalize")]
    Formalize(Box<commands::formalize::Arguments>),
    /// Find declarations by words, name, pattern or goal
    Search(commands::search::Arguments),
    /// Build or refresh the search index
    Index(commands::index::Arguments),
    /// List the project's model runs
    Runs(commands::runs::Arguments),
    /// Browse a run, finished or live, and change nothing
    Inspect(commands::inspect::Arguments),
    /// Spread `prove` or `bench` over a Slurm cluster, or over machines by hand
    Batch(Box<commands::batch::Arguments>),
    /// Say what works, what does not and why, and what mends it
    Doctor(commands::doctor::Arguments),
    /// Hide proofs in a copy of some files, and measure who finds them again
    Bench(commands::bench::Arguments),
    /// Install an optional part
    Setup(commands::setup::Arguments),
    /// Serve an editor on standard input and output
    Lsp(commands::lsp::Arguments),
    /// Serve a coding agent over MCP on standard input and output
    Mcp(commands::mcp::Arguments),
}

#[tokio::main(worker_threads = 2)]
async fn main() {
    let arguments = Arguments::parse();
    terminal::start_logging();
    let result = match arguments.command {
        Command::Prove(arguments) => commands::prove::run(*arguments).await,
        Command::Sorries(arguments) => commands::sorries::run(arguments).await,
        Command::Try(arguments) => commands::try_candidates::run(arguments).await,
        Command::Draft(arguments) => commands::draft::run(*arguments).await,
        Command::Formalize(arguments) => commands::formalize::run(*arguments).await,
        Command::Search(arguments) => commands::search::run(arguments).await,
        Command::Index(arguments) => commands::index::run(arguments).await,
        Command::Runs(arguments) => commands::runs::run(arguments),
        Command::Inspect(arguments) => commands::inspect::run(arguments).await,
        Command::Batch(arguments) => commands::batch::run(*arguments).await,
        Command::Doctor(arguments) => commands::doctor::run(arguments).await,
        Command::Bench(arguments) => commands::bench::run(arguments).await,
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
