//! Folders of labelled sets, and which of their cases to run.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use kfind::ndarray::{Array1, Array2};
use ndarray_npy::{ReadNpyError, read_npy};

use crate::Result;

#[derive(Args)]
pub struct Selection {
    /// Runs only the cases whose name contains one of these.
    #[arg(long, value_delimiter = ',')]
    cases: Vec<String>,
    /// Leaves out the cases with more columns.
    #[arg(long)]
    max_columns: Option<usize>,
    /// Of the pools, runs only every third: those set aside while a rule is developed.
    #[arg(long, conflicts_with = "developed")]
    held_out: bool,
    /// Of the pools, runs only those that are not held out.
    #[arg(long)]
    developed: bool,
}

impl Selection {
    pub fn takes_width(&self, columns: usize) -> bool {
        self.max_columns.is_none_or(|most| columns <= most)
    }

    fn takes_name(&self, name: &str) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|part| name.contains(part))
    }

    /// Whether to run the pool that comes at `place` in its index, counting from 0.
    fn takes_pool(&self, place: usize) -> bool {
        let is_held_out = place % 3 == 2;
        if is_held_out {
            !self.developed
        } else {
            !self.held_out
        }
    }
}

pub struct Folder {
    pub name: String,
    pub cases: Vec<Case>,
}

impl Folder {
    pub fn read(dir: &Path, selection: &Selection) -> Result<Self> {
        let index = dir.join("index.tsv");
        let in_index = |error| format!("{}: {error}", index.display());
        let mut cases = read_index(&index).map_err(in_index)?;
        let mut pools = Vec::new();
        for pool in cases.iter().filter_map(|case| case.pool.clone()) {
            if !pools.contains(&pool) {
                pools.push(pool);
            }
        }
        cases.retain(|case| {
            let place = pools
                .iter()
                .position(|pool| Some(pool) == case.pool.as_ref());
            selection.takes_name(&case.name) && place.is_none_or(|at| selection.takes_pool(at))
        });
        let name = dir.file_name().unwrap_or(dir.as_os_str());
        let name = name.to_string_lossy().into_owned();
        Ok(Self { name, cases })
    }
}

pub struct Case {
    pub name: String,
    pub family: String,
    /// The real data that the case was drawn from.
    pub pool: Option<String>,
    pub accepted: Vec<usize>,
    rows_file: PathBuf,
}

impl Case {
    /// The rows, and their true labels.
    pub fn load(&self) -> Result<(Table, Array1<i64>)> {
        let table = match read_npy(&self.rows_file) {
            Err(ReadNpyError::WrongDescriptor(_)) => Table::Narrow(read_npy(&self.rows_file)?),
            wide => Table::Wide(wide?),
        };
        let path = self.rows_file.with_extension("labels.npy");
        let narrow = read_npy(&path).map(|labels: Array1<i32>| labels.mapv(i64::from));
        let labels = narrow.or_else(|_| read_npy(&path))?;
        let (rows, _) = table.shape();
        if labels.len() != rows {
            return Err(format!("{} labels for {rows} rows", labels.len()).into());
        }
        Ok((table, labels))
    }
}

/// Rows in the precision of their file.
pub enum Table {
    Narrow(Array2<f32>),
    Wide(Array2<f64>),
}

impl Table {
    pub fn columns(&self) -> usize {
        self.shape().1
    }

    fn shape(&self) -> (usize, usize) {
        match self {
            Self::Narrow(rows) => rows.dim(),
            Self::Wide(rows) => rows.dim(),
        }
    }
}

fn read_index(path: &Path) -> Result<Vec<Case>> {
    let text = fs::read_to_string(path)?;
    let mut lines = text.lines().filter(|line| !line.is_empty());
    let heading = lines.next().unwrap_or_default();
    let case = |line: &str| {
        let cell = |column| {
            let mut cells = heading.split('\t').zip(line.split('\t'));
            cells.find_map(|(name, cell)| (name == column).then_some(cell))
        };
        let needed = |column| cell(column).ok_or(format!("there is no column {column}"));
        let name = needed("name")?;
        let prefix = name.split('_').next().unwrap_or_default();
        let accepted = needed("accepted_k")?.split(',').map(|k| Ok(k.parse()?));
        Ok(Case {
            name: name.into(),
            family: cell("family").unwrap_or(prefix).into(),
            pool: cell("pool").map(String::from),
            accepted: accepted.collect::<Result<_>>()?,
            rows_file: path.with_file_name(format!("{name}.npy")),
        })
    };
    lines.map(case).collect()
}
