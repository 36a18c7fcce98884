//! Time and memory. CPU time and memory are read from `/proc`, so they show only on Linux.

use std::path::Path;
use std::time::Instant;

use amends_search::lab::{self, Lab};
use amends_search::{Depth, Index, Mode, Query};
use anyhow::Result;

use crate::{Corpus, mean, scope};

fn megabytes(field: &str) -> f32 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let value = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse::<f32>().ok());
    value.unwrap_or(f32::NAN) / 1024.0
}

fn cpu_seconds() -> f32 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let ticks = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    ticks.filter_map(|ticks| ticks.parse::<f32>().ok()).sum::<f32>() / 100.0
}

fn timed<T>(what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (start, cpu, memory) = (Instant::now(), cpu_seconds(), megabytes("RssAnon"));
    let result = work()?;
    println!(
        "{what}: {:.2} s, {:.2} s of CPU, {:.0} MB of heap kept, peak so far {:.0} MB",
        start.elapsed().as_secs_f32(),
        cpu_seconds() - cpu,
        megabytes("RssAnon") - memory,
        megabytes("VmHWM"),
    );
    Ok(result)
}

/// Runs `work` on each item and prints how long one takes.
pub fn each<I, T>(what: &str, items: &[I], work: impl Fn(&I) -> Result<T>) -> Result<Vec<T>> {
    let (mut times, mut results, cpu) = (Vec::new(), Vec::new(), cpu_seconds());
    for item in items {
        let start = Instant::now();
        results.push(work(item)?);
        times.push(start.elapsed().as_secs_f32() * 1000.0);
    }
    times.sort_by(f32::total_cmp);
    let at = |share: usize| times.get(times.len() * share / 100).copied().unwrap_or(f32::NAN);
    let cpu = (cpu_seconds() - cpu) * 1000.0 / items.len() as f32;
    println!(
        "{what}: median {:.1} ms, 95th percentile {:.1} ms, mean CPU {cpu:.1} ms",
        at(50),
        at(95)
    );
    Ok(results)
}

pub fn build(tree: &Path) -> Result<()> {
    let cache = tempfile::tempdir()?;
    let index = Index::with_cache(scope(tree)?, cache.path());
    for library in timed("build", || Ok(index.update(Depth::Source, &|_| {})?))?.libraries {
        println!(
            "{}: {} declarations in {} modules",
            library.name, library.declarations, library.modules
        );
    }
    let files = walkdir::WalkDir::new(cache.path()).into_iter().flatten();
    println!(
        "on disk: {} MB",
        files.filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>() >> 20
    );
    Ok(())
}

pub fn latency(corpus: &Corpus) -> Result<()> {
    let index = timed("open", || corpus.open())?;
    println!(
        "embeddings: {:?}",
        timed("first query", || Ok(index.search(&Query::new("first query"))?))?.embeddings
    );
    for (set, queries) in corpus.sets()? {
        let found = each(&set, &queries, |labelled| {
            let results = index.search(&Query::new(&labelled.query))?.results;
            Ok(f32::from(u8::from(results.iter().any(|hit| labelled.decls.contains(&hit.name)))))
        })?;
        println!("{set}: recall@10 {:.3}", mean(found));
        let found = each(&format!("{set}, names less a letter"), &queries, |labelled| {
            let mut name: Vec<_> = labelled.decls[0].chars().collect();
            name.remove(name.len() * 3 / 4);
            let results = index
                .search(&Query { mode: Mode::Name, ..Query::new(String::from_iter(name)) })?
                .results;
            Ok(f32::from(u8::from(results.iter().any(|hit| hit.name == labelled.decls[0]))))
        })?;
        println!("{set}, names less a letter: recall@10 {:.3}", mean(found));
    }
    Ok(())
}

pub fn vectors(corpus: &Corpus) -> Result<()> {
    const COUNT: usize = 640;
    let index = timed("open, with the flat vectors", || corpus.open())?;
    let lab = Lab::new(&index)?;
    let queries = corpus.sets()?.into_iter().flat_map(|(_, queries)| queries);
    let vectors = queries
        .map(|labelled| lab::embed(&index, &labelled.query))
        .collect::<Result<Vec<_>, _>>()?;
    let exact = each("exact scan", &vectors, |vector| Ok(lab.nearest(vector, COUNT)?))?;
    timed("build the graph, or load it if it is built", || Ok(lab.link()?))?;
    let approximate = each("hnsw_rs", &vectors, |vector| Ok(lab.nearest(vector, COUNT)?))?;
    for count in [10, COUNT] {
        let kept = |(exact, approximate): (&Vec<usize>, &Vec<usize>)| {
            exact.iter().take(count).filter(|at| approximate.contains(at)).count() as f32
                / count as f32
        };
        println!(
            "hnsw_rs finds {:.3} of the exact nearest {count}",
            mean(exact.iter().zip(&approximate).map(kept))
        );
    }
    Ok(())
}
