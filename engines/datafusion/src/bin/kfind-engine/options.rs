//! The command line.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, value_parser};

/// Finds the clusters in Parquet files, in one process or across machines.
#[derive(Debug, Parser)]
#[command(name = "kfind-engine", version)]
pub struct Options {
    #[command(subcommand)]
    pub command: Command,
    /// Log each stage, with its time and bytes.
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Find k, fit the centres, and label the rows.
    Estimate(Estimate),
    /// Run the scheduler, which shares jobs among executors.
    Scheduler(Scheduler),
    /// Run an executor, which reads the files and does the work.
    Executor(Executor),
}

#[derive(Debug, Args)]
pub struct Estimate {
    /// A Parquet file, or a folder that holds some at any depth.
    #[arg(value_name = "DIR")]
    pub input: PathBuf,
    /// The columns to cluster by: numbers, or lists of numbers.
    #[arg(long, required = true, value_delimiter = ',')]
    pub columns: Vec<String>,
    /// Save the model as JSON, which loads as kfind's Estimate.
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Write each input file again, with a column of labels, to this new or empty folder.
    #[arg(long, value_name = "OUT_DIR")]
    pub labels: Option<PathBuf>,
    /// The name of that column.
    #[arg(
        long,
        value_name = "NAME",
        default_value = "cluster",
        requires = "labels"
    )]
    pub label_column: String,
    /// Run on this scheduler [default: in this process].
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    pub scheduler: Option<Address>,
    /// Read the files in this many parts [default: one a core here, or 16 on a scheduler].
    #[arg(long, value_name = "N")]
    pub partitions: Option<NonZeroUsize>,
    #[command(flatten, next_help_heading = "Clustering")]
    pub search: Search,
}

/// How to cluster.
#[derive(Debug, Args)]
pub struct Search {
    /// Make this many clusters, instead of finding their number.
    #[arg(short, long, conflicts_with = "max_k")]
    pub k: Option<NonZeroUsize>,
    /// Search no further than this [default: 1024].
    #[arg(long, value_name = "K")]
    pub max_k: Option<NonZeroUsize>,
    /// Count each row as many times as this column says.
    #[arg(long, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// Divide each column by its standard deviation.
    #[arg(long, alias = "standardise")]
    pub standardize: bool,
    /// Compare rows by direction, for embeddings.
    #[arg(long)]
    pub cosine: bool,
    /// Seed the summaries and the search.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The most rows in a summary [default: 65536].
    #[arg(long, value_name = "ROWS")]
    pub capacity: Option<usize>,
    /// The most rounds of Lloyd's algorithm over all rows [default: 20].
    #[arg(long, value_name = "N")]
    pub max_rounds: Option<usize>,
    /// Stop once a round would lower the inertia by no more than this fraction [default: 0.0001].
    #[arg(long, value_name = "FRACTION")]
    pub tolerance: Option<f64>,
}

#[derive(Debug, Args)]
pub struct Scheduler {
    /// The port to listen on.
    #[arg(long, default_value_t = 50050, value_parser = value_parser!(u16).range(1..))]
    pub port: u16,
    #[command(flatten)]
    pub network: Network,
    /// Give an executor's work to the others once it has been silent for this long.
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = value_parser!(u64).range(5..=86_400))]
    pub executor_timeout: u64,
}

#[derive(Debug, Args)]
pub struct Executor {
    /// The scheduler to work for.
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50050", value_parser = parse_address)]
    pub scheduler: Address,
    /// The port to listen on. It takes the next one too.
    #[arg(long, default_value_t = 50051, value_parser = value_parser!(u16).range(1..65_535))]
    pub port: u16,
    #[command(flatten)]
    pub network: Network,
    /// Work on this many partitions at once [default: one a core].
    #[arg(long, value_name = "N")]
    pub cores: Option<NonZeroUsize>,
    /// Keep partial results below this folder [default: the system's temporary one].
    #[arg(long, value_name = "FOLDER")]
    pub work_dir: Option<PathBuf>,
}

/// Where a server listens.
#[derive(Debug, Args)]
pub struct Network {
    /// The address to listen on. There is no authentication: whoever can reach it can read and
    /// write every file that the executors can.
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    pub bind: IpAddr,
    /// The name by which the other processes reach this one [default: that address].
    #[arg(long, value_name = "HOST", required_if_eq_any = [("bind", "0.0.0.0"), ("bind", "::")])]
    pub advertise: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn parse_address(text: &str) -> Result<Address, &'static str> {
    let address = text.rsplit_once(':').and_then(|(host, port)| {
        Some(Address {
            host: url::Host::parse(host).ok()?.to_string(),
            port: port.parse().ok()?,
        })
    });
    address.ok_or("give a host and a port, such as 127.0.0.1:50050")
}
