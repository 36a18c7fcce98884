//! Which files import which, read without Lean.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use amends_lean::outline::Header;
use amends_lean::text::digest;
use amends_lean::{Project, has_lakefile, lean_files, module_path, read_text_file};

/// The selected files, and those of their projects that they import, directly or not.
#[derive(Default)]
pub struct Graph {
    pub paths: Vec<PathBuf>,
    pub imports: Vec<Vec<usize>>,
    pub dependents: Vec<Vec<usize>>,
    index_of: HashMap<PathBuf, usize>,
    digests: HashMap<usize, String>,
}

/// The files under `folder` that belong to the same Lake project as it does.
pub fn own_files(folder: &Path) -> amends_lean::Result<Vec<PathBuf>> {
    let mut files = lean_files(folder)?;
    let real = folder.canonicalize().map_err(amends_lean::Error::at(folder))?;
    if has_lakefile(&Project::root_of(&real)) {
        let mut is_project = HashMap::new();
        files.retain(|file| {
            let mut between = file.ancestors().skip(1).take_while(|above| *above != folder);
            !between.any(|it| *is_project.entry(it.to_owned()).or_insert_with(|| has_lakefile(it)))
        });
    }
    Ok(files)
}

/// The files of a project by every path that an import might name, since it may keep its sources anywhere.
fn by_module(root: &Path, files: impl IntoIterator<Item = PathBuf>) -> HashMap<PathBuf, PathBuf> {
    let mut named = HashMap::<PathBuf, PathBuf>::new();
    for file in files {
        let parts = file.strip_prefix(root).unwrap_or(&file).iter().collect::<Vec<_>>();
        for start in 0..parts.len() {
            let known =
                named.entry(parts[start..].iter().collect()).or_insert_with(|| file.clone());
            if known.as_os_str().len() > file.as_os_str().len() {
                known.clone_from(&file);
            }
        }
    }
    named
}

impl Graph {
    /// The `selected` files keep their indices.
    pub fn of(selected: &[PathBuf]) -> Graph {
        let mut graph = Graph::default();
        selected.iter().for_each(|path| _ = graph.index(path));
        let (mut roots, mut projects) = (HashMap::new(), HashMap::new());
        while let Some(path) = graph.paths.get(graph.imports.len()).cloned() {
            let root = roots
                .entry(path.parent().map(Path::to_owned))
                .or_insert_with(|| Project::root_of(&path));
            let modules = projects.entry(root.clone()).or_insert_with(|| {
                by_module(
                    root,
                    if has_lakefile(root) {
                        own_files(root).unwrap_or_default()
                    } else {
                        Vec::new()
                    },
                )
            });
            let text = read_text_file(&path).unwrap_or_default();
            let header = Header::parse(text.trim_start_matches('\u{feff}')).0;
            let files =
                header.imports.iter().filter_map(|it| modules.get(&module_path(&it.module)));
            let imports = files
                .filter(|file| **file != path)
                .map(|file| graph.index(file))
                .collect::<HashSet<_>>();
            graph.imports.push(imports.into_iter().collect());
        }
        graph.dependents = vec![Vec::new(); graph.paths.len()];
        for (file, imports) in graph.imports.iter_mut().enumerate() {
            imports.sort_by_key(|&import| &graph.paths[import]);
            imports.iter().for_each(|&import| graph.dependents[import].push(file));
        }
        graph
    }

    pub fn alone(path: &Path) -> Graph {
        Graph {
            paths: vec![path.to_owned()],
            imports: vec![Vec::new()],
            dependents: vec![Vec::new()],
            ..Graph::default()
        }
    }

    fn index(&mut self, path: &Path) -> usize {
        *self.index_of.entry(path.to_owned()).or_insert_with(|| {
            self.paths.push(path.to_owned());
            self.paths.len() - 1
        })
    }

    /// What `starts` import, and they themselves, each after its imports; but nothing that `is_known`.
    fn imports_first(
        &self,
        starts: impl DoubleEndedIterator<Item = usize>,
        is_known: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        // On a stack of our own, because chains of imports can be long.
        let mut stack = starts.rev().map(|file| (file, false)).collect::<Vec<_>>();
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        while let Some((file, is_done)) = stack.pop() {
            if is_done {
                order.push(file);
            } else if !is_known(file) && seen.insert(file) {
                stack.push((file, true));
                stack.extend(self.imports[file].iter().map(|&import| (import, false)));
            }
        }
        order
    }

    /// Whether some file is, or imports, both of these.
    pub fn meet(&self, first: &Path, second: &Path) -> bool {
        let [first, second] = [first, second].map(|path| {
            let (mut found, mut next) = (HashSet::new(), Vec::from_iter(self.index_of.get(path)));
            while let Some(file) = next.pop() {
                if found.insert(*file) {
                    next.extend(&self.dependents[*file]);
                }
            }
            found
        });
        !first.is_disjoint(&second)
    }

    pub fn order(&self) -> Vec<usize> {
        self.imports_first(0..self.paths.len(), |_| false)
    }

    /// How many of the `holes` downstream of each file hang on it. A file shares its own among its imports.
    pub fn importance(&self, holes: impl Fn(usize) -> usize) -> Vec<f64> {
        let mut weights = vec![0.0; self.paths.len()];
        for file in self.order().into_iter().rev() {
            let share = (weights[file] + holes(file) as f64) / self.imports[file].len() as f64;
            self.imports[file].iter().for_each(|&import| weights[import] += share);
        }
        weights
    }

    /// Of all that `file` imports from its project. Each is read once, so ask only when they are final.
    pub fn digest_of_imports(&mut self, file: usize) -> String {
        let of_imports = |graph: &Graph, file: usize| {
            graph.imports[file]
                .iter()
                .filter_map(|it| graph.digests.get(it).cloned())
                .collect::<String>()
        };
        for import in self
            .imports_first(self.imports[file].iter().copied(), |it| self.digests.contains_key(&it))
        {
            let text = read_text_file(&self.paths[import]).unwrap_or_default();
            self.digests.insert(import, digest(&(of_imports(self, import) + &text)));
        }
        digest(&of_imports(self, file))
    }
}
