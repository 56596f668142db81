//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::{Args, Parser};
use encoding_rs::Encoding;

use crate::Result;

/// Finds the clusters in a table, and says what sets each apart.
#[derive(Debug, Parser)]
#[command(name = "kfind", version)]
pub struct Options {
    /// Delimited text such as CSV, or a .npy array, with one row a point [default: standard input].
    pub file: Option<PathBuf>,
    /// Apply a model from --save, instead of fitting one.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["Search", "save", "columns", "include", "ignore"])]
    pub model: Option<PathBuf>,
    /// Write your rows, with the columns cluster, margin and outlier added (`-` for standard output).
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Save the model, for --model.
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Write clusters.svg, and evidence.svg if k was searched for, to this folder.
    #[arg(long, value_name = "FOLDER")]
    pub pictures: Option<PathBuf>,
    /// Print the report as JSON.
    #[arg(long)]
    pub json: bool,
    #[command(flatten, next_help_heading = "Clustering")]
    pub search: Search,
    #[command(flatten, next_help_heading = "Reading")]
    pub input: Input,
}

/// How to cluster.
#[derive(Debug, Args)]
pub struct Search {
    /// Make this many clusters, instead of finding their number.
    #[arg(short, long, conflicts_with = "max_k")]
    pub k: Option<NonZeroUsize>,
    /// Search no further than this.
    #[arg(long, value_name = "K")]
    pub max_k: Option<NonZeroUsize>,
    /// Divide each column by its standard deviation [default: if their units seem to differ].
    #[arg(long, alias = "standardise")]
    pub standardize: bool,
    /// Take the columns to be in one unit.
    #[arg(long, alias = "no-standardise", conflicts_with = "standardize")]
    pub no_standardize: bool,
    /// Compare rows by direction, for embeddings.
    #[arg(long)]
    pub cosine: bool,
    /// Seed the search.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

/// How to read the file.
#[derive(Debug, Args)]
pub struct Input {
    /// Cluster by only these columns, by name or by number from 1 [default: all measurements].
    #[arg(long, value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Also cluster by these columns, which look like ids or codes.
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    pub include: Vec<String>,
    /// Leave these columns out.
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    pub ignore: Vec<String>,
    /// A cell that means a missing value, such as -999 or unknown. It can be given again.
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// The separator: one character, or `tab` [default: the one that splits the rows evenly].
    #[arg(long, value_parser = parse_delimiter)]
    pub delimiter: Option<u8>,
    /// Whether the first row names the columns [default: yes if it holds no numbers].
    #[arg(long, value_parser = BoolishValueParser::new(), value_name = "yes|no", hide_possible_values = true)]
    pub header: Option<bool>,
    /// Read 1,500 as one and a half [default: as the other numbers show].
    #[arg(long)]
    pub decimal_comma: bool,
    /// Read 1.500 as one and a half.
    #[arg(long, conflicts_with = "decimal_comma")]
    pub decimal_point: bool,
    /// The encoding of a file without a byte-order mark, such as windows-1252.
    #[arg(long, value_parser = parse_encoding, default_value = "utf-8", value_name = "NAME")]
    pub encoding: &'static Encoding,
    /// Skip this many lines at the top.
    #[arg(long, default_value_t = 0, value_name = "LINES")]
    pub skip_first: usize,
    /// Skip this many rows at the bottom.
    #[arg(long, default_value_t = 0, value_name = "ROWS")]
    pub skip_last: usize,
}

impl Options {
    /// The file to read, or `None` for standard input.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| !is_stream(path))
    }

    /// Refuses an output that is also an input, or another output.
    pub fn refuse_overwriting(&self) -> Result<()> {
        let files = [
            ("the input", self.path()),
            ("--model", self.model.as_deref()),
            ("--labels", self.labels.as_deref()),
            ("--save", self.save.as_deref()),
        ];
        let mut taken: Vec<(&str, PathBuf)> = Vec::new();
        for (name, path) in files {
            let Some(path) = path else { continue };
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if let Some((other, _)) = taken.iter().find(|(_, taken)| *taken == path) {
                return Err(format!("{name} is the same file as {other}; name another").into());
            }
            taken.push((name, path));
        }
        Ok(())
    }
}

/// Whether `path` stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn parse_delimiter(text: &str) -> std::result::Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

fn parse_encoding(name: &str) -> std::result::Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("give a name such as windows-1252, shift_jis or utf-16le")
}
