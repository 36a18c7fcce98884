//! A scratch folder in which to run `amends` and Lean as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use amends_lean::Toolchain;
use serde_json::Value;
use tempfile::TempDir;

pub const AMENDS: &str = env!("CARGO_BIN_EXE_amends");

pub fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests")
}

/// Shared by all tests, so that the checker and the index are built once.
pub fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub fn toolchain() -> Toolchain {
    Toolchain::find(&tests_folder()).expect("the tests need Lean; `./dev test` installs it")
}

pub struct Scratch {
    folder: TempDir,
    /// Where the user's files are. Its name has a space and an accent, as real ones do.
    pub root: PathBuf,
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    /// Standard output, which must be nothing but JSON lines.
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }

    pub fn field(&self, name: &str) -> Vec<String> {
        self.json().iter().map(|line| line[name].as_str().unwrap_or("null").to_owned()).collect()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Ran {
        assert_eq!(self.status, status, "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }
}

impl Scratch {
    pub fn new() -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my thèse");
        fs::create_dir(&root).unwrap();
        Scratch { folder, root }
    }

    pub fn with_file(name: &str, text: &str) -> Scratch {
        let scratch = Scratch::new();
        scratch.write(name, text);
        scratch
    }

    pub fn with_fixture(name: &str) -> Scratch {
        let scratch = Scratch::new();
        let from = tests_folder().join("fixtures").join(name).join(".");
        assert!(
            Command::new("cp").arg("-R").arg(from).arg(&scratch.root).status().unwrap().success()
        );
        scratch
    }

    /// A Lake project with one library, `Lib`.
    pub fn with_project() -> Scratch {
        let lakefile =
            "name = \"lib\"\ndefaultTargets = [\"Lib\"]\n\n[[lean_lib]]\nname = \"Lib\"\n";
        Scratch::with_file("lakefile.toml", lakefile)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.root).unwrap();
        let mut names =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect::<Vec<_>>();
        names.sort();
        names
    }

    /// Writes the user's own config file.
    pub fn configure(&self, settings: &str) {
        self.write("../config/amends/config.toml", settings);
    }

    /// `program`, with settings of its own and the cache that all tests share.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.root)
            .env("XDG_CONFIG_HOME", self.folder.path().join("config"))
            .env("XDG_CACHE_HOME", cache());
        command
    }

    pub fn amends(&self, arguments: &[&str]) -> Ran {
        self.command(AMENDS).args(arguments).output().unwrap().into()
    }

    pub fn tool(&self, name: &str, arguments: &[&str]) -> Ran {
        toolchain().tool(name).args(arguments).current_dir(&self.root).output().unwrap().into()
    }

    /// The errors that plain Lean reports in a file, without their positions.
    pub fn lean_errors(&self, name: &str) -> Vec<String> {
        let messages = self.tool("lean", &["--json", name]).json();
        let errors =
            messages.iter().filter(|it| it["severity"] == "error" && it["kind"] != "hasSorry");
        errors.map(|error| error["data"].to_string()).collect()
    }

    /// The live processes that work in this folder, with their command lines.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let describe = |entry: fs::DirEntry| {
            fs::read_link(entry.path().join("cwd")).ok().filter(|it| it.starts_with(&self.root))?;
            let line = fs::read_to_string(entry.path().join("cmdline")).ok()?;
            Some((entry.file_name().to_str()?.parse().ok()?, line))
        };
        entries.filter_map(describe).collect()
    }

    /// The id of the checker that works in this folder.
    pub fn checker(&self) -> Option<u32> {
        self.processes().into_iter().find(|(_, line)| line.contains("/checker-")).map(|(id, _)| id)
    }
}

/// This only keeps a failing test from hanging. `AMENDS_PATIENCE` sets it in seconds, for debugging.
pub fn patience() -> Duration {
    Duration::from_secs(std::env::var("AMENDS_PATIENCE").map_or(150, |it| it.parse().unwrap()))
}

/// Waits until `look` gives something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < patience(), "this never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A command at which Lean waits until the file `go` exists in the project.
pub const WAIT_FOR_GO: &str =
    "#eval show IO Unit from do\n  while !(← System.FilePath.pathExists \"go\") do IO.sleep 20\n\n";

/// Replaces the proofs of the theorems that `choose` picks, by index and count, with `sorry`.
pub fn hide_proofs(text: &str, choose: impl Fn(usize, usize) -> bool) -> String {
    let mut theorems = amends_lean::outline::declarations(text);
    theorems.retain(|it| {
        &text[it.keyword.range()] == "theorem"
            && text[it.statement.stop..].trim_start().starts_with(":= by")
    });
    let hidden = theorems.iter().enumerate().filter(|(index, _)| choose(*index, theorems.len()));
    let edits = hidden.map(|(_, theorem)| amends_lean::Edit {
        span: amends_lean::Span::new(theorem.statement.stop, theorem.span.stop),
        text: " := by\n  sorry".to_owned(),
    });
    amends_lean::text::apply_edits(text, &edits.collect::<Vec<_>>())
}
