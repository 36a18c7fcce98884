//! All output goes through here, so that text from files and models stays text.

use std::io::Write;
use std::time::Duration;

pub use amends_protocol::counted;
use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tracing::Level;

/// `text` with the characters that a terminal would obey made visible.
pub fn inert(text: &str) -> String {
    let visible = |c: char| match c.is_control() && !matches!(c, '\n' | '\t') {
        true => c.escape_unicode().collect(),
        false => c.to_string(),
    };
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// `text`, made inert, with each line moved to the right.
pub fn indented(text: &str) -> String {
    inert(text).lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
}

/// Prints a line on standard output. A reader that has left, such as `head`, is no error.
pub fn print(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints a line on standard error.
pub fn log(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// JSON need not escape the control characters from U+007F on, but a terminal obeys those too.
fn json_line(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value)
        .unwrap_or_else(|error| serde_json::json!({ "error": error.to_string() }).to_string());
    json.chars().fold(String::new(), |mut line, c| {
        match c.is_control() {
            true => line += &format!("\\u{:04x}", c as u32),
            false => line.push(c),
        }
        line
    })
}

pub fn print_json(value: &impl Serialize) {
    print(&json_line(value));
}

/// A remark on standard error, about something that did not stop the job.
pub fn note(message: &str) {
    let _ = writeln!(std::io::stderr(), "{}", style(inert(message)).dim().for_stderr());
}

pub fn error(message: &str) {
    let label = style("error:").red().bold().for_stderr();
    let _ = writeln!(std::io::stderr(), "{label} {}", inert(message.trim_end()));
}

/// A diff for `patch` if the output is piped; otherwise for reading.
pub fn print_diff(diff: &str) {
    if !console::Term::stdout().is_term() {
        let _ = std::io::stdout().write_all(diff.as_bytes());
        return;
    }
    for line in inert(diff).lines() {
        let colored = match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            _ => style(line).dim(),
        };
        print(&colored.to_string());
    }
}

/// A progress line on standard error, if that is a terminal.
pub fn spinner() -> ProgressBar {
    let look = ProgressStyle::with_template("{spinner} {prefix:.bold} {elapsed:.dim} {wide_msg}");
    let bar = ProgressBar::new_spinner()
        .with_style(look.expect("the template is valid"))
        .with_finish(indicatif::ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Logs go to standard error. `AMENDS_LOG` sets the level.
pub fn start_logging() {
    let level = std::env::var("AMENDS_LOG").ok().and_then(|level| level.parse().ok());
    let logger = tracing_subscriber::fmt().with_max_level(level.unwrap_or(Level::WARN));
    let logger = logger.with_target(false).with_writer(|| crate::tui::Log);
    if level.is_some() { logger.init() } else { logger.without_time().init() }
}

/// Prints `rows` in columns under `headings`.
pub fn print_table(headings: &[&str], rows: Vec<Vec<String>>) {
    let headings = headings.iter().map(|&it| it.to_owned()).collect();
    let clean = |row: Vec<String>| row.iter().map(|it| inert(it).replace('\n', " ")).collect();
    let rows = [headings].into_iter().chain(rows).map(clean).collect::<Vec<Vec<_>>>();
    let width =
        |column: usize| rows.iter().map(|it| console::measure_text_width(&it[column])).max();
    let widths = (0..rows[0].len()).filter_map(width).collect::<Vec<_>>();
    for row in &rows {
        let cells = row.iter().zip(&widths);
        let cells =
            cells.map(|(it, &width)| console::pad_str(it, width, console::Alignment::Left, None));
        print(cells.collect::<Vec<_>>().join("  ").trim_end());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_has_no_control_characters() {
        assert_eq!(json_line(&"é\u{9b}2J\u{1b}"), r#""é\u009b2J\u001b""#);
    }
}
