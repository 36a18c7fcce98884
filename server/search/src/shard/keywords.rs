//! The inverted index. Tantivy stores the postings; scoring is ours, since it spans shards and
//! fields. User text never reaches a query parser.

use std::fmt::Write;
use std::sync::Arc;

use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{
    Directory, Index, InvertedIndexReader, SegmentReader, SingleSegmentIndexWriter, TantivyDocument,
};

use crate::error::{Error, Result};
use crate::hash::NameHash;
use crate::text::Term;
use crate::text::passages::{INDEXED_PARTS, Part, Passages, runs};

/// The field after the parts holds the constants of each statement.
const MENTIONS: usize = INDEXED_PARTS;
/// The last field holds the runs of each statement's shape.
const RUNS: usize = MENTIONS + 1;
const MOST_RUNS: usize = 40;
const TABLE_BYTES: usize = 50_000_000;

fn field(number: usize) -> Field {
    Field::from_field_id(number as u32)
}

fn spell(keys: impl Iterator<Item = u64>) -> String {
    keys.fold(String::new(), |mut text, key| {
        let _ = write!(text, "{key:x} ");
        text
    })
}

/// Writes one segment, so that a document's number is its position in the catalog.
pub struct KeywordWriter(SingleSegmentIndexWriter);

impl KeywordWriter {
    pub fn new(directory: Box<dyn Directory>) -> Result<Self> {
        let mut schema = Schema::builder();
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(IndexRecordOption::WithFreqs);
        for number in 0..=RUNS {
            schema.add_text_field(
                &format!("part{number}"),
                TextOptions::default().set_indexing_options(indexing.clone()),
            );
        }
        Ok(KeywordWriter(
            Index::builder()
                .schema(schema.build())
                .single_segment_index_writer(directory, TABLE_BYTES)?,
        ))
    }

    pub fn add(&mut self, passages: &Passages, mentions: &[NameHash]) -> Result<()> {
        let mut document = TantivyDocument::new();
        for (number, terms) in passages.0[..INDEXED_PARTS].iter().enumerate() {
            document.add_text(field(number), spell(terms.iter().map(|&term| term.into())));
        }
        document.add_text(field(MENTIONS), spell(mentions.iter().copied()));
        let shapes = [Part::ConclusionShape, Part::OtherShape].map(|part| &passages[part]);
        let runs = shapes.into_iter().flat_map(|shape| runs(shape).take(MOST_RUNS));
        document.add_text(field(RUNS), spell(runs.map(u64::from)));
        Ok(self.0.add_document(document)?)
    }

    pub fn finish(self) -> Result<Keywords> {
        Keywords::new(&self.0.finalize()?)
    }
}

/// A reader for each field, or none if the shard is empty.
pub struct Keywords(Vec<Arc<InvertedIndexReader>>);

impl Keywords {
    pub fn new(index: &Index) -> Result<Keywords> {
        let Some(segment) = index.searchable_segments()?.pop() else {
            return Ok(Keywords(Vec::new()));
        };
        let segment = SegmentReader::open(&segment)?;
        Ok(Keywords(
            (0..=RUNS)
                .map(|number| segment.inverted_index(field(number)))
                .collect::<Result<_, _>>()?,
        ))
    }

    fn visit(&self, number: usize, key: u64, mut visit: impl FnMut(usize, u32)) -> Result<()> {
        let Some(reader) = self.0.get(number) else { return Ok(()) };
        let term = tantivy::Term::from_field_text(field(number), &format!("{key:x}"));
        let postings = reader.read_block_postings(&term, IndexRecordOption::WithFreqs);
        let Some(mut postings) = postings.map_err(|error| Error::Storage(error.to_string()))?
        else {
            return Ok(());
        };
        while !postings.docs().is_empty() {
            postings
                .docs()
                .iter()
                .zip(postings.freqs())
                .for_each(|(&at, &count)| visit(at as usize, count));
            postings.advance();
        }
        Ok(())
    }

    /// Visits each declaration that has `term` in `part`, with the number of times.
    pub fn with_term(&self, part: Part, term: Term, visit: impl FnMut(usize, u32)) -> Result<()> {
        self.visit(part as usize, term.into(), visit)
    }

    /// Visits each declaration whose shape has this run.
    pub fn with_run(&self, run: Term, mut visit: impl FnMut(usize)) -> Result<()> {
        self.visit(RUNS, run.into(), |at, _| visit(at))
    }

    /// Visits each declaration whose statement has this constant.
    pub fn mentioning(&self, constant: NameHash, mut visit: impl FnMut(usize)) -> Result<()> {
        self.visit(MENTIONS, constant, |at, _| visit(at))
    }
}
