//! The test's side of a stand-in program: its checks, and its loop of answers and tool calls.

mod claude;
mod codex;
mod mcp;

use std::{
    collections::BTreeMap,
    fs,
    io::{self, BufRead, BufReader, Write},
    net::TcpStream,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    Answer, Checked, Role, Seen, Wire,
    answer::Fault,
    listener::{hang, pause},
    require,
    script::Stage,
};

pub(crate) fn install(wire: Wire, port: u16) -> io::Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir()?;
    let name = format!("stand-in-{}{}", wire.provider(), std::env::consts::EXE_SUFFIX);
    let program = folder.path().join(name);
    // A fresh copy cannot be run while another thread's fork still has it open for writing.
    #[cfg(unix)]
    std::os::unix::fs::symlink(env!("RELAY"), &program)?;
    #[cfg(not(unix))]
    fs::copy(env!("RELAY"), &program)?;
    fs::write(folder.path().join("port"), port.to_string())?;
    Ok((folder, program))
}

#[derive(Default)]
struct Invocation {
    args: Vec<String>,
    env: BTreeMap<String, String>,
    folder: String,
    input: String,
}

impl Invocation {
    fn receive(stream: &TcpStream) -> io::Result<Self> {
        let mut this = Self::default();
        for field in BufReader::new(stream).split(0) {
            match String::from_utf8_lossy(&field?).split_at_checked(1) {
                Some(("a", arg)) => this.args.push(arg.into()),
                Some(("e", pair)) => {
                    this.env.extend(pair.split_once('=').map(|(n, v)| (n.into(), v.into())))
                }
                Some(("d", folder)) => this.folder = folder.into(),
                Some((_, input)) => return Ok(Self { input: input.into(), ..this }),
                None => {}
            }
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    /// Refuses any flag outside the two lists, which rules out every permission bypass.
    fn flags(&self, required_switches: &str, valued: &str) -> Checked<Vec<(&str, &str)>> {
        let mut missing: Vec<_> = required_switches.split(' ').collect();
        let (mut args, mut flags) = (self.args.iter().map(String::as_str), Vec::new());
        while let Some(arg) = args.next() {
            if let Some(position) = missing.iter().position(|switch| *switch == arg) {
                missing.remove(position);
                continue;
            }
            let flag = arg.split_once('=').or_else(|| Some((arg, args.next()?)));
            let flag = flag.filter(|(name, _)| valued.split(' ').any(|known| known == *name));
            flags.push(flag.ok_or_else(|| format!("`{arg}` is not accepted"))?);
        }
        require(missing.is_empty(), format!("{missing:?} must be given"))?;
        Ok(flags)
    }
}

/// What one of the two programs prints.
trait Voice {
    fn greeting(&self, seen: &Seen) -> Vec<Value>;
    /// One turn. If it has no calls to make, or has a fault, it is the last.
    fn turn(&mut self, answer: &Answer) -> Vec<Value>;
}

struct Launch {
    seen: Seen,
    server: Option<mcp::Config>,
    voice: Box<dyn Voice>,
}

struct Relay<'a>(&'a TcpStream);

impl Relay<'_> {
    fn order(&mut self, letter: u8, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(&[&[letter], bytes, &[0]].concat())
    }

    fn print(&mut self, events: &[Value], answer: &Answer) -> io::Result<()> {
        let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
        answer.cut(lines.as_bytes()).into_iter().try_for_each(|piece| self.order(b'o', piece))
    }

    fn exit(&mut self, succeeded: bool) -> io::Result<()> {
        self.order(b'x', if succeeded { b"0" } else { b"1" })
    }
}

pub(crate) fn serve(wire: Wire, stage: &Stage, stream: &TcpStream) -> io::Result<()> {
    let invocation = Invocation::receive(stream)?;
    let mut relay = Relay(stream);
    if invocation.args == ["--linger"] {
        hang(stream, stage);
        return Ok(());
    }
    if invocation.args == ["--version"] {
        relay.order(b'o', b"2.1.358 (stand-in)\n")?;
        return relay.exit(true);
    }
    let launch = if wire == Wire::Codex { codex::launch } else { claude::launch };
    let outcome = launch(&invocation).map_err(io::Error::other);
    match outcome.and_then(|launch| converse(launch, &invocation, stage, &mut relay)) {
        // A caller that gives up removes the folder, along with the files that the flags name.
        Err(error) if !Path::new(&invocation.folder).exists() => Err(error),
        // The system never gives this kind, so it marks a broken rule.
        Err(rule) if rule.kind() == io::ErrorKind::Other => {
            stage.note_violation(&rule.to_string());
            relay.order(b'e', rule.to_string().as_bytes())?;
            relay.exit(false)
        }
        outcome => outcome,
    }
}

fn converse(
    launch: Launch,
    invocation: &Invocation,
    stage: &Stage,
    relay: &mut Relay,
) -> io::Result<()> {
    let Launch { mut seen, server, mut voice } = launch;
    let variables = Vec::from_iter(invocation.env.keys());
    seen.body =
        json!({"args": invocation.args, "folder": invocation.folder, "variables": variables});
    let mut client =
        server.map(|server| mcp::Client::start(server, &invocation.folder)).transpose()?;
    if let Some(client) = &mut client {
        let served = client.tools()?;
        seen.tools.retain(|tool| served.contains(tool));
    }
    let mut events = voice.greeting(&seen);
    loop {
        let answer = stage.answer(&seen).map_err(io::Error::other)?;
        pause(relay.0, answer.delay);
        if let Some((status, output)) = &answer.raw {
            relay.order(if *status == 200 { b'o' } else { b'e' }, output.as_bytes())?;
            return relay.exit(*status == 200);
        }
        events.extend(voice.turn(&answer));
        relay.print(&std::mem::take(&mut events), &answer)?;
        if answer.fault == Some(Fault::Hang) {
            relay.order(b'c', b"")?;
            hang(relay.0, stage);
            return Ok(());
        }
        if is_last(&answer) {
            drop(client);
            return relay.exit(answer.fault.is_none() && answer.refusal.is_none());
        }
        seen.push(Role::Assistant, &answer.text).calls.clone_from(&answer.calls);
        for call in &answer.calls {
            let result = match client.as_mut().filter(|_| seen.offers(&call.name)) {
                Some(client) => client.call(call)?,
                None => format!("Permission to use {} was denied.", call.name),
            };
            seen.push_result(&call.id, &result);
        }
    }
}

fn is_last(answer: &Answer) -> bool {
    answer.calls.is_empty() || answer.cut_off || answer.fault.is_some()
}
