//! Finds, and on request fetches, the two things that embeddings need: the model and ONNX Runtime.

use std::env::{self, consts};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use amends_lean::platform::Group;
use ort::environment::Environment;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::model::{FILES, Model, ModelFile, REPOSITORY, load_runtime};
use crate::error::{AtPath, Error, Result};
use crate::progress::{OnProgress, Progress, Stage};

const RUNTIME_VERSION: &str = "1.24";

/// Choices for `Setup::install`. By default it uses what it finds and fetches the rest.
#[derive(Clone, Debug, Default)]
pub struct SetupOptions {
    /// Copy the model from this folder instead of downloading it.
    pub model_folder: Option<PathBuf>,
    /// Use this ONNX Runtime library, or the one under this folder.
    pub runtime: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    pub model: PathBuf,
    pub runtime: PathBuf,
}

pub struct Setup {
    folder: PathBuf,
}

impl Default for Setup {
    fn default() -> Self {
        Setup::within(&crate::default_cache())
    }
}

fn library_under(folder: &Path, depth: usize) -> Option<PathBuf> {
    let files = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    files.map(walkdir::DirEntry::into_path).find(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(&format!("{}onnxruntime.", consts::DLL_PREFIX))
            && name.contains(consts::DLL_SUFFIX)
    })
}

fn download(file: &ModelFile, on_progress: OnProgress) -> Result<Vec<u8>> {
    let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let url = format!("{}/{REPOSITORY}/resolve/main/{}", endpoint.trim_end_matches('/'), file.path);
    let failed = |error: &dyn std::error::Error| {
        let cause =
            std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Error::Embeddings(format!("cannot download {url}: {cause}"))
    };
    let client = reqwest::blocking::Client::builder().timeout(Duration::from_secs(120)).build();
    let response = client.and_then(|client| client.get(&url).send()?.error_for_status());
    let mut response = response.map_err(|error| failed(&error))?.take(file.size + 1);
    let mut bytes = Vec::new();
    while response.by_ref().take(1 << 16).read_to_end(&mut bytes).map_err(|error| failed(&error))?
        > 0
    {
        on_progress(&Progress {
            stage: Stage::Downloading,
            subject: file.name().to_owned(),
            done: bytes.len() as u64,
            total: file.size,
        });
    }
    file.verify(&bytes, &url)?;
    Ok(bytes)
}

impl Setup {
    pub fn within(cache: &Path) -> Setup {
        Setup { folder: cache.to_owned() }
    }

    fn model_folder(&self) -> PathBuf {
        self.folder.join("model")
    }

    /// Holds the path of the runtime that set-up chose.
    fn runtime_record(&self) -> PathBuf {
        self.folder.join("runtime.txt")
    }

    fn has_model(&self) -> bool {
        FILES.iter().all(|file| self.model_folder().join(file.name()).is_file())
    }

    /// Whether set-up has been done. This loads nothing.
    pub fn is_done(&self) -> bool {
        self.has_model() && self.runtime_record().is_file()
    }

    fn find_runtime(&self) -> Result<(PathBuf, Environment)> {
        let folder =
            |variable, below| env::var_os(variable).map(|folder| Path::new(&folder).join(below));
        let beside = env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
        let system =
            ["/usr/local/lib", "/usr/lib", "/usr/lib64", "/opt/homebrew/lib"].map(PathBuf::from);
        let multiarch = PathBuf::from(format!("/usr/lib/{}-linux-gnu", consts::ARCH));
        let folders = beside
            .into_iter()
            .chain(folder("CONDA_PREFIX", "lib"))
            .chain(system)
            .chain([multiarch]);
        let chosen = [
            env::var_os("ORT_DYLIB_PATH").map(PathBuf::from),
            fs::read_to_string(self.runtime_record()).ok().map(PathBuf::from),
        ];
        let mut failure = None;
        // A relative path would let the current folder choose the code that we load.
        for path in chosen
            .into_iter()
            .flatten()
            .chain(folders.filter_map(|folder| library_under(&folder, 1)))
            .filter(|path| path.is_absolute())
        {
            match load_runtime(&path) {
                Ok(runtime) => return Ok((path, runtime)),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure
            .unwrap_or_else(|| Error::Embeddings("ONNX Runtime is not installed".to_owned())))
    }

    pub(crate) fn load(&self) -> Result<Model> {
        if !self.has_model() {
            return Err(Error::Embeddings("the embedding model is not installed".to_owned()));
        }
        Model::load(&self.model_folder(), self.find_runtime()?.1)
    }

    /// Tries each package manager that the user has, into a folder of ours.
    fn install_runtime(&self, on_progress: OnProgress) -> Result<PathBuf> {
        let target = self.folder.join("runtime");
        let (wheel, package) = (
            format!("onnxruntime>={RUNTIME_VERSION}"),
            format!("onnxruntime-cpp>={RUNTIME_VERSION}"),
        );
        let pip = ["pip", "install", "--no-deps", "--only-binary=:all:", &wheel, "--target"];
        let python = [&["-m"], &pip[..]].concat();
        let conda = [
            "create",
            "--yes",
            "--override-channels",
            "--channel=conda-forge",
            &package,
            "--prefix",
        ];
        let installers = [
            ("uv", &pip[..]),
            ("python3", &python),
            ("python", &python),
            ("micromamba", &conda),
            ("mamba", &conda),
            ("conda", &conda),
        ];
        let mut failures = String::new();
        for (program, arguments) in installers {
            crate::cache::remove(&target);
            let mut command = Command::new(program);
            command.args(arguments).arg(&target).current_dir(&self.folder).stdin(Stdio::null());
            let _group = Group::around(&mut command, None).at(&self.folder)?;
            let Ok(child) = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn() else {
                continue;
            };
            on_progress(&Progress {
                stage: Stage::Installing,
                subject: format!("ONNX Runtime with {program}"),
                done: 0,
                total: 0,
            });
            let output = child.wait_with_output().at(Path::new(program))?;
            if let Some(library) =
                library_under(&target, usize::MAX).filter(|_| output.status.success())
            {
                return Ok(library);
            }
            let log = String::from_utf8_lossy(&output.stderr);
            failures +=
                &format!("\n{program}: {}", log.trim().lines().last().unwrap_or("it failed"));
        }
        Err(Error::Embeddings(format!(
            "cannot install ONNX Runtime {RUNTIME_VERSION} or later. Install pip, uv or conda, or name the library with --runtime.{failures}"
        )))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let draft = tempfile::NamedTempFile::new_in(&self.folder).at(&self.folder)?;
        fs::write(&draft, bytes).and_then(|()| Ok(draft.persist(path)?)).map(drop).at(path)
    }

    /// Gets whatever is missing, and checks that the two work together. Only this uses the network.
    pub fn install(&self, options: &SetupOptions, on_progress: OnProgress) -> Result<Installed> {
        let model = self.model_folder();
        fs::create_dir_all(&model).at(&model)?;
        for file in &FILES {
            let bytes = match &options.model_folder {
                Some(folder) => file.read(folder)?,
                None if file.read(&model).is_ok() => continue,
                None => download(file, on_progress)?,
            };
            self.write(&model.join(file.name()), &bytes)?;
        }
        let runtime = match &options.runtime {
            Some(path) => match path.canonicalize().at(path)? {
                file if file.is_file() => file,
                folder => library_under(&folder, usize::MAX).ok_or_else(|| {
                    Error::Embeddings(format!("{} holds no ONNX Runtime library", folder.display()))
                })?,
            },
            None => self
                .find_runtime()
                .map(|(path, _)| path)
                .or_else(|_| self.install_runtime(on_progress))?,
        };
        Model::load(&model, load_runtime(&runtime)?)?.embed(&["a test"])?;
        self.write(&self.runtime_record(), runtime.to_string_lossy().as_bytes())?;
        Ok(Installed { model, runtime })
    }
}
