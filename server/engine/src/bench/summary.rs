//! The table of a benchmark.

use std::collections::{BTreeMap, BTreeSet};

use super::{Row, Strategy, Verdict};

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = values.collect::<Vec<_>>();
    values.sort_by(f64::total_cmp);
    let (low, high) = (values.get(values.len().checked_sub(1)? / 2)?, values[values.len() / 2]);
    Some((low + high) / 2.0)
}

fn share(count: usize, of: usize) -> String {
    match of {
        0 => "0 of 0".to_owned(),
        _ => format!("{count} of {of} ({:.1}%)", 100.0 * count as f64 / of as f64),
    }
}

fn is_closed(row: &Row) -> bool {
    row.verdict == Verdict::Closed
}

struct Table<'a>(Vec<&'a Row>);

impl<'a> Table<'a> {
    fn of(&self, strategy: Strategy) -> Vec<&'a Row> {
        self.0.iter().copied().filter(|row| row.strategy == strategy).collect()
    }

    /// The rows of two strategies on the holes that both have met.
    fn pairs(&self, ours: Strategy, theirs: Strategy) -> Vec<(&'a Row, &'a Row)> {
        let theirs = self.of(theirs);
        let pair = |row: &'a Row| Some((row, *theirs.iter().find(|it| it.is_about(row))?));
        self.of(ours).into_iter().filter_map(pair).collect()
    }

    fn counts(&self, strategy: Strategy) -> Vec<String> {
        let rows = self.of(strategy);
        let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
        let closed = || rows.iter().filter(|row| is_closed(row));
        let mut lines = vec![format!(
            "{strategy:?}: closed {}, refuted {} of the rest, rejected by plain Lean {}",
            share(count(Verdict::Closed), rows.len()),
            share(count(Verdict::Refuted), rows.len() - count(Verdict::Closed)),
            count(Verdict::Rejected),
        )];
        let total = rows.iter().map(|row| row.seconds).sum::<f64>();
        lines.push(match median(closed().map(|row| row.seconds)) {
            Some(median) => format!("  time: {total:.1} s in all, median {median:.2} s to close"),
            None => format!("  time: {total:.1} s in all"),
        });
        let mut sources = BTreeMap::<&str, usize>::new();
        closed().flat_map(|row| &row.by).for_each(|by| *sources.entry(by).or_default() += 1);
        let sources = sources.iter().map(|(by, count)| format!("{by} {count}")).collect::<Vec<_>>();
        lines.extend((!sources.is_empty()).then(|| format!("  by: {}", sources.join(", "))));
        lines
    }

    fn beside_human(&self, strategy: Strategy) -> Option<String> {
        let mut pairs = self.pairs(strategy, Strategy::Human);
        pairs.retain(|(ours, _)| is_closed(ours));
        let medians = |measure: fn(&Row) -> Option<f64>| {
            let ours = median(pairs.iter().filter_map(|(ours, _)| measure(ours)))?;
            Some((ours, median(pairs.iter().filter_map(|(_, theirs)| measure(theirs)))?))
        };
        let length = medians(|row| Some(row.length()? as f64))?;
        let time = medians(|row| Some(row.compile_seconds? * 1e3))?;
        Some(format!(
            "  median proof: {:.0} characters, {:.0} ms to compile; the human's: {:.0}, {:.0} ms",
            length.0, time.0, length.1, time.1
        ))
    }

    fn beside_stock(&self, strategy: Strategy) -> Vec<String> {
        let pairs = self.pairs(strategy, Strategy::Stock);
        if pairs.is_empty() || strategy == Strategy::Stock {
            return Vec::new();
        }
        let stock = pairs.iter().filter(|(_, stock)| is_closed(stock)).count();
        let only = |ours: bool| {
            pairs.iter().filter(|(a, b)| is_closed(a) == ours && is_closed(b) != ours).count()
        };
        let mut lines = vec![format!(
            "  beside stock: closes {} that it leaves, loses {} that it closes",
            share(only(true), pairs.len() - stock),
            share(only(false), stock),
        )];
        let closed = pairs.iter().filter(|(ours, _)| is_closed(ours));
        let mut times = closed.map(|(ours, _)| ours.seconds).collect::<Vec<_>>();
        times.sort_by(f64::total_cmp);
        if let Some(&limit) = stock.checked_sub(1).and_then(|last| times.get(last)) {
            let ours = pairs.iter().map(|(ours, _)| ours.seconds.min(limit)).sum::<f64>();
            let theirs = pairs.iter().map(|(_, stock)| stock.seconds).sum::<f64>();
            lines.push(format!(
                "  stock's count: within {limit:.2} s a hole, {ours:.1} s in all; \
                 stock takes {theirs:.1} s"
            ));
        }
        lines
    }
}

/// Counts with their denominators, times, and proofs beside the human's.
pub fn summary(rows: &[Row]) -> String {
    let unusable = rows.iter().filter(|row| row.verdict == Verdict::Unusable).collect::<Vec<_>>();
    let usable = rows.iter().filter(|row| !unusable.iter().any(|it| it.is_about(row)));
    let table = Table(usable.collect());
    let holes = table.0.iter().map(|row| (&row.setting, row.line)).collect::<BTreeSet<_>>();
    let files = holes.iter().map(|(setting, _)| setting).collect::<BTreeSet<_>>();
    let mut lines = vec![format!(
        "Holes: {}, files: {}, left out as they do not compile in a copy: {}",
        holes.len(),
        files.len(),
        unusable.len()
    )];
    let strategies = table.0.iter().map(|row| row.strategy).collect::<BTreeSet<_>>();
    for strategy in strategies.into_iter().filter(|&it| it != Strategy::Human) {
        lines.extend(table.counts(strategy));
        lines.extend(table.beside_human(strategy));
        lines.extend(table.beside_stock(strategy));
    }
    lines.join("\n")
}
