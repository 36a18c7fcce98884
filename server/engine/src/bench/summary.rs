//! The table of a benchmark.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Row, Strategy, Verdict};

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = values.collect::<Vec<_>>();
    values.sort_by(f64::total_cmp);
    let (low, high) = (values.get(values.len().checked_sub(1)? / 2)?, values[values.len() / 2]);
    Some((low + high) / 2.0)
}

/// Wilson's 95% interval, which holds up near 0 and 1.
fn interval(count: usize, of: usize) -> [f64; 2] {
    const Z: f64 = 1.959964;
    let (count, of) = (count as f64, of as f64);
    let spread = Z * (count * (of - count) / of + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|it| ((count + Z * Z / 2.0 + it) / (of + Z * Z)).clamp(0.0, 1.0))
}

/// The chance of so uneven a split between two equal strategies: the two-sided sign test.
fn chance(wins: usize, losses: usize) -> f64 {
    let all = wins + losses;
    let mut term = -(all as f64) * std::f64::consts::LN_2;
    let mut tail = term.exp();
    for count in 1..=wins.min(losses) {
        term += ((all - count + 1) as f64 / count as f64).ln();
        tail += term.exp();
    }
    (2.0 * tail).min(1.0)
}

fn share(count: usize, of: usize) -> String {
    if of == 0 {
        return "0 of 0".to_owned();
    }
    let [low, high] = interval(count, of).map(|it| 100.0 * it);
    format!("{count} of {of} ({:.1}%, {low:.0} to {high:.0})", 100.0 * count as f64 / of as f64)
}

/// The rows of the holes that compile.
pub struct Table<'a>(Vec<&'a Row>);

impl<'a> Table<'a> {
    pub fn new(rows: &'a [Row]) -> Table<'a> {
        let unusable = rows.iter().filter(|row| row.verdict == Verdict::Unusable);
        let unusable = unusable.map(Row::hole).collect::<HashSet<_>>();
        Table(rows.iter().filter(|row| !unusable.contains(&row.hole())).collect())
    }

    pub fn strategies(&self) -> Vec<Strategy> {
        let all = self.0.iter().map(|row| row.strategy).filter(|&it| it != Strategy::Human);
        all.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The rows that count for or against `strategy`.
    pub fn of(&self, strategy: Strategy) -> Vec<&'a Row> {
        let counts = |row: &&Row| row.strategy == strategy && !row.verdict.is_mishap();
        self.0.iter().copied().filter(counts).collect()
    }

    /// The rows of two strategies on the holes that both have met.
    fn pairs(&self, ours: Strategy, theirs: Strategy) -> Vec<(&'a Row, &'a Row)> {
        let theirs =
            self.of(theirs).into_iter().map(|it| (it.hole(), it)).collect::<HashMap<_, _>>();
        self.of(ours).into_iter().filter_map(|row| Some((row, *theirs.get(&row.hole())?))).collect()
    }

    fn counts(&self, strategy: Strategy) -> Vec<String> {
        let all = || self.0.iter().filter(|row| row.strategy == strategy);
        let count = |verdict| all().filter(|row| row.verdict == verdict).count();
        let rows = self.of(strategy);
        let closed = || rows.iter().filter(|row| row.is_closed());
        let terms = all().next().map_or("", |row| &row.terms);
        let mut lines = vec![
            format!("\n{strategy} ({terms}): closed {}", share(closed().count(), rows.len())),
            format!(
                "  refuted {}, rejected by plain Lean {}; not counted: errors {}, timeouts {}",
                count(Verdict::Refuted),
                count(Verdict::Rejected),
                count(Verdict::Error),
                count(Verdict::Timeout),
            ),
        ];
        let mishap = all().find(|row| row.verdict.is_mishap()).and_then(|row| row.message.as_ref());
        lines.extend(mishap.map(|it| format!("  the first: {}", amends_protocol::one_line(it))));
        let total = rows.iter().fold(0.0, |sum, row| sum + row.seconds);
        lines.push(match median(closed().map(|row| row.seconds)) {
            Some(median) => format!("  time: {total:.1} s in all, median {median:.2} s to close"),
            None => format!("  time: {total:.1} s in all"),
        });
        let runs = rows.iter().filter_map(|row| row.run.as_ref()).collect::<Vec<_>>();
        if !runs.is_empty() {
            let cost = runs.iter().map(|run| run.cost).sum::<Option<f64>>();
            lines.push(format!(
                "  tokens: {} in, {} out; cost: {}",
                runs.iter().map(|run| run.input_tokens).sum::<u64>(),
                runs.iter().map(|run| run.output_tokens).sum::<u64>(),
                cost.map_or("unknown".to_owned(), |cost| format!("${cost:.2}")),
            ));
        }
        let mut sources = BTreeMap::<&str, usize>::new();
        closed().flat_map(|row| &row.by).for_each(|by| *sources.entry(by).or_default() += 1);
        let sources = sources.iter().map(|(by, count)| format!("{by} {count}")).collect::<Vec<_>>();
        lines.extend((!sources.is_empty()).then(|| format!("  by: {}", sources.join(", "))));
        lines
    }

    fn beside_human(&self, strategy: Strategy) -> Option<String> {
        let mut pairs = self.pairs(strategy, Strategy::Human);
        pairs.retain(|(ours, _)| ours.is_closed());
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

    fn beside(&self, strategy: Strategy, other: Strategy) -> Vec<String> {
        let pairs = self.pairs(strategy, other);
        if pairs.is_empty() {
            return Vec::new();
        }
        let theirs = pairs.iter().filter(|(_, theirs)| theirs.is_closed()).count();
        let [wins, losses] = [true, false].map(|won| {
            pairs.iter().filter(|(a, b)| a.is_closed() == won && b.is_closed() != won).count()
        });
        let mut lines = vec![format!(
            "  beside {other}: wins {} that it leaves, loses {} that it closes; p = {:.3}",
            share(wins, pairs.len() - theirs),
            share(losses, theirs),
            chance(wins, losses),
        )];
        let closed = pairs.iter().filter(|(ours, _)| ours.is_closed());
        let mut times = closed.map(|(ours, _)| ours.seconds).collect::<Vec<_>>();
        times.sort_by(f64::total_cmp);
        if let Some(&limit) = theirs.checked_sub(1).and_then(|last| times.get(last)) {
            let ours = pairs.iter().map(|(ours, _)| ours.seconds.min(limit)).sum::<f64>();
            let theirs = pairs.iter().map(|(_, theirs)| theirs.seconds).sum::<f64>();
            lines.push(format!(
                "  reaches its count with {limit:.2} s a hole, {ours:.1} s in all; {other} takes {theirs:.1} s"
            ));
        }
        lines
    }
}

/// Counts with their denominators and intervals, pairs, time, spend, and proofs beside the human's.
pub fn summary(rows: &[Row]) -> String {
    let table = Table::new(rows);
    let holes = table.0.iter().map(|row| row.hole()).collect::<HashSet<_>>();
    let mut lines = vec![format!(
        "Holes: {}, files: {}, left out as they do not compile in a copy: {}. Intervals are 95%.",
        holes.len(),
        holes.iter().map(|(text, ..)| text).collect::<HashSet<_>>().len(),
        rows.iter().filter(|row| row.verdict == Verdict::Unusable).count(),
    )];
    let strategies = table.strategies();
    for (index, &strategy) in strategies.iter().enumerate() {
        lines.extend(table.counts(strategy));
        lines.extend(table.beside_human(strategy));
        lines.extend(strategies[..index].iter().flat_map(|&other| table.beside(strategy, other)));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_and_chances_match_their_tables() {
        assert_eq!(share(20, 60), "20 of 60 (33.3%, 23 to 46)");
        assert_eq!(share(0, 10), "0 of 10 (0.0%, 0 to 28)");
        assert_eq!([chance(0, 0), chance(3, 3)], [1.0, 1.0]);
        assert!((chance(9, 1) - 22.0 / 1024.0).abs() < 1e-12);
    }
}
