//! Compiles a Lean program that is embedded in the binary, once per toolchain.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::text::digest;
use crate::toolchain::executable;
use crate::{Error, Result, Toolchain, cache_folder, platform};

/// A Lean program with a `main`.
#[derive(Debug, Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    /// Its modules, each after those that it imports. They are compiled as one file, which loads
    /// Lean once; only the first module's imports are kept.
    pub modules: &'static [&'static str],
}

/// A compiled program.
#[derive(Debug, Clone)]
pub struct Built {
    pub folder: PathBuf,
    /// Without a C compiler, Lean's interpreter runs it, which costs time and memory.
    pub is_native: bool,
    toolchain: Toolchain,
}

impl Program {
    fn source(&self) -> String {
        let lines = self.modules.iter().enumerate().flat_map(|(index, module)| {
            module.lines().filter(move |line| index == 0 || !line.starts_with("import "))
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn folder(&self, toolchain: &Toolchain) -> PathBuf {
        let name = format!("{}-{}-{}", self.name, toolchain.identity, digest(&self.source()));
        cache_folder().join("programs").join(name)
    }

    /// Blocks while the program compiles, here or in another process; at once if it is cached.
    pub fn build(&self, toolchain: &Toolchain) -> Result<Built> {
        let folder = self.folder(toolchain);
        fs::create_dir_all(&folder).map_err(Error::at(&folder))?;
        let lock = File::create(folder.join("lock")).map_err(Error::at(&folder))?;
        lock.lock().map_err(Error::at(&folder))?;
        // The record of checksums is written last, so a killed or damaged build is done again.
        let record = folder.join("built");
        if fs::read_to_string(&record).ok() != Some(checksums(&folder)) {
            self.compile(toolchain, &folder)?;
            fs::write(&record, checksums(&folder)).map_err(Error::at(&record))?;
        }
        let is_native = folder.join(executable("program")).is_file();
        Ok(Built { folder, is_native, toolchain: toolchain.clone() })
    }

    fn compile(&self, toolchain: &Toolchain, folder: &Path) -> Result<()> {
        let run = |tool: &str, arguments: &[&str]| -> Result<()> {
            let mut command = toolchain.tool(tool);
            command.args(arguments).current_dir(folder).env_remove("LEAN_PATH");
            let output =
                platform::output(&mut command).map_err(Error::at(&toolchain.tool_path(tool)))?;
            let log = [output.stdout, output.stderr].concat();
            match output.status.success() {
                true => Ok(()),
                false => Err(Error::Build(self.name, String::from_utf8_lossy(&log).into_owned())),
            }
        };
        fs::write(folder.join("Program.lean"), self.source()).map_err(Error::at(folder))?;
        fs::write(folder.join("Run.lean"), "import Program\n").map_err(Error::at(folder))?;
        run("lean", &["-o", "Program.olean", "-c", "Program.c", "Program.lean"])?;

        let library = toolchain.library();
        let (program, search, load) = (
            executable("program"),
            format!("-L{}", library.display()),
            format!("-Wl,-rpath,{}", library.display()),
        );
        // Lean's shared libraries make the link quick. Which of them exist varies by release.
        let shared = ["Init_shared", "leanshared_2", "leanshared_1", "leanshared"]
            .into_iter()
            .filter(|name| {
                let endings = ["so", "dylib", "dll.a"];
                endings.iter().any(|ending| library.join(format!("lib{name}.{ending}")).exists())
            })
            .map(|name| format!("-l{name}"))
            .collect::<Vec<_>>();
        let mut arguments = vec!["-O0", "-rdynamic", "Program.c", "-o", &program, &search, &load];
        arguments.extend(shared.iter().map(String::as_str));
        if let Err(error) = run("leanc", &arguments) {
            tracing::warn!("{error}");
            let _ = fs::remove_file(folder.join(&program));
        }
        fs::remove_file(folder.join("Program.c")).map_err(Error::at(folder))
    }
}

fn checksums(folder: &Path) -> String {
    let sum = |name: &str| fs::read(folder.join(name)).map(|bytes| crc32fast::hash(&bytes)).ok();
    format!("{:?}", [sum("Program.olean"), sum("Run.lean"), sum(&executable("program"))])
}

impl Built {
    /// Runs the program with a bare environment. Further arguments go to its `main`.
    pub fn command(&self) -> Command {
        if self.is_native {
            return self.toolchain.bare(&self.folder.join(executable("program")));
        }
        let mut command = self.toolchain.bare(&self.toolchain.tool_path("lean"));
        command.env("LEAN_PATH", &self.folder).arg("--run").arg(self.folder.join("Run.lean"));
        command
    }
}
