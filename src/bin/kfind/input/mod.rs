//! From the bytes of a file to a [`Table`].

mod body;
mod cell;
mod columns;
mod delimited;
mod npy;
mod numbers;
mod records;

pub use cell::Cell;

use std::io::{self, IsTerminal, Read};

use encoding_rs::{Encoding, UTF_8};

use crate::options::Options;
use crate::table::{Layout, Table};
use crate::{Result, with_path};

/// Reads the input. With `saved`, its columns are those of a model.
pub fn read(options: &Options, saved: Option<&Layout>) -> Result<Table> {
    if let Some(path) = options.path() {
        let read = || parse(&std::fs::read(path)?, options, saved);
        return read().map_err(with_path(path));
    }
    if options.file.is_none() && io::stdin().is_terminal() {
        return Err("name a file, as in `kfind customers.csv`, or see --help".into());
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    parse(&bytes, options, saved)
}

fn parse(bytes: &[u8], options: &Options, saved: Option<&Layout>) -> Result<Table> {
    if bytes.starts_with(b"\x93NUMPY") {
        return npy::read(bytes, &options.input, saved);
    }
    let (text, encoding, is_damaged) = options.input.encoding.decode(bytes);
    if text.contains('\0') {
        return Err(
            "this is neither text nor a .npy array; save a workbook as CSV, unpack an \
                    archive, or give UTF-16 without a byte-order mark as --encoding utf-16le"
                .into(),
        );
    }
    let damage = is_damaged.then(|| {
        let line = text
            .lines()
            .take_while(|line| !line.contains('\u{fffd}'))
            .count()
            + 1;
        let name = encoding.name();
        format!("line {line} is not {name}; name the encoding, as in --encoding windows-1252")
    });
    let needs_bom = encoding != UTF_8 || Encoding::for_bom(bytes).is_some();
    match (
        damage,
        delimited::read(&text, needs_bom, &options.input, saved),
    ) {
        (None, table) => table,
        // Letters that were lost do no harm to the numbers, but must not be written back.
        (Some(damage), Ok(mut table)) if options.labels.is_none() => {
            table.notes.push(damage);
            Ok(table)
        }
        (Some(damage), Ok(_)) => Err(damage.into()),
        (Some(damage), Err(error)) => Err(format!("{error}. Also, {damage}").into()),
    }
}
