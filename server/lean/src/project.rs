//! The project that a file belongs to.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use crate::{Error, Result, Toolchain, platform};

pub const LAKEFILES: [&str; 2] = ["lakefile.lean", "lakefile.toml"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// The folder with the lakefile; for a lone file, the file's own folder.
    pub root: PathBuf,
    pub has_lakefile: bool,
    pub toolchain: Toolchain,
}

/// Where the modules of a project, its dependencies and its toolchain are.
#[derive(Debug, Clone)]
pub struct SearchPaths {
    pub compiled: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
}

impl Project {
    /// The project around `path`, which is an absolute path to a file or a folder.
    pub fn find(path: &Path) -> Result<Project> {
        let root = Project::root_of(path);
        let has_lakefile = has_lakefile(&root);
        Ok(Project { toolchain: Toolchain::find(&root)?, root, has_lakefile })
    }

    /// Like [`Project::find`], without needing Lean.
    pub fn root_of(path: &Path) -> PathBuf {
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        // A dependency is built by the project that fetched it.
        let owner = folder.ancestors().filter(|above| above.ends_with(".lake")).last();
        let start = owner.unwrap_or(folder);
        start.ancestors().find(|above| has_lakefile(above)).unwrap_or(folder).to_owned()
    }

    /// Lake, which first fetches any dependency that is missing. That needs the user's word.
    pub fn fetching_lake(&self) -> Command {
        let mut command = self.toolchain.tool("lake");
        command.current_dir(&self.root).args(["--keep-toolchain", "--no-ansi"]);
        command
    }

    /// Lake, kept off the network. It has no flag for that, so Git and its registry are barred.
    pub fn lake(&self) -> Command {
        let mut command = self.fetching_lake();
        command.env("GIT_ALLOW_PROTOCOL", "none").env("RESERVOIR_API_URL", "none://offline");
        command
    }

    /// Why [`Project::lake`] failed on `subject`, from its log.
    pub(crate) fn lake_error(&self, subject: &Path, log: &str) -> Error {
        if ["external command 'git'", "Reservoir"].iter().any(|words| log.contains(words)) {
            return Error::Unfetched(self.root.clone());
        }
        Error::of_lake(subject, log)
    }

    /// Asks Lake, so this takes up to a second.
    pub fn search_paths(&self) -> Result<SearchPaths> {
        let (compiled, sources) = if self.has_lakefile {
            let output = platform::output(self.lake().arg("env"));
            let output = output.map_err(Error::at(&self.toolchain.tool_path("lake")))?;
            if !output.status.success() {
                let log = String::from_utf8_lossy(&output.stderr);
                return Err(self.lake_error(&self.root, &log));
            }
            let variables = String::from_utf8_lossy(&output.stdout);
            let folders = |name: &str| -> Vec<PathBuf> {
                let values = variables.lines().filter_map(|line| line.strip_prefix(name));
                values.flat_map(env::split_paths).collect()
            };
            (folders("LEAN_PATH="), folders("LEAN_SRC_PATH="))
        } else {
            (self.default_search_path(), vec![self.root.clone()])
        };
        Ok(SearchPaths { compiled, sources: [sources, vec![self.toolchain.sources()]].concat() })
    }

    /// Where Lean looks for the modules that Lake does not supply.
    pub(crate) fn default_search_path(&self) -> Vec<PathBuf> {
        let extra = env::var_os("LEAN_PATH").unwrap_or_default();
        let extra = env::split_paths(&extra).filter(|folder| folder.is_absolute());
        extra.chain([self.toolchain.library()]).collect()
    }
}

pub fn has_lakefile(folder: &Path) -> bool {
    LAKEFILES.iter().any(|name| folder.join(name).is_file())
}

/// Whether `path` belongs to a fetched dependency or a toolchain, whose files are never edited.
pub fn is_dependency(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == ".lake" || part.as_os_str() == ".elan")
}

/// The Lean files under `folder`, in a fixed order, leaving out hidden folders and lakefiles.
pub fn lean_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    });
    for entry in walk {
        let path =
            entry.map_err(|error| Error::Io(folder.to_owned(), error.to_string()))?.into_path();
        if path.extension().is_some_and(|it| it == "lean") && !path.ends_with(LAKEFILES[0]) {
            files.push(path);
        }
    }
    Ok(files)
}
