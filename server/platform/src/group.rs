//! Child processes that cannot outlive Amends.

use std::io;
use std::path::Path;
use std::process::Command;

/// Kills a process and all that it started when this is dropped, or when Amends dies.
#[derive(Debug)]
pub struct Group {
    #[cfg(unix)]
    guard: std::process::Child,
}

impl Group {
    /// Makes `command` start inside a new group. Its `scratch` folder is removed with the group.
    #[cfg(unix)]
    pub fn around(command: &mut Command, scratch: Option<&Path>) -> io::Result<Group> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        // The guard leads the group and waits on a pipe that only we hold. The kernel closes that
        // pipe however we end, even by SIGKILL, which no handler of ours would see.
        // A child that reads the terminal, as Git does for a password, stops its whole group. A
        // stopped guard would never see the pipe close.
        const GUARD: &str = r#"trap '' TTIN TTOU; read -r _; [ -z "$1" ] || command -p rm -rf -- "$1"; kill -s KILL 0"#;
        let guard = Command::new("/bin/sh")
            .args(["-c", GUARD])
            .arg("amends-guard")
            .args(scratch)
            .env_clear()
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        command.process_group(guard.id() as i32);
        Ok(Group { guard })
    }

    /// Here a child is killed when its handle is dropped, and the checker exits when its input ends.
    #[cfg(not(unix))]
    pub fn around(_command: &mut Command, _scratch: Option<&Path>) -> io::Result<Group> {
        Ok(Group {})
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.guard.wait();
    }
}

/// Starts `command` so that it cannot outlive the returned group.
pub fn spawn(mut command: Command) -> io::Result<(tokio::process::Child, Group)> {
    let group = Group::around(&mut command, None)?;
    Ok((tokio::process::Command::from(command).kill_on_drop(true).spawn()?, group))
}

/// Runs `command` to its end with `input`. Dropping the future kills it.
pub async fn run(mut command: Command, input: &str) -> io::Result<std::process::Output> {
    use std::process::Stdio;
    use tokio::io::AsyncWriteExt;

    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, _group) = spawn(command)?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    // A program that fails early closes its input; its own message says more than that error.
    let feed = async move { stdin.write_all(input.as_bytes()).await };
    tokio::join!(feed, child.wait_with_output()).1
}

/// Like [`Command::output`] with no input, but nothing that it starts outlives the call or Amends.
pub fn output(command: &mut Command) -> io::Result<std::process::Output> {
    let _group = Group::around(command, None)?;
    command.stdin(std::process::Stdio::null()).output()
}

/// Makes `command` yield the processor to the user's editor and to Lean's own server.
pub fn give_way(_command: &mut Command) {
    // SAFETY: between fork and exec, only one system call is made.
    #[cfg(unix)]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(_command, || {
            libc::nice(5);
            Ok(())
        })
    };
}
