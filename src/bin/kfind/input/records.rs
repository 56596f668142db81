//! Splits delimited text into rows of cells.

use csv::ReaderBuilder;

use crate::Result;
use crate::options::Input;
use crate::table::Record;

/// A comma comes late because it also stands inside numbers, and a space last.
const DELIMITERS: [u8; 5] = *b"\t;|, ";

/// How many rows decide on the delimiter.
const PROBED_ROWS: usize = 50;

/// The rows that are not empty, and the delimiter.
pub fn split(text: &str, input: &Input, notes: &mut Vec<String>) -> Result<(Vec<Record>, u8)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let skipped = text.split_inclusive('\n').take(input.skip_first);
    let text = &text[skipped.map(str::len).sum()..];
    let first_line = input.skip_first.saturating_add(1);

    let delimiter = input.delimiter.unwrap_or_else(|| delimiter_of(text, input));
    let mut records = parse(text, delimiter, first_line).collect::<Result<Vec<_>>>()?;
    records.truncate(records.len().saturating_sub(input.skip_last));

    if let Some(long) = records.iter().find(|record| line_count(record) > 1) {
        notes.push(format!(
            "a quoted cell at line {} spans {} lines",
            long.line,
            line_count(long)
        ));
    }
    // A quote that is never closed swallows all the rows after it.
    if let Some(last) = records.last().filter(|last| line_count(last) > 2) {
        let rest = text.split_inclusive('\n').skip(last.line - first_line);
        if rest.map(|line| line.matches('"').count()).sum::<usize>() % 2 == 1 {
            return Err(
                format!("line {}: a quote is never closed; mend the line", last.line).into(),
            );
        }
    }
    Ok((records, delimiter))
}

fn line_count(record: &Record) -> usize {
    1 + record.cells.as_slice().matches('\n').count()
}

/// The first that splits most of the leading rows into the same number of cells.
fn delimiter_of(text: &str, input: &Input) -> u8 {
    let splits_evenly = |&delimiter: &u8| {
        let records = parse(text, delimiter, 1).take(PROBED_ROWS).flatten();
        let mut widths: Vec<usize> = records.map(|record| record.cells.len()).collect();
        // A single column may have spaces in its name or its numbers, but hardly in both.
        let is_plausible = delimiter != b' ' || widths.iter().take(2).all(|&width| width > 1);
        widths.sort_unstable();
        let mut runs = widths.chunk_by(|a, b| a == b);
        is_plausible && runs.any(|run| run[0] > 1 && 2 * run.len() > widths.len())
    };
    // With decimal commas, a comma can be the delimiter only if cells are quoted.
    let is_free = |delimiter: &u8| *delimiter != b',' || !input.decimal_comma || text.contains('"');
    let found = DELIMITERS.into_iter().filter(is_free).find(splits_evenly);
    found.unwrap_or(if input.decimal_comma { b';' } else { b',' })
}

/// The reader places a row where the empty lines before it start, so those are added here.
fn parse(text: &str, delimiter: u8, first_line: usize) -> impl Iterator<Item = Result<Record>> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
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
    records.filter(|record| !matches!(record, Ok(record) if record.texts().all(str::is_empty)))
}
