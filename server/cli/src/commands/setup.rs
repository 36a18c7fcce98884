use std::path::PathBuf;

use amends_search::{Setup, SetupOptions};
use anyhow::Result;
use clap::{Args, Subcommand};

use super::{Exit, index};
use crate::terminal::{self, inert};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    part: Part,
}

#[derive(Subcommand)]
enum Part {
    /// Fetch the embedding model (23 MB), and find or install ONNX Runtime
    Search(SearchArguments),
    /// Install the Neovim plugin, or bring it up to date with this binary
    Nvim(NeovimArguments),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of your config file
    Schema {
        /// That of a project's amends.toml instead
        #[arg(long)]
        project: bool,
    },
}

#[derive(Args)]
struct SearchArguments {
    /// Copy the model from this folder instead of downloading it
    #[arg(long, value_name = "DIR")]
    model_dir: Option<PathBuf>,
    /// Use this ONNX Runtime library, or the one under this folder
    #[arg(long, value_name = "PATH")]
    runtime: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct NeovimArguments {
    /// Neovim's data folder, if it is not where `:echo stdpath("data")` usually says
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    match arguments.part {
        Part::Search(arguments) => tokio::task::spawn_blocking(|| search(arguments)).await?,
        Part::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut crate::interface(), "amends", &mut script);
            terminal::print(&String::from_utf8(script)?);
            Ok(Exit::Done)
        }
        Part::Schema { project } => {
            terminal::print(&format!("{:#}", amends_protocol::Settings::schema(project)));
            Ok(Exit::Done)
        }
        Part::Nvim(arguments) => {
            let folder = crate::neovim::install(arguments.data_dir)?;
            terminal::print(&inert(&format!(
                "Installed in {}\nRestart Neovim, then see `:checkhealth amends` and `:help amends`.",
                folder.display()
            )));
            Ok(Exit::Done)
        }
    }
}

fn search(arguments: SearchArguments) -> Result<Exit> {
    let options = SetupOptions { model_folder: arguments.model_dir, runtime: arguments.runtime };
    let bar = terminal::spinner();
    let installed = Setup::default().install(&options, &|progress| index::show(&bar, progress))?;
    bar.finish_and_clear();
    if arguments.json {
        terminal::print_json(&installed);
    } else {
        terminal::print(&inert(&format!(
            "Model: {}\nONNX Runtime: {}\nRun `amends index` in a project to compute its embeddings.",
            installed.model.display(),
            installed.runtime.display()
        )));
    }
    Ok(Exit::Done)
}
