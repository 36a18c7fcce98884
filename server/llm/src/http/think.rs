//! Separates reasoning in `<think>` tags from the answer, wherever the stream is cut.

use crate::progress::Progress;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

pub(super) struct ThinkTags {
    /// Some chat templates open the tag in the prompt, which shows only when it closes.
    may_be_open: bool,
    place: Place,
    /// Text that may turn out to be part of a tag.
    held: String,
    /// At the start, how much of `held` is white space. A model can write that without end.
    blanks: usize,
}

#[derive(PartialEq)]
enum Place {
    /// A tag counts only here, so that an answer can mention one.
    Start,
    Thinking,
    /// In the white space after the closing tag.
    Gap,
    Answer,
}

impl ThinkTags {
    pub fn new(enabled: bool) -> Self {
        Self {
            may_be_open: enabled,
            place: if enabled { Place::Start } else { Place::Answer },
            held: String::new(),
            blanks: 0,
        }
    }

    pub fn push(&mut self, fragment: &str, progress: &mut Progress) {
        self.held.push_str(fragment);
        if self.place == Place::Start {
            let start = self.held[self.blanks..].trim_start();
            self.blanks = self.held.len() - start.len();
            if let Some(rest) = start.strip_prefix(OPEN) {
                self.held = rest.to_owned();
                self.place = Place::Thinking;
                self.may_be_open = false;
            } else if !OPEN.starts_with(start) {
                self.place = Place::Answer;
            }
        }
        if self.place == Place::Thinking {
            if let Some((thought, rest)) = self.held.split_once(CLOSE) {
                progress.add_reasoning(thought);
                self.held = rest.to_owned();
                self.place = Place::Gap;
            } else {
                let maybe_tag =
                    self.held.rfind('<').filter(|at| CLOSE.starts_with(&self.held[*at..]));
                let sure = maybe_tag.unwrap_or(self.held.len());
                progress.add_reasoning(self.held.drain(..sure).as_str());
            }
        }
        if self.place == Place::Gap {
            self.held = self.held.trim_start().to_owned();
            if !self.held.is_empty() {
                self.place = Place::Answer;
            }
        }
        if self.place == Place::Answer {
            progress.add_text(self.held.drain(..).as_str());
        }
    }

    pub fn finish(&self, progress: &mut Progress) {
        match self.place {
            Place::Thinking => progress.add_reasoning(&self.held),
            _ => progress.add_text(&self.held),
        }
        if self.may_be_open
            && progress.reasoning.is_empty()
            && let Some((thought, answer)) = progress.text.split_once(CLOSE)
            && !thought.contains(OPEN)
        {
            (progress.reasoning, progress.text) =
                (thought.to_owned(), answer.trim_start().to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The reasoning and the answer.
    fn split<'a>(pieces: impl IntoIterator<Item = &'a str>) -> (String, String) {
        let mut ignore = |_| {};
        let mut progress = Progress::new(&mut ignore);
        let mut tags = ThinkTags::new(true);
        for piece in pieces {
            tags.push(piece, &mut progress);
        }
        tags.finish(&mut progress);
        (progress.reasoning, progress.text)
    }

    /// Tries every way to cut `stream` in three.
    #[track_caller]
    fn check(stream: &str, reasoning: &str, answer: &str) {
        let cuts: Vec<_> = (0..=stream.len()).filter(|at| stream.is_char_boundary(*at)).collect();
        for (n, &first) in cuts.iter().enumerate() {
            for &second in &cuts[n..] {
                let found = split([&stream[..first], &stream[first..second], &stream[second..]]);
                assert_eq!((&*found.0, &*found.1), (reasoning, answer));
            }
        }
    }

    #[test]
    fn separates_reasoning_from_the_answer() {
        check("\n<think>a < b, ∀ </t</think>\n\nby omega", "a < b, ∀ </t", "by omega");
        check("opened earlier</think>\nsimp", "opened earlier", "simp");
        check("<think>cut short </thi", "cut short </thi", "");
    }

    #[test]
    fn leaves_other_text_alone() {
        check("  <;> simp", "", "  <;> simp");
        check("<thi", "", "<thi");
        check("<think></think>simp -- </think>", "", "simp -- </think>");
        check("Use <think>x</think> tags", "", "Use <think>x</think> tags");
    }

    #[test]
    fn endless_white_space_is_read_once() {
        assert_eq!(split(std::iter::repeat_n("\n", 200_000)).1.len(), 200_000);
    }

    const PIECES: [&str; 12] =
        [OPEN, CLOSE, "<", "</", "<th", "think>", "ink>", "a", "𝔽", " ", "\u{2003}", "\r\n"];

    proptest! {
        #[test]
        fn only_tags_and_blanks_are_lost_wherever_the_cuts_are(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12),
        ) {
            let stream = pieces.concat();
            let whole = split([stream.as_str()]);
            prop_assert_eq!(&split(pieces), &whole);
            prop_assert_eq!(&split(stream.split_inclusive(|_| true)), &whole);
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            let (thought, answer) = whole;
            let readings = [("", ""), (OPEN, ""), ("", CLOSE), (OPEN, CLOSE)]
                .map(|(open, close)| solid(&[open, &thought, close, &answer].concat()));
            prop_assert!(readings.contains(&solid(&stream)));
        }
    }
}
