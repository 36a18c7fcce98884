//! A file's imports and options, as Lake gives them, and whether they still hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::outline::Header;
use crate::project::LAKEFILES;
use crate::{Error, Project, Result, platform, warn_once};

/// Lake's exit status when `--no-build` would have had to build.
const NEEDS_BUILD: i32 = 3;

type Stamp = Option<(SystemTime, u64)>;

#[derive(Debug)]
pub struct Setup {
    pub file: PathBuf,
    pub project: Project,
    pub header: Header,
    /// Lean's `ModuleSetup`.
    pub module: Value,
    /// Every file whose change could make `module` wrong.
    stamps: Vec<(PathBuf, Stamp)>,
}

impl Setup {
    /// With `build`, Lake first rebuilds imports that are out of date; without, they are an error.
    pub async fn load(project: Project, file: &Path, header: Header, build: bool) -> Result<Setup> {
        if let Some(release) = project.toolchain.other_release(&project.root) {
            let (root, version) = (&project.root, &project.toolchain.version);
            warn_once(format!(
                "{root:?} asks for Lean {release}, but is checked with {version}, as `lake` here would"
            ));
        }
        let module = match project.has_lakefile {
            true => ask_lake(&project, file, &header, build).await?,
            false => json!({
                "name": "_stdin", "isModule": false, "importArts": {}, "dynlibs": [],
                "plugins": [], "options": {},
            }),
        };
        let mut setup =
            Setup { file: file.to_owned(), project, header, module, stamps: Vec::new() };
        setup.stamps =
            setup.inputs()?.into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        Ok(setup)
    }

    /// Whether Lake would still say the same. This costs one `stat` an import, not a run of Lake.
    pub fn is_current(&self) -> bool {
        self.stamps.iter().all(|(path, was)| stamp(path) == *was)
    }

    fn inputs(&self) -> Result<Vec<PathBuf>> {
        let root = &self.project.root;
        let configuration = LAKEFILES.iter().chain(&["lean-toolchain", "lake-manifest.json"]);
        let mut inputs = configuration.map(|name| root.join(name)).collect::<Vec<_>>();
        inputs.push(self.project.toolchain.library().join("Init.olean"));
        let mut source_folders = None;
        for (name, artifacts) in self.module["importArts"].as_object().into_iter().flatten() {
            let Some(compiled) = paths_in(artifacts).into_iter().next() else { continue };
            let relative = module_path(name);
            match self.source_of(name) {
                Some(source) => inputs.push(source),
                // The package keeps its sources elsewhere, and only Lake knows where.
                None => {
                    let folders = match &source_folders {
                        Some(folders) => folders,
                        None => source_folders.insert(self.project.search_paths()?.sources),
                    };
                    inputs.extend(folders.iter().map(|folder| folder.join(&relative)));
                }
            }
            inputs.push(compiled);
        }
        Ok(inputs)
    }

    /// Where an imported module's source is, unless its package keeps sources in a folder of their own.
    pub fn source_of(&self, module: &str) -> Option<PathBuf> {
        let relative = module_path(module);
        let source = match paths_in(&self.module["importArts"][module]).first() {
            Some(compiled) => {
                compiled.ancestors().find(|it| it.ends_with(".lake"))?.with_file_name(relative)
            }
            None => self.project.toolchain.sources().join(relative),
        };
        source.exists().then_some(source)
    }

    /// What Lean must be able to read. The folder of a lone file may be a home folder, so it is not.
    pub fn readable(&self) -> Vec<PathBuf> {
        let mut folders = BTreeSet::from([self.project.toolchain.prefix.clone()]);
        folders.extend(self.project.default_search_path());
        folders.extend(self.project.has_lakefile.then(|| self.project.root.clone()));
        for artifact in
            ["importArts", "dynlibs", "plugins"].iter().flat_map(|it| paths_in(&self.module[it]))
        {
            let build = artifact.ancestors().find(|above| above.ends_with(".lake/build"));
            folders.extend(build.or(artifact.parent()).map(Path::to_owned));
        }
        folders.into_iter().collect()
    }
}

/// `A/B.lean` for the module `A.B`.
pub fn module_path(name: &str) -> PathBuf {
    PathBuf::from(format!("{}.lean", name.replace('.', "/").replace(['«', '»'], "")))
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The absolute paths anywhere in `value`, whose exact shape varies by release.
fn paths_in(value: &Value) -> Vec<PathBuf> {
    match value {
        Value::String(path) if Path::new(path).is_absolute() => vec![path.into()],
        Value::Array(items) => items.iter().flat_map(paths_in).collect(),
        Value::Object(fields) => fields.values().flat_map(paths_in).collect(),
        _ => Vec::new(),
    }
}

async fn ask_lake(project: &Project, file: &Path, header: &Header, build: bool) -> Result<Value> {
    let mut command = if build { project.fetching_lake() } else { project.lake() };
    // The header goes in separately, because an unsaved buffer may import other modules.
    command.arg("setup-file").arg(file).arg("-").args((!build).then_some("--no-build"));
    let output = platform::run(command, &format!("{}\n", json!(header))).await;
    let output = output.map_err(Error::at(&project.toolchain.tool_path("lake")))?;
    let log = String::from_utf8_lossy(&output.stderr);
    if output.status.code() == Some(NEEDS_BUILD) {
        let stale = log.lines().filter_map(|line| line.strip_prefix("- "));
        return Err(Error::StaleImports(file.to_owned(), stale.map(str::to_owned).collect()));
    }
    let answer = String::from_utf8_lossy(&output.stdout);
    let module = answer.lines().last().and_then(|line| serde_json::from_str(line).ok());
    let failure =
        || if build { Error::of_lake(file, &log) } else { project.lake_error(file, &log) };
    module.filter(|_| output.status.success()).ok_or_else(failure)
}
