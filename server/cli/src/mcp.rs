//! The engine's tools over MCP: for coding agents, and for workers that run their own loop.

use std::net::Ipv4Addr;
use std::sync::Arc;

use amends_engine::{Error, McpServer, ToolHost, Toolbox, WRITING_TOOLS};
use anyhow::{Context, Result};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

/// Other users of the machine can reach the port, but not this variable.
const TOKEN_VARIABLE: &str = "AMENDS_WORKER_TOKEN";
const INSTRUCTIONS: &str = "Lean 4 tools on a warm checker. Put `sorry` where a proof is missing and \
    name it by file and line. Try lean_auto_search first, screen ideas with lean_multi_attempt, and \
    write with apply_verified_patch. Only the verdict `proved` means that Lean verified a proof.";

struct Server(Toolbox);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("amends", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.specs().into_iter().map(|spec| {
            let hints = ToolAnnotations::new()
                .read_only(!WRITING_TOOLS.contains(&&*spec.name))
                .open_world(spec.name == "lean_workflow");
            let schema = spec.schema.as_object().cloned().unwrap_or_default();
            Tool::new(spec.name, spec.description, Arc::new(schema)).with_annotations(hints)
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let calling = self.0.call(&request.name, request.arguments.unwrap_or_default());
        let result =
            context.ct.run_until_cancelled(calling).await.unwrap_or(Err("cancelled".to_owned()));
        Ok(match result {
            Ok(Value::String(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Ok(value) => CallToolResult::structured(value),
            Err(message) => CallToolResult::error(vec![ContentBlock::text(message)]),
        }
        .into())
    }
}

/// Serves one client until it leaves.
pub async fn serve<R, W>(toolbox: Toolbox, input: R, output: W) -> Result<()>
where
    R: AsyncRead + Send + Unpin + 'static,
    W: AsyncWrite + Send + Unpin + 'static,
{
    Box::pin(Server(toolbox).serve((input, output))).await?.waiting().await?;
    Ok(())
}

/// A command-line back end starts `amends mcp --worker PORT`, which [`relay`]s to the run's own
/// process. So the worker's tools use the run's warm checker, repository and log.
pub struct WorkerHost;

impl ToolHost for WorkerHost {
    fn serve(&self, toolbox: Toolbox) -> amends_engine::Result<(McpServer, Box<dyn Send + Sync>)> {
        let listen = || {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            std::io::Result::Ok((
                listener.local_addr()?.port(),
                TcpListener::from_std(listener)?,
                std::env::current_exe()?,
            ))
        };
        let (port, listener, command) = listen()
            .map_err(|error| Error::Input(format!("cannot serve a worker's tools: {error}")))?;
        let token = uuid::Uuid::new_v4().to_string();
        let server = McpServer {
            command,
            args: ["mcp", "--worker", &port.to_string()].map(String::from).into(),
            env: [(TOKEN_VARIABLE.to_owned(), token.clone())].into(),
            tools: toolbox.specs().into_iter().map(|spec| spec.name).collect(),
        };
        let accepting = tokio::spawn(async move {
            let mut clients = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let (toolbox, token) = (toolbox.clone(), token.clone());
                clients.spawn(async move {
                    let ((mut input, output), mut given) =
                        (stream.into_split(), vec![0; token.len()]);
                    input.read_exact(&mut given).await?;
                    anyhow::ensure!(given == token.as_bytes());
                    serve(toolbox, input, output).await
                });
            }
        });
        Ok((server, Box::new(AbortOnDropHandle::new(accepting))))
    }
}

/// Joins standard input and output to the run that listens at `port`.
pub async fn relay(port: u16) -> Result<()> {
    let token = std::env::var(TOKEN_VARIABLE).context(TOKEN_VARIABLE)?;
    let stream =
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.context("the run has ended")?;
    let (mut from_run, mut to_run) = stream.into_split();
    to_run.write_all(token.as_bytes()).await?;
    let (mut input, mut output) = (tokio::io::stdin(), tokio::io::stdout());
    tokio::select! {
        sent = tokio::io::copy(&mut input, &mut to_run) => sent?,
        received = tokio::io::copy(&mut from_run, &mut output) => received?,
    };
    Ok(())
}
