//! Divides files, the budget and the rate limit among shards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;

use amends_store::write_working_file;
use serde::Serialize;
use toml::Table;

use super::{Batch, FORMAT, Frozen, Load, MANIFEST, Manifest, Share, is_inside};
use crate::bench::{Contest, Sample};
use crate::{Config, Error, Result, Selection};

/// Slurm's arrays end at this index unless a site has raised the limit.
pub const MOST_SHARDS: usize = 1000;

pub struct Spread<'a> {
    pub folder: &'a Path,
    pub shards: usize,
    pub at_once: Option<usize>,
    /// The flags of the command.
    pub settings: Table,
}

/// The largest first, each to the shard that has least. A shard keeps the order that it was given.
fn divide<T>(items: Vec<T>, shards: usize, size: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let shards = shards.min(items.len());
    let mut loads = (0..shards).map(|shard| Reverse((0, shard))).collect::<BinaryHeap<_>>();
    let mut by_size = (0..items.len()).collect::<Vec<_>>();
    by_size.sort_by_key(|&index| Reverse(size(&items[index])));
    let mut homes = vec![0; items.len()];
    for index in by_size {
        let Reverse((load, shard)) = &mut *loads.peek_mut().expect("there is a shard");
        (*load, homes[index]) = (*load + size(&items[index]), *shard);
    }
    let mut divided = (0..shards).map(|_| Vec::new()).collect::<Vec<_>>();
    items.into_iter().zip(homes).for_each(|(item, home)| divided[home].push(item));
    divided
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || std::fs::write(path, serde_json::to_string_pretty(value)? + "\n");
    Ok(write().map_err(amends_lean::Error::at(path))?)
}

impl Spread<'_> {
    pub fn prove(self, files: Vec<Selection>) -> Result<Batch> {
        let here = Path::new(".").canonicalize().map_err(amends_lean::Error::at(Path::new(".")))?;
        let freeze = |file: Selection| match file.path.strip_prefix(&here) {
            Ok(path) if is_inside(path) && !amends_lean::is_dependency(path) => Ok(Frozen {
                path: path.to_owned(),
                text: file.source.text().to_string(),
                holes: file.places,
            }),
            _ => Err(Error::Input(format!(
                "{} is not one of this folder's own files; plan a batch from its project's root",
                file.shown.display()
            ))),
        };
        let files = files.into_iter().map(freeze).collect::<Result<Vec<_>>>()?;
        let divided = divide(files, self.shards, |file| file.holes.len());
        self.write(
            None,
            divided.into_iter().map(|files| Load { files, ..Load::default() }).collect(),
        )
    }

    pub fn bench(self, contest: Contest, mut samples: Vec<Sample>) -> Result<Batch> {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        for sample in &mut samples {
            sample.path = sample.path.strip_prefix(&here).unwrap_or(&sample.path).to_owned();
        }
        let divided = divide(samples, self.shards, |sample| sample.problems.len());
        let loads = divided.into_iter().map(|samples| Load { samples, ..Load::default() });
        self.write(Some(contest), loads.collect())
    }

    fn write(self, contest: Option<Contest>, loads: Vec<Load>) -> Result<Batch> {
        let Spread { folder, mut settings, .. } = self;
        let refuse = |message: String| Err(Error::Input(message));
        let whole = Config::load(&settings)?.user_settings()?;
        if loads.is_empty() {
            return refuse("there are no holes to plan for".to_owned());
        } else if std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return refuse(format!(
                "{} is not empty; remove it, or name another --folder",
                folder.display()
            ));
        } else if settings
            .get("provider_url")
            .is_some_and(|url| url.to_string().contains(['@', '?']))
        {
            return refuse("that address may hold a key, and a manifest takes none; put it in your config file".to_owned());
        }
        let holes = |load: &Load| -> usize {
            let hidden = load.samples.iter().map(|sample| sample.problems.len());
            load.files.iter().map(|file| file.holes.len()).chain(hidden).sum()
        };
        let all = loads.iter().map(holes).sum::<usize>();
        let share = |load: &Load| Share {
            files: load.files.len() + load.samples.len(),
            holes: holes(load),
            max_tokens: (u128::from(whole.max_tokens) * holes(load) as u128 / all as u128) as u64,
            max_cost: whole.max_cost * holes(load) as f64 / all as f64,
        };
        let at_once = self.at_once.unwrap_or(usize::MAX).min(loads.len());
        let requests_per_minute = whole.requests_per_minute.map(|rate| rate / at_once as f64);
        settings.retain(|key, _| !["max_tokens", "max_cost", "requests_per_minute"].contains(&key));
        // The budget is for the models named now, not for those that a node's config file names later.
        let models = [
            ("model", whole.model),
            ("planner_model", whole.planner_model),
            ("worker_model", whole.worker_model),
        ];
        settings.extend(
            models.into_iter().filter_map(|(key, name)| Some((key.to_owned(), name?.into()))),
        );
        let shards = loads.iter().map(share).collect();
        let manifest =
            Manifest { format: FORMAT, settings, contest, at_once, requests_per_minute, shards };
        let batch = Batch { folder: folder.to_owned(), manifest };

        if folder.starts_with(".amends") {
            write_working_file(Path::new("."), &folder.join(MANIFEST).to_string_lossy(), "")?;
        }
        std::fs::create_dir_all(folder).map_err(amends_lean::Error::at(folder))?;
        for (shard, load) in loads.iter().enumerate() {
            write_json(&batch.load_path(shard), load)?;
        }
        write_json(&folder.join(MANIFEST), &batch.manifest)?;
        let receipt = batch.receipt()?;
        let _ = std::fs::create_dir_all(receipt.with_file_name(""))
            .and_then(|()| std::fs::write(receipt, ""));
        Ok(batch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_are_even_and_keep_their_order() {
        assert_eq!(divide(vec![1, 5, 2, 4, 3, 1], 2, |&it| it), [vec![1, 5, 2], vec![4, 3, 1]]);
        assert_eq!(divide(vec![7], 3, |&it| it), [[7]]);
    }
}
