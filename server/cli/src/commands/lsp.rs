use amends_engine::Config;
use anyhow::Result;
use clap::Args;

use super::Exit;
use crate::flags::{self, CheckFlags};
use crate::indexes::Indexes;

#[derive(Args)]
pub struct Arguments {
    /// Some editors pass this; it is the only transport.
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    flags: CheckFlags,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    amends_lsp::serve(flags::engine_with(Config::load(arguments.flags)?, Indexes::for_a_server())?)
        .await;
    Ok(Exit::Done)
}
