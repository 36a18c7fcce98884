//! Confines a child process.

use std::io;
use std::path::PathBuf;
use std::process::Command;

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
