//! The outline of a text after an edit, from reading only around the edit.

use crate::outline::{Declaration, declarations};
use crate::text::Span;

fn moved(declaration: &Declaration, shift: impl Fn(usize) -> usize) -> Declaration {
    let span = |it: Span| Span::new(shift(it.start), shift(it.stop));
    Declaration {
        span: span(declaration.span),
        keyword: span(declaration.keyword),
        name: declaration.name.map(span),
        statement: span(declaration.statement),
        holes: declaration.holes.iter().copied().map(span).collect(),
    }
}

/// `old` is the outline from before `inserted` bytes replaced `removed`. The new text has `length`
/// bytes, and `read` gives its parts. None if the edit reaches far, as an opened comment does.
pub fn reoutline(
    old: &[Declaration],
    (removed, inserted): (Span, usize),
    length: usize,
    read: impl FnOnce(Span) -> String,
) -> Option<Vec<Declaration>> {
    let shift = |offset: usize| offset + inserted - removed.range().len();
    // One whole declaration on each side, since a keyword depends on its neighbours.
    let kept = old.partition_point(|it| it.keyword.stop < removed.start).saturating_sub(2);
    let start = if kept == 0 { 0 } else { old[kept].span.start };
    let below =
        old.get(old.partition_point(|it| it.span.start <= removed.stop) + 1..).unwrap_or_default();
    let stop = below.first().map_or(length, |it| shift(it.span.stop));
    let near = declarations(&read(Span::new(start, stop)));
    let mut near = near.iter().map(|it| moved(it, |offset| offset + start)).collect::<Vec<_>>();
    if let Some(first) = below.first().map(|it| moved(it, shift)) {
        // From a keyword on, nothing above it matters.
        near.pop_if(|it| it.keyword == first.keyword && it.span.start == first.span.start)?;
    }
    Some(
        [&old[..kept], &near]
            .concat()
            .into_iter()
            .chain(below.iter().map(|it| moved(it, shift)))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::soup;

    fn after(parts: [&str; 3], new: &str) -> (Option<Vec<Declaration>>, Vec<Declaration>) {
        let text = [parts[0], new, parts[2]].concat();
        let edit = (Span::at(parts[0].len(), parts[1].len()), new.len());
        let read = |span: Span| text[span.range()].to_owned();
        (reoutline(&declarations(&parts.concat()), edit, text.len(), read), declarations(&text))
    }

    #[test]
    fn typing_is_followed_and_an_opened_comment_is_not() {
        let many = "/-- Doc. -/\n@[simp] theorem t : True := by\n  sorry\n".repeat(9);
        let (found, right) = after([&many, "", &many], "def f := sorry\n");
        assert_eq!(found, Some(right));
        assert_eq!(after([&many, "", &many], "/- ").0, None);
    }

    proptest! {
        #[test]
        fn it_is_the_outline_of_the_new_text(
            parts in prop::collection::vec(soup(4), 12),
            ends in any::<[prop::sample::Index; 2]>(),
            new in soup(3),
        ) {
            let text = parts.join("\ndef d ");
            let stops = (0..=text.len()).filter(|&at| text.is_char_boundary(at)).collect::<Vec<_>>();
            let from = ends[0].index(stops.len());
            let (start, stop) = (stops[from], stops[(from + ends[1].index(12)).min(stops.len() - 1)]);
            let (found, right) = after([&text[..start], &text[start..stop], &text[stop..]], &new);
            prop_assert!(found.is_none_or(|found| found == right));
        }
    }
}
