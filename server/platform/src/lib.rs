//! All that differs between operating systems: process groups, the sandbox, memory figures.

use std::io;
use std::path::{Path, PathBuf};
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
        let guard = Command::new("/bin/sh")
            .args(["-c", r#"read -r _; [ -z "$1" ] || command -p rm -rf -- "$1"; kill -s KILL 0"#])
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

/// What a sandboxed process may touch, beside the system's libraries.
#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
}

impl Sandbox {
    /// Whether this system has one at all.
    pub const EXISTS: bool = cfg!(target_os = "linux");

    /// Confines `command`: Landlock for files, as far as the kernel has it, and no sockets at all.
    #[cfg(target_os = "linux")]
    pub fn confine(&self, command: &mut Command) -> io::Result<()> {
        use std::os::unix::process::CommandExt;

        use landlock::{
            ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
            path_beneath_rules,
        };
        use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

        const SYSTEM: [&str; 10] = [
            "/lib",
            "/lib64",
            "/usr/lib",
            "/usr/lib64",
            "/usr/local/lib",
            "/nix/store",
            "/gnu/store",
            "/etc/ld.so.cache",
            "/dev/urandom",
            "/sys/devices/system/cpu",
        ];
        let abi = ABI::V6;
        let readable = self.readable.iter().cloned().chain(SYSTEM.map(PathBuf::from));
        let writable = self.writable.iter().cloned().chain([PathBuf::from("/dev/null")]);
        let ruleset = (|| {
            Ruleset::default()
                .handle_access(AccessFs::from_all(abi))?
                .handle_access(AccessNet::from_all(abi))?
                .scope(Scope::from_all(abi))?
                .create()?
                .add_rules(path_beneath_rules(readable, AccessFs::from_read(abi)))?
                .add_rules(path_beneath_rules(writable, AccessFs::from_all(abi)))
        })();
        let mut ruleset = Some(ruleset.map_err(io::Error::other)?);

        // Landlock's network rules cover only TCP.
        let filter = SeccompFilter::new(
            [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call, Vec::new())).into(),
            SeccompAction::Allow,
            SeccompAction::Errno(libc::EACCES as u32),
            std::env::consts::ARCH.try_into().map_err(io::Error::other)?,
        );
        let filter = filter.and_then(BpfProgram::try_from).map_err(io::Error::other)?;

        let restrict = move || {
            let refused = || io::Error::from(io::ErrorKind::PermissionDenied);
            ruleset.take().ok_or_else(refused)?.restrict_self().map_err(|_| refused())?;
            seccompiler::apply_filter(&filter).map_err(|_| refused())
        };
        // SAFETY: the rules are built above; between fork and exec only system calls are made.
        unsafe { command.pre_exec(restrict) };
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn confine(&self, _command: &mut Command) -> io::Result<()> {
        Ok(())
    }
}

/// The bytes that process `id` holds and does not share. Mapped `.olean` files are shared.
#[cfg(target_os = "linux")]
pub fn private_memory(id: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// The resident bytes of process `id`, which here include shared pages.
#[cfg(not(target_os = "linux"))]
pub fn private_memory(id: u32) -> Option<u64> {
    let id = sysinfo::Pid::from_u32(id);
    let mut system = sysinfo::System::new();
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[id]), false);
    Some(system.process(id)?.memory())
}

/// The memory of this machine, or of its container.
pub fn total_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
}

/// Gives `file` the mode and, where we may, the owner of the file that it will replace.
pub fn copy_ownership(from: &std::fs::Metadata, file: &std::fs::File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can give a file away; anyone can keep a group that they are in.
        let _ = fchown(file, Some(from.uid()), None);
        let _ = fchown(file, None, Some(from.gid()));
    }
    file.set_permissions(from.permissions())
}

/// Locks `file` against other processes of ours. On Windows a lock would bar readers too.
pub fn lock_advisory(file: &std::fs::File) -> io::Result<()> {
    if cfg!(unix) { file.lock() } else { Ok(()) }
}

/// Returns when the user or the system asks us to end.
pub async fn stop_signal() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let Ok(mut terminate) = signal(SignalKind::terminate()) {
            tokio::select! {
                _ = terminate.recv() => return,
                _ = tokio::signal::ctrl_c() => return,
            }
        }
    }
    let _ = tokio::signal::ctrl_c().await;
}

/// Ends the process without running the exit handlers of libraries that threads may still be using.
pub fn exit_now(status: i32) -> ! {
    let _ = io::Write::flush(&mut io::stdout());
    // SAFETY: a plain system call, which does not return.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::_exit(status)
    }
    #[cfg(not(target_os = "linux"))]
    std::process::exit(status)
}

/// Runs `work` on a thread of its own, since a thread cannot raise its priority again.
pub fn at_low_priority<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| {
        let thread = scope.spawn(|| {
            lower_priority();
            work()
        });
        thread.join()
    });
    // A build frees hundreds of megabytes, which glibc would keep for as long as the editor is open.
    // SAFETY: it touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0)
    };
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn lower_priority() {
    // SAFETY: a plain system call. On Linux it affects this thread and the programs that it starts.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::setpriority(libc::PRIO_PROCESS, 0, 10)
    };
    // SAFETY: a plain system call, which affects only this thread.
    #[cfg(target_os = "macos")]
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0)
    };
}

/// A temporary folder that only this user can enter.
pub fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("amends-").tempdir()
}
