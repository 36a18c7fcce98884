use amends_engine::{Config, Toolbox};
use anyhow::Result;
use clap::Args;

use super::Exit;
use crate::flags::{self, CheckFlags};
use crate::indexes::Indexes;
use crate::mcp;

#[derive(Args)]
pub struct Arguments {
    /// Relay to the worker of a run that listens at this port.
    #[arg(long, hide = true)]
    worker: Option<u16>,
    #[command(flatten)]
    flags: CheckFlags,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    match arguments.worker {
        Some(port) => mcp::relay(port).await?,
        None => {
            let engine =
                flags::engine_with(Config::load(arguments.flags)?, Indexes::for_a_server())?;
            mcp::serve(Toolbox::for_client(&engine), tokio::io::stdin(), tokio::io::stdout())
                .await?;
        }
    }
    Ok(Exit::Done)
}
