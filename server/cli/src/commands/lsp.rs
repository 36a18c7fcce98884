use anyhow::Result;
use clap::Args;

use super::Exit;
use crate::flags::{self, CheckFlags};

#[derive(Args)]
pub struct Arguments {
    /// Some editors pass this; it is the only transport.
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    flags: CheckFlags,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    amends_lsp::serve(flags::engine(arguments.flags)?).await;
    Ok(Exit::Done)
}
