//! The libraries that a project can use, and the files of each.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use amends_lean::{Project, SearchPaths, Toolchain, lean_files, module_path};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cache::{self, children};
use crate::error::{AtPath, Error, Result};
use crate::hash::hash;

const PATHS: &str = "paths.json";

/// What to index.
#[derive(Clone, Debug)]
pub enum Scope {
    /// A project, its dependencies and its toolchain's library.
    Project(Project),
    /// A source tree that is not built, with the source of a toolchain's library if there is one.
    Source { tree: PathBuf, toolchain: Option<Toolchain> },
}

/// Changes when a module's files do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub source: u64,
    /// None if it is not built, or was built from older text.
    pub compiled: Option<u64>,
}

pub struct SourceFile {
    pub path: PathBuf,
    pub stamp: Stamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Everything,
    /// Not its tests and scripts, which no other project can import.
    Importable,
    /// The folder of a lone file may be a home folder.
    TopFolder,
}

pub struct Library {
    pub name: String,
    /// Identifies it in the cache: by revision if it is pinned, else by place.
    pub key: String,
    pub is_pinned: bool,
    /// The folders to read, each with the folder that its module names start from.
    roots: Vec<(PathBuf, PathBuf)>,
    extent: Extent,
}

/// The libraries in scope, each after those that it may import.
pub struct Libraries {
    pub all: Vec<Library>,
    /// Where compiled modules are. Empty if only source is read.
    pub compiled: Vec<PathBuf>,
    pub toolchain: Option<Toolchain>,
}

fn folder_name(folder: &Path) -> String {
    folder.file_name().map_or("project".into(), |name| name.to_string_lossy().into_owned())
}

/// The packages that a package's manifest lists.
fn manifest_packages(package: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(package.join("lake-manifest.json")).unwrap_or_default();
    let manifest: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    manifest["packages"].as_array().cloned().unwrap_or_default()
}

/// Those of the `compiled` folders that have modules whose names begin with `top`.
fn holding(top: &str, compiled: &[PathBuf]) -> Vec<PathBuf> {
    let has = |folder: &&PathBuf| {
        folder.join(top).is_dir() || folder.join(format!("{top}.olean")).is_file()
    };
    // Lean's own implementation generates little that its source does not show.
    compiled.iter().filter(|_| top != "Lean").filter(has).cloned().collect()
}

impl Library {
    fn new(
        name: String,
        identity: String,
        is_pinned: bool,
        roots: &[PathBuf],
        extent: Extent,
    ) -> Library {
        let roots = roots.iter().map(|root| (root.clone(), root.clone())).collect();
        Library { key: format!("{name}-{:016x}", hash(&identity)), name, is_pinned, roots, extent }
    }

    fn of_toolchain(toolchain: &Toolchain) -> Library {
        let sources = toolchain.sources();
        let mut library = Library::new(
            "lean".to_owned(),
            toolchain.identity.clone(),
            true,
            &[],
            Extent::Everything,
        );
        library.roots =
            ["Init", "Std", "Lean"].map(|name| (sources.join(name), sources.clone())).into();
        library
    }

    fn of_tree(tree: &Path, toolchain: Option<&Toolchain>) -> Result<Library> {
        let tree = tree.canonicalize().at(tree)?;
        let identity = format!("source {tree:?} {:?}", toolchain.map(|it| &it.identity));
        let mut library = Library::new(
            folder_name(&tree),
            identity,
            false,
            std::slice::from_ref(&tree),
            Extent::Importable,
        );
        // `Mathlib/` beside `Mathlib.lean` holds modules whose names begin with `Mathlib`.
        if let Some(parent) = tree.parent().filter(|_| tree.with_extension("lean").is_file()) {
            library.roots[0].1 = parent.to_owned();
        }
        match tree.is_dir() && !library.files(&[]).is_empty() {
            true => Ok(library),
            false => Err(Error::NoSources(tree)),
        }
    }

    /// The module that `file` is, if it is under one of the roots.
    pub fn module_name(&self, file: &Path) -> Option<String> {
        let within = self.roots.iter().filter(|(folder, _)| {
            file.starts_with(folder) || file == folder.with_extension("lean")
        });
        let relative = file
            .strip_prefix(within.map(|(_, base)| base).max_by_key(|base| base.as_os_str().len())?)
            .ok()?;
        let components: Vec<_> = relative
            .with_extension("")
            .iter()
            .map(|part| part.to_string_lossy().into_owned())
            .collect();
        Some(components.join(".")).filter(|name| !name.starts_with('.'))
    }

    fn paths_under(&self, folder: &Path) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for child in children(folder) {
            let name = folder_name(&child.with_extension("")).to_lowercase();
            let is_auxiliary = name.ends_with("test")
                || name.ends_with("tests")
                || matches!(&*name, "scripts" | "docs");
            if name.starts_with('.')
                || name == "lakefile"
                || amends_lean::has_lakefile(&child)
                || is_auxiliary && self.extent == Extent::Importable
            {
            } else if !child.is_dir() {
                paths.extend(
                    child.extension().is_some_and(|ending| ending == "lean").then_some(child),
                );
            } else if self.extent != Extent::TopFolder {
                // A folder that cannot be read should not take the whole index with it.
                paths.extend(
                    lean_files(&child)
                        .inspect_err(|error| tracing::warn!("{error}"))
                        .unwrap_or_default(),
                );
            }
        }
        paths
    }

    fn stamp(&self, module: &str, path: &Path, compiled: &[PathBuf]) -> Option<Stamp> {
        let source = path.metadata().ok()?;
        let relative = module_path(module).with_extension("olean");
        let built = compiled.iter().find_map(|folder| folder.join(&relative).metadata().ok());
        // Two checkouts of one revision differ in their times.
        if self.is_pinned {
            return Some(Stamp { source: source.len(), compiled: built.map(|_| 0) });
        }
        let identify =
            |file: &std::fs::Metadata| hash(&format!("{:?} {}", file.modified().ok(), file.len()));
        let built = built.filter(|built| built.modified().ok() >= source.modified().ok());
        Some(Stamp { source: identify(&source), compiled: built.as_ref().map(identify) })
    }

    /// Its modules as they are on disk now.
    pub fn files(&self, compiled: &[PathBuf]) -> BTreeMap<String, SourceFile> {
        let (mut files, mut holders) = (BTreeMap::new(), HashMap::new());
        for (folder, base) in &self.roots {
            let beside = (folder != base).then(|| folder.with_extension("lean"));
            for path in self.paths_under(folder).into_iter().chain(beside) {
                let Some(module) = self.module_name(&path) else { continue };
                let top = module.split('.').next().unwrap_or_default().to_owned();
                let compiled = holders.entry(top).or_insert_with_key(|top| holding(top, compiled));
                if let Some(stamp) = self.stamp(&module, &path, compiled) {
                    files.insert(module, SourceFile { path, stamp });
                }
            }
        }
        files
    }
}

/// Changes when Lake might give other search paths.
fn configuration(project: &Project) -> String {
    let modified = |name| project.root.join(name).metadata().and_then(|file| file.modified()).ok();
    let files = ["lakefile.lean", "lakefile.toml", "lake-manifest.json"].map(modified);
    format!("{project:?} {files:?} {:?}", ["LEAN_PATH", "LEAN_SRC_PATH"].map(std::env::var_os))
}

/// Asking Lake would take half of a cold search, so its answer is kept while the folders last.
fn search_paths(project: &Project, shelves: &Path) -> Result<SearchPaths> {
    let folder = || shelves.join(format!("paths-{:016x}", hash(&configuration(project))));
    let kept = std::fs::read(folder().join(PATHS)).ok().filter(|_| cache::is_intact(&folder()));
    let existing =
        |sources: &[PathBuf]| Vec::from_iter(sources.iter().filter(|it| it.is_dir()).cloned());
    let kept: Option<[Vec<PathBuf>; 3]> = kept.and_then(|kept| serde_json::from_slice(&kept).ok());
    if let Some([compiled, sources, _]) =
        kept.filter(|[_, sources, existed]| existing(sources) == *existed)
    {
        return Ok(SearchPaths { compiled, sources });
    }
    let paths = project.search_paths()?;
    if let Ok(answer) =
        serde_json::to_vec(&[&paths.compiled, &paths.sources, &existing(&paths.sources)])
    {
        // If this fails, Lake is asked again next time.
        let _ =
            cache::create(&folder(), |draft| std::fs::write(draft.join(PATHS), answer).at(draft));
        cache::mark_used(&folder());
    }
    Ok(paths)
}

fn of_project(project: &Project, shelves: &Path) -> Result<Libraries> {
    let Project { root, toolchain, has_lakefile } = project;
    let root = root.canonicalize().at(root)?;
    let paths = search_paths(project, shelves)?;
    let own_sources = toolchain.sources().canonicalize().unwrap_or_default();
    let mut packages = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for folder in paths.sources.iter().filter_map(|folder| root.join(folder).canonicalize().ok()) {
        if own_sources.as_os_str().is_empty() || !folder.starts_with(&own_sources) {
            let package = folder
                .ancestors()
                .find(|above| *has_lakefile && amends_lean::has_lakefile(above))
                .unwrap_or(&folder);
            let roots = packages.entry(package.to_owned()).or_default();
            roots.extend((!roots.contains(&folder)).then_some(folder));
        }
    }
    let own_roots = packages.remove(&root).unwrap_or_else(|| vec![root.clone()]);
    // A manifest lists indirect dependencies too, so a package's is longer than those of its own.
    let mut packages: Vec<_> = packages.into_iter().collect();
    packages.sort_by_cached_key(|(package, _)| manifest_packages(package).len());
    let listed = manifest_packages(&root);
    let mut all = vec![Library::of_toolchain(toolchain)];
    for (package, roots) in packages {
        let name = folder_name(&package);
        let entry = listed.iter().find(|entry| {
            entry["name"].as_str().is_some_and(|listed| listed.trim_matches(['«', '»']) == name)
        });
        let revision = entry.and_then(|entry| entry["rev"].as_str());
        let identity = format!(
            "{} {}",
            revision.map_or(package.to_string_lossy(), Into::into),
            toolchain.identity
        );
        all.push(Library::new(name, identity, revision.is_some(), &roots, Extent::Importable));
    }
    // What the project's names resolve to depends on everything before it.
    let identity =
        format!("{root:?} {:?}", all.iter().map(|library| &library.key).collect::<Vec<_>>());
    let extent = if *has_lakefile { Extent::Everything } else { Extent::TopFolder };
    all.push(Library::new(folder_name(&root), identity, false, &own_roots, extent));
    let compiled = paths
        .compiled
        .iter()
        .map(|folder| root.join(folder))
        .chain([toolchain.library()])
        .collect();
    Ok(Libraries { all, compiled, toolchain: Some(toolchain.clone()) })
}

impl Scope {
    pub(crate) fn libraries(&self, shelves: &Path) -> Result<Libraries> {
        match self {
            Scope::Project(project) => of_project(project, shelves),
            Scope::Source { tree, toolchain } => {
                let tree = Library::of_tree(tree, toolchain.as_ref())?;
                let all = toolchain.iter().map(Library::of_toolchain).chain([tree]).collect();
                Ok(Libraries { all, compiled: Vec::new(), toolchain: None })
            }
        }
    }
}
