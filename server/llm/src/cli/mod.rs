//! One attempt through a coding agent's command line, in an empty folder and with only our tools.

mod claude;
mod codex;
mod process;

use std::{
    env,
    path::{Path, PathBuf},
};

use futures::future::BoxFuture;
use tokio::{process::Command, sync::OnceCell};

use crate::{
    Catalog, Error, McpServer, Message, Tools,
    driver::{Backend, Call},
    keys::Key,
    progress::{Ending, Progress},
    provider::{PROVIDERS, Provider, Wire},
};

/// The name under which the caller's MCP server is registered.
const SERVER: &str = "amends";

pub(crate) struct CliBackend {
    provider: &'static Provider,
    program: PathBuf,
    key: Option<Key>,
    key_variables: Vec<String>,
    version_checked: OnceCell<()>,
}

impl CliBackend {
    pub fn new(
        provider: &'static Provider,
        program: &Path,
        key: Option<Key>,
        catalog: &Catalog,
    ) -> Self {
        // The program runs in another folder, where a relative path would mean something else.
        let is_path = program.components().count() > 1;
        let absolute = std::path::absolute(program).ok().filter(|_| is_path);
        Self {
            provider,
            program: absolute.unwrap_or_else(|| program.to_owned()),
            key,
            key_variables: catalog.key_variables(),
            version_checked: OnceCell::new(),
        }
    }

    /// The program, with no key in its environment but its own.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        for (name, _) in env::vars_os() {
            if self.hides(&name.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        if let (Some(variable), Some(key)) = (&self.provider.key_variable, &self.key) {
            command.env(variable, key.reveal());
        }
        command
    }

    fn hides(&self, variable: &str) -> bool {
        let others = PROVIDERS.values().filter(|other| other.wire != self.provider.wire);
        let mut prefixes = others.flat_map(|other| &other.variable_prefixes);
        variable.ends_with("_API_KEY")
            || self.key_variables.iter().any(|known| known == variable)
            || prefixes.any(|prefix| variable.starts_with(prefix))
    }
}

impl Backend for CliBackend {
    fn attempt<'a>(
        &'a self,
        call: Call<'a>,
        progress: &'a mut Progress<'_>,
    ) -> BoxFuture<'a, Result<Ending, Error>> {
        match self.provider.wire {
            Wire::Codex => Box::pin(codex::run(self, call, progress)),
            _ => Box::pin(claude::run(self, call, progress)),
        }
    }

    fn login_remedy(&self) -> String {
        let variable = self.provider.key_variable.as_deref().unwrap_or_default();
        format!("Run `{}` and log in, or check {variable}.", self.program.display())
    }
}

fn mcp_server<'a>(call: Call<'a>) -> Option<&'a McpServer> {
    call.request.mcp.as_ref().filter(|_| call.info.tools == Tools::Mcp)
}

/// These programs take one prompt, so a longer conversation is written out as a transcript.
fn prompt(messages: &[Message]) -> String {
    if let [Message::User { text }] = messages {
        return text.clone();
    }
    let mut prompt = "This is our conversation so far. Write only your next turn.\n".to_owned();
    let mut add =
        |tag: &str, text: &str| prompt.push_str(&format!("\n<{tag}>\n{text}\n</{tag}>\n"));
    for message in messages {
        match message {
            Message::User { text } => add("user", text),
            Message::Assistant { text, tool_calls, .. } => {
                add("assistant", text);
                for call in tool_calls {
                    add("tool_call", &format!("{} {}", call.name, call.arguments));
                }
            }
            Message::ToolResults { results } => {
                for result in results {
                    add("tool_result", &result.content);
                }
            }
        }
    }
    prompt
}
