//! Finds the Lean that a project uses.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::keys::without_keys;
use crate::text::digest;
use crate::{Error, Result, platform, read_text_file};

/// A change of elan's default or overrides is seen after this long; one of `lean-toolchain`, at once.
const ANSWER_LIFE: Duration = Duration::from_secs(10);

/// What a proxy said.
struct Answer {
    /// The proxy, the folder, and the content of the `lean-toolchain` in force there.
    question: (PathBuf, PathBuf, Option<String>),
    prefix: PathBuf,
    given: Instant,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Toolchain {
    /// The folder that holds `bin` and `lib/lean`.
    pub prefix: PathBuf,
    /// Such as `4.33.0`.
    pub version: String,
    /// Changes whenever the installation does; names its entries in the cache.
    pub identity: String,
}

impl Toolchain {
    /// The Lean on PATH, else elan's, as it resolves when run in `folder`. If that is not the
    /// release that the folder asks for, and elan has that one, it is elan's.
    pub fn find(folder: &Path) -> Result<Toolchain> {
        let elan = env::var_os("ELAN_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::home_dir()?.join(".elan")));
        let lean = env::split_paths(&env::var_os("PATH").unwrap_or_default())
            // A relative entry would let the folder that we run in choose the program.
            .filter(|folder| folder.is_absolute())
            .chain(elan.iter().map(|home| home.join("bin")))
            .map(|folder| folder.join(executable("lean")))
            .find(|lean| lean.is_file())
            .ok_or(Error::NoLean)?;
        // A real installation shows its prefix. Only a proxy, such as elan's, must be asked.
        let real = lean.canonicalize().map_err(Error::at(&lean))?;
        let Some(found) = real.ancestors().nth(2).and_then(Toolchain::at) else {
            return Toolchain::ask(&lean, folder);
        };
        let pinned = found.other_release(folder).zip(elan).and_then(|(release, home)| {
            Toolchain::at(&home.join(format!("toolchains/leanprover--lean4---v{release}")))
        });
        Ok(pinned.unwrap_or(found))
    }

    /// The release that `folder` asks for, if this is not it. Channels and nightlies name none.
    pub fn other_release(&self, folder: &Path) -> Option<String> {
        let pin = pin_of(folder)?;
        let release = pin.trim().rsplit(':').next()?.trim_start_matches('v');
        let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-');
        let is_release =
            release.starts_with(|c: char| c.is_ascii_digit()) && release.chars().all(is_plain);
        (is_release && release != self.version).then(|| release.to_owned())
    }

    /// Asking starts Lean, and opening one file asks several times, so the answer is kept briefly.
    fn ask(proxy: &Path, folder: &Path) -> Result<Toolchain> {
        static ANSWERS: Mutex<Vec<Answer>> = Mutex::new(Vec::new());
        let question = (proxy.to_owned(), folder.to_owned(), pin_of(folder));
        let known = {
            let mut answers = ANSWERS.lock().expect("not poisoned");
            answers.retain(|answer| answer.given.elapsed() < ANSWER_LIFE);
            answers.iter().rfind(|it| it.question == question).map(|it| it.prefix.clone())
        };
        if let Some(toolchain) = known.as_deref().and_then(Toolchain::at) {
            return Ok(toolchain);
        }
        let broken = |reason: String| Error::BrokenToolchain(proxy.to_owned(), reason);
        let output =
            platform::output(without_keys(proxy).arg("--print-prefix").current_dir(folder));
        let output = output.map_err(|error| broken(error.to_string()))?;
        let prefix = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
        let toolchain = Toolchain::at(&prefix)
            .ok_or_else(|| broken(String::from_utf8_lossy(&output.stderr).trim().to_owned()))?;
        ANSWERS.lock().expect("not poisoned").push(Answer {
            question,
            prefix,
            given: Instant::now(),
        });
        Ok(toolchain)
    }

    fn at(prefix: &Path) -> Option<Toolchain> {
        let library = prefix.join("lib/lean/Init.olean").metadata().ok()?;
        let version = std::fs::read_to_string(prefix.join("include/lean/version.h")).ok()?;
        let identity = digest(&format!("{prefix:?}{version}{:?}", library.modified().ok()));
        let version =
            version.split("LEAN_VERSION_STRING").nth(1).and_then(|rest| rest.split('"').nth(1));
        Some(Toolchain {
            prefix: prefix.to_owned(),
            version: version.unwrap_or_default().to_owned(),
            identity,
        })
    }

    /// The compiled modules of Lean's own library.
    pub fn library(&self) -> PathBuf {
        self.prefix.join("lib/lean")
    }

    /// The source of Lean's own library.
    pub fn sources(&self) -> PathBuf {
        self.prefix.join("src/lean")
    }

    pub fn tool_path(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(executable(name))
    }

    /// One of the toolchain's programs, in the user's environment less anything like a key.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = without_keys(&self.tool_path(name));
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [self.prefix.join("bin")].into_iter().chain(env::split_paths(&path));
        command.env("PATH", join_paths(folders));
        command
    }

    /// `program` with nothing in its environment but what Lean needs.
    pub fn bare(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", self.prefix.join("bin")).env("LEAN_SYSROOT", &self.prefix);
        // A Lean that is built on glibc's allocator spends a fifth of its time there.
        command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=4000");
        command.envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        command
    }
}

/// The content of the `lean-toolchain` in force in `folder`.
fn pin_of(folder: &Path) -> Option<String> {
    folder.ancestors().find_map(|it| read_text_file(&it.join("lean-toolchain")).ok())
}

pub(crate) fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

pub(crate) fn join_paths(folders: impl IntoIterator<Item = PathBuf>) -> OsString {
    env::join_paths(folders).unwrap_or_default()
}

/// Where everything that can be rebuilt is kept.
pub fn cache_folder() -> PathBuf {
    dirs::cache_dir().unwrap_or_else(env::temp_dir).join("amends")
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_proxy_is_asked_again_only_when_the_pin_changes() {
        let folder = tempfile::tempdir().unwrap();
        let (root, proxy) = (folder.path(), folder.path().join("proxy"));
        for file in ["lib/lean/Init.olean", "include/lean/version.h"].map(|it| root.join(it)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        fs::write(&proxy, "#!/bin/sh\necho >> asked\npwd\n").unwrap();
        fs::set_permissions(&proxy, fs::Permissions::from_mode(0o700)).unwrap();
        let times_asked = |pin: &str| {
            fs::write(root.join("lean-toolchain"), pin).unwrap();
            Toolchain::ask(&proxy, root).unwrap();
            fs::read(root.join("asked")).unwrap().len()
        };
        assert_eq!(["a", "a", "b"].map(times_asked), [1, 1, 2]);
    }
}
