//! The command line.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Args, Parser};

/// Finds the number of clusters in a CSV or .npy file, one row a point.
#[derive(Debug, Parser)]
pub struct Options {
    pub file: PathBuf,
    #[command(flatten)]
    pub input: Input,
    /// Divide each column by its standard deviation, for columns in different units.
    #[arg(long)]
    pub standardize: bool,
    /// Compare rows by direction, for embeddings.
    #[arg(long)]
    pub cosine: bool,
    /// Search no further than this.
    #[arg(long, value_name = "K")]
    pub max_k: Option<usize>,
    /// Seed the search.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Write each row's place in the input and its cluster to this CSV file.
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Write evidence.svg and clusters.svg to this folder (needs `--features plot`).
    #[arg(long, value_name = "FOLDER")]
    pub pictures: Option<PathBuf>,
}

/// How to read the file.
#[derive(Debug, Default, Args)]
pub struct Input {
    /// Use only these columns, by name or by number from 1 [default: all but text and ids].
    #[arg(long, value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Leave these columns out.
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    pub ignore: Vec<String>,
    /// Leave out rows with a missing value, instead of stopping at the first.
    #[arg(long)]
    pub drop_incomplete: bool,
    /// The separator: one character, or `tab` [default: the one that splits the rows evenly].
    #[arg(long, value_parser = parse_delimiter)]
    pub delimiter: Option<u8>,
    /// Whether the first row names the columns [default: yes if it holds no numbers].
    #[arg(long, value_parser = BoolishValueParser::new(), value_name = "yes|no")]
    pub header: Option<bool>,
    /// Read 1,5 as one and a half.
    #[arg(long)]
    pub decimal_comma: bool,
    /// Skip this many lines at the top, such as a title.
    #[arg(long, default_value_t = 0, value_name = "LINES")]
    pub skip_first: usize,
    /// Skip this many rows at the bottom, such as totals.
    #[arg(long, default_value_t = 0, value_name = "ROWS")]
    pub skip_last: usize,
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}
