//! Clusters a table as the flags and its units say.

use kfind::ndarray::{ArrayRef2, Axis, CowArray};
use kfind::prelude::*;
use serde::{Deserialize, Serialize};

use crate::options::Search;
use crate::progress::Spinner;
use crate::saved::SavedModel;
use crate::table::Table;
use crate::{Result, counted, units};

/// How rows are compared.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Scaling {
    pub standardized: bool,
    pub cosine: bool,
}

/// A model, and how it came about.
#[derive(Debug)]
pub struct Answer {
    pub origin: Origin,
    pub scaling: Scaling,
    /// Whether the columns were standardised unasked, for seeming to be in different units.
    pub units_differ: bool,
}

#[derive(Debug)]
pub enum Origin {
    Found(Box<Estimate<f64>>),
    Fitted(Clustering<f64>),
    Loaded(Clustering<f64>),
}

/// Calls `$method` inside the wrappers that `$scaling` asks for, and under a spinner.
macro_rules! scaled {
    ($scaling:expr, $method:expr, $($call:tt)*) => {{
        let method = Observed::new($method, Spinner::new());
        match ($scaling.standardized, $scaling.cosine) {
            (false, false) => method.$($call)*,
            (false, true) => Cosine::new(method).$($call)*,
            (true, false) => Standardized::new(method).$($call)*,
            (true, true) => Standardized::new(Cosine::new(method)).$($call)*,
        }
    }};
}

impl Answer {
    pub fn fit(table: &Table, search: &Search) -> Result<Self> {
        let kept = rows_to_fit(table, search)?;
        let rows = match kept.len() == table.values.nrows() {
            true => CowArray::from(table.values.view()),
            false => table.values.select(Axis(0), &kept).into(),
        };
        let is_automatic = !(search.standardize || search.no_standardize || search.cosine);
        let units_differ = is_automatic && units::differ(table, &rows);
        let mut scaling = Scaling {
            standardized: search.standardize || units_differ,
            cosine: search.cosine,
        };
        let origin = cluster(&rows, scaling, search).map_err(|error| match error {
            kfind::Error::ZeroRow { row, .. } => format!(
                "{} {} is the mean of the rows, so it has no direction; drop --standardize or --cosine",
                table.row_noun(),
                table.position(kept[row])
            ),
            kfind::Error::TooFewDistinctRows { k, distinct, .. } => {
                let rows = counted(distinct, "distinct complete row");
                format!("--k {k} is more than the {rows}; pass --k {distinct} or less")
            }
            error => error.to_string(),
        })?;
        if let Origin::Found(found) = &origin {
            let did_so = |warning: &Warning| matches!(warning, Warning::Standardized { .. });
            scaling.standardized |= found.warnings().iter().any(did_so);
        }
        Ok(Self {
            origin,
            scaling,
            units_differ,
        })
    }

    pub fn model(&self) -> &Clustering<f64> {
        match &self.origin {
            Origin::Found(found) => found.clustering(),
            Origin::Fitted(model) | Origin::Loaded(model) => model,
        }
    }

    /// The evidence, if k was searched for.
    pub fn estimate(&self) -> Option<&Estimate<f64>> {
        match &self.origin {
            Origin::Found(found) => Some(found),
            Origin::Fitted(_) | Origin::Loaded(_) => None,
        }
    }
}

impl From<SavedModel> for Answer {
    fn from(saved: SavedModel) -> Self {
        Self {
            origin: Origin::Loaded(saved.clustering),
            scaling: saved.scaling,
            units_differ: false,
        }
    }
}

fn cluster(rows: &ArrayRef2<f64>, scaling: Scaling, search: &Search) -> kfind::Result<Origin> {
    if let Some(k) = search.k {
        return scaled!(scaling, KMeans::new().seed(search.seed), fit(rows, k.get()))
            .map(Origin::Fitted);
    }
    let mut estimator = PenalizedK::new().seed(search.seed);
    if search.no_standardize {
        estimator = estimator.keep_units();
    }
    if let Some(max_k) = search.max_k {
        estimator = estimator.k_range(..=max_k.get());
    }
    scaled!(scaling, estimator, estimate(rows)).map(|found| Origin::Found(Box::new(found)))
}

/// The rows that have every value, and a direction if they need one. There is at least one.
fn rows_to_fit(table: &Table, search: &Search) -> Result<Vec<usize>> {
    let mut rows = table.complete_rows();
    if rows.is_empty() {
        let missing_cells = |&at: &usize| {
            table
                .values
                .column(at)
                .iter()
                .filter(|value| value.is_nan())
                .count()
        };
        let worst = (0..table.values.ncols())
            .max_by_key(missing_cells)
            .unwrap_or(0);
        let column = &table.layout.columns[worst];
        let number = column.number();
        return Err(format!(
            "no row is complete, and {column} lacks the most; leave it out with --ignore {number}"
        )
        .into());
    }
    if search.cosine && !search.standardize {
        rows.retain(|&row| table.values.row(row).iter().any(|&value| value != 0.0));
        if rows.is_empty() {
            return Err("every row is all zeros, so --cosine finds no direction".into());
        }
    }
    Ok(rows)
}
