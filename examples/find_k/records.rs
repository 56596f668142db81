//! Splits delimited text into rows of cells.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::Result;
use crate::cell::Cell;
use crate::options::Input;

/// A comma comes late because it also stands inside numbers, and a space last.
const DELIMITERS: [u8; 5] = *b"\t;|, ";

/// How many rows decide on the delimiter, and are searched for a header.
const PROBE: usize = 20;

/// One row, and the line that it starts on.
#[derive(Debug)]
pub struct Record {
    pub line: usize,
    pub cells: StringRecord,
}

/// The rows that are not empty: at least one, and all of one length.
pub fn split(text: &str, input: &Input, notes: &mut Vec<String>) -> Result<Vec<Record>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let skipped = text.split_inclusive('\n').take(input.skip_first);
    let text = &text[skipped.map(str::len).sum()..];
    let first_line = input.skip_first.saturating_add(1);

    let delimiter = input.delimiter.unwrap_or_else(|| delimiter_of(text, input));
    let mut records = parse(text, delimiter, first_line).collect::<Result<Vec<_>>>()?;
    records.truncate(records.len().saturating_sub(input.skip_last));
    if let title_rows @ 1.. = title_rows(&records, input) {
        records.drain(..title_rows);
        notes.push(format!(
            "what is above the header at line {} is left out",
            records[0].line
        ));
    }
    let first = records.first().ok_or("there are no rows")?;
    if let Some(odd) = records
        .iter()
        .find(|record| record.cells.len() != first.cells.len())
    {
        return Err(format!(
            "line {} has {} cells, but line {} has {}, split at {:?}; give the separator with \
             --delimiter, skip a title with --skip-first or a footer with --skip-last, or mend the line",
            odd.line,
            odd.cells.len(),
            first.line,
            first.cells.len(),
            char::from(delimiter)
        )
        .into());
    }

    // A stray quote swallows the rows after it.
    if let Some(long) = records.iter().find(|record| record.height() > 1) {
        notes.push(format!(
            "a quoted cell at line {} spans {} lines",
            long.line,
            long.height()
        ));
    }
    let empty_lines = |pair: &[Record]| pair[1].line - pair[0].line - pair[0].height();
    match records.windows(2).map(empty_lines).sum() {
        0 => {}
        count => notes.push(format!("empty lines left out: {count}")),
    }
    Ok(records)
}

impl Record {
    fn height(&self) -> usize {
        1 + self.cells.as_slice().matches('\n').count()
    }
}

/// How many rows stand above the header, if that is plain: it is the fullest row of words alone,
/// and each row above it has fewer cells filled and starts with a word.
fn title_rows(records: &[Record], input: &Input) -> usize {
    let filled = |record: &Record| -> Vec<Cell> {
        let texts = record.cells.iter().filter(|text| !text.is_empty());
        texts
            .map(|text| Cell::new(text, input.decimal_comma))
            .collect()
    };
    let rows: Vec<Vec<Cell>> = records.iter().take(PROBE).map(filled).collect();
    let is_words = |&at: &usize| rows[at].iter().all(|&cell| cell == Cell::Text);
    let header = (0..rows.len())
        .rev()
        .filter(is_words)
        .max_by_key(|&at| rows[at].len());
    let is_below_title = |&at: &usize| {
        let is_title = |row: &Vec<Cell>| row.len() < rows[at].len() && row[0] == Cell::Text;
        input.header != Some(false) && rows[..at].iter().all(is_title)
    };
    header.filter(is_below_title).unwrap_or(0)
}

/// The first that splits most of the leading rows into the same number of cells.
fn delimiter_of(text: &str, input: &Input) -> u8 {
    let splits_evenly = |&delimiter: &u8| {
        let records = parse(text, delimiter, 1).take(PROBE).flatten();
        let mut widths: Vec<usize> = records.map(|record| record.cells.len()).collect();
        widths.sort_unstable();
        let mut runs = widths.chunk_by(|a, b| a == b);
        runs.any(|run| run[0] > 1 && 2 * run.len() > widths.len())
    };
    let is_free = |delimiter: &u8| !(input.decimal_comma && *delimiter == b',');
    let found = DELIMITERS.into_iter().filter(is_free).find(splits_evenly);
    found.unwrap_or(if input.decimal_comma { b';' } else { b',' })
}

/// The reader places a row where the empty lines before it start, so those are added here.
fn parse(text: &str, delimiter: u8, first_line: usize) -> impl Iterator<Item = Result<Record>> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes());
    let records = reader.into_records().map(move |cells| {
        let mut cells = cells?;
        let start = cells.position().ok_or("the reader lost its place")?;
        let rest = &text.as_bytes()[start.byte() as usize..];
        let empty_lines = rest.iter().take_while(|&&byte| byte == b'\n').count();
        let line = first_line + (start.line() as usize - 1) + empty_lines;
        if delimiter == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        Ok(Record { line, cells })
    });
    records
        .filter(|record| !matches!(record, Ok(Record { cells, .. }) if cells.as_slice().is_empty()))
}
