//! Untrusted text as rows of cells.

use ratatui::style::Style;
use ratatui::text::Line;
use textwrap::{Options, WordSplitter};

use crate::terminal::inert;

/// Also without tabs, whose width a terminal decides, and marks that reorder a row.
fn visible(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    inert(text).replace('\t', "    ").replace(reorders, "\u{fffd}")
}

/// For a place that has one row.
pub fn row(text: &str) -> String {
    visible(text).replace('\n', " ")
}

/// `text` in rows of `width` cells, `indent` from the left.
pub fn wrapped(text: &str, indent: usize, width: usize, style: Style) -> Vec<Line<'static>> {
    let margin = " ".repeat(indent.min(width / 4));
    let options = Options::new(width.max(2)).word_splitter(WordSplitter::NoHyphenation);
    let options = options.initial_indent(&margin).subsequent_indent(&margin);
    let text = visible(text.trim_end());
    let rows = text.lines().flat_map(|line| textwrap::wrap(line, &options));
    rows.map(|row| Line::styled(row.into_owned(), style)).collect()
}
