//! What an estimator makes of one case.

use std::time::Instant;

use kfind::Rng;
use kfind::metrics::adjusted_rand;
use kfind::ndarray::{Array1, Array2, Axis};
use kfind::prelude::*;
use rand::seq::index;

use crate::Result;
use crate::cases::{Case, Table};
use crate::methods::Estimator;

pub struct Outcome<'a> {
    pub case: &'a Case,
    pub k: usize,
    /// The adjusted Rand index with the true labels, over the rows that are not noise.
    pub rand: f64,
    pub confidence: Option<Confidence>,
    /// Whether the curve has its least score at the answer.
    pub curve_agrees: bool,
    /// The adjusted Rand index with the answer for a sample, over the rows of that.
    pub stability: Option<f64>,
    pub seconds: f64,
}

impl<'a> Outcome<'a> {
    /// Stability is measured only if there is a `sample_seed`.
    pub fn of(
        case: &'a Case,
        table: &Table,
        truth: &Array1<i64>,
        estimator: &dyn Estimator,
        sample_seed: Option<u64>,
    ) -> Result<Self> {
        match table {
            Table::Narrow(rows) => Self::of_rows::<f32>(case, rows, truth, estimator, sample_seed),
            Table::Wide(rows) => Self::of_rows::<f64>(case, rows, truth, estimator, sample_seed),
        }
    }

    fn of_rows<F: Float>(
        case: &'a Case,
        rows: &Array2<F>,
        truth: &Array1<i64>,
        estimator: &dyn KEstimator<F>,
        sample_seed: Option<u64>,
    ) -> Result<Self> {
        let start = Instant::now();
        let found = estimator.estimate(rows)?;
        let seconds = start.elapsed().as_secs_f64();

        let labels = found.clustering().labels();
        let stability = sample_seed.map(|seed| stability(rows, labels, estimator, seed));
        let pairs = truth.iter().zip(labels).filter(|(truth, _)| **truth > 0);
        let (truth, labels): (Vec<_>, Vec<_>) = pairs
            .map(|(&truth, &label)| (truth as usize, label))
            .unzip();
        Ok(Self {
            case,
            k: found.k(),
            rand: adjusted_rand(&truth, &labels)?,
            confidence: found.confidence(),
            curve_agrees: curve_agrees(&found),
            stability: stability.transpose()?,
            seconds,
        })
    }

    pub fn is_right(&self) -> bool {
        self.case.accepted.contains(&self.k)
    }

    /// Whether k is within a factor 1.5 of an accepted one.
    pub fn is_near(&self) -> bool {
        let is_near = |&k: &usize| 2 * k.max(self.k) <= 3 * k.min(self.k);
        self.case.accepted.iter().any(is_near)
    }
}

fn curve_agrees<F: Float>(found: &Estimate<F>) -> bool {
    let curve = found.curve();
    let answer = curve.iter().find(|point| point.k == found.k());
    answer.is_some_and(|answer| curve.iter().all(|point| answer.score <= point.score))
}

fn stability<F: Float>(
    rows: &Array2<F>,
    labels: &[usize],
    estimator: &dyn KEstimator<F>,
    seed: u64,
) -> Result<f64> {
    let len = rows.nrows();
    let mut sample = index::sample(&mut Rng::new(seed), len, len - len / 10).into_vec();
    // The order of rows is part of the data: neighbours may be overlapping windows.
    sample.sort_unstable();
    let again = estimator.estimate(&rows.select(Axis(0), &sample))?;
    let shared: Vec<usize> = sample.iter().map(|&row| labels[row]).collect();
    Ok(adjusted_rand(&shared, again.clustering().labels())?)
}
