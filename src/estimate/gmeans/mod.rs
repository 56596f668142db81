//! G-means: splitting until every cluster looks Gaussian.

mod anderson_darling;
mod normality;
mod rounds;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ndarray::Array2;

use super::counts::Sample;
use super::range::{KRange, range_and_seed_setters};
use super::splitting::{CONVERGE, CurveBuilder, DEFAULT_LAST_K, fit_all_rows, on_sample};
use super::{Estimate, KEstimator};
use crate::cluster::{Clusterer, KMeans, Lloyd, clustering_in_units};
use crate::data::{DEFAULT_SEED, Dataset, Float, Rng};
use crate::error::{Result, require};
use crate::lloyd::{Solver, Stop};
use normality::Test;
use rounds::Rounds;

/// Data of more than twice as many observations is searched on a sample of this size.
const SAMPLE_SIZE: usize = 50_000;

/// Splits every cluster that fails a test of normality, until none does (Hamerly and Elkan,
/// "Learning the k in k-means", 2003).
///
/// Each round runs k-means, projects each cluster on a line, and applies the Anderson–Darling test.
/// It assumes that clusters are Gaussian, of any covariance. Others, such as uniform or skewed
/// ones, are split until the pieces are too small to fail.
///
/// A round takes O(n d (k + d) + n log n) time, and there are about log k rounds. Data of more than
/// 100,000 rows is searched on a sample of 50,000, and the answer then fitted to every row. The
/// score of a [`CurvePoint`](super::CurvePoint) is the number of clusters that failed.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(6, 8).elongation(3.0).generate()?.points;
/// assert_eq!(GMeans::new().significance(1e-4).k_range(1..=40).estimate(&data)?.k(), 6);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GMeans<C = Lloyd> {
    test: Test,
    range: KRange,
    seed: u64,
    clusterer: Option<C>,
}

impl GMeans {
    /// G-means with these changes, which hold the significance level in any dimension:
    ///
    /// - A cluster is tested along its principal axis. From 12 columns up, half of its rows are also
    ///   tested along a line on which the other half is skewed. No row is tested on a line that was
    ///   fitted to split it.
    /// - The small-sample correction is better calibrated, and fewer than 8 rows are never split.
    /// - Rounded values are spread over their rounding step first.
    /// - At the end, neighbours that pass the test together are joined.
    pub fn new() -> Self {
        Self {
            test: Test {
                significance: 1e-4,
                is_published: false,
            },
            range: KRange::default(),
            seed: DEFAULT_SEED,
            clusterer: None,
        }
    }

    /// The paper's algorithm, which tests along the line between a cluster's two 2-means centres.
    /// That line is chosen to look split, so beyond about 30 dimensions round Gaussians often fail.
    pub fn as_published() -> Self {
        let mut published = Self::new();
        published.test.is_published = true;
        published
    }
}

impl Default for GMeans {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> GMeans<C> {
    /// The chance of splitting a cluster that is Gaussian, between 0 and 1. The default is 10⁻⁴.
    #[must_use]
    pub fn significance(mut self, significance: f64) -> Self {
        self.test.significance = significance;
        self
    }

    range_and_seed_setters!("1,000");

    /// Has `clusterer` fit each round afresh. By default, Lloyd's algorithm continues from the
    /// centres of the last round.
    #[must_use]
    pub fn clusterer<D>(self, clusterer: D) -> GMeans<D> {
        GMeans {
            test: self.test,
            range: self.range,
            seed: self.seed,
            clusterer: Some(clusterer),
        }
    }
}

impl<F: Float, C: Clusterer<F>> KEstimator<F> for GMeans<C> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        let significance = self.test.significance;
        require(
            significance > 0.0 && significance < 1.0,
            "significance",
            significance,
            "between 0 and 1",
        )?;
        let default = KMeans::new().seed(self.seed);
        let clusterer = self
            .clusterer
            .as_ref()
            .map_or(&default as &dyn Clusterer<F>, |given| given);
        let search = |sample: &Sample<'_>, range, rng: &mut Rng| {
            self.search_sample(data, sample, range, rng)
        };
        let range = self.range.resolve(data, DEFAULT_LAST_K)?;
        let estimate = on_sample(data, range, SAMPLE_SIZE, self.seed, clusterer, search)?;
        Ok(estimate.with_score_name("clusters that fail the test"))
    }
}

impl<C> GMeans<C> {
    fn search_sample<F: Float>(
        &self,
        data: &Dataset<'_, F>,
        sample: &Sample<'_>,
        range: RangeInclusive<usize>,
        rng: &mut Rng,
    ) -> Result<Estimate<F>>
    where
        C: Clusterer<F>,
    {
        let (first, last) = range.into_inner();
        let sampled = data.with_points(sample.exact.borrowed());
        let most = sampled.count_distinct(last);

        let refit = |solver: &mut Solver<'_>, centres: Array2<f64>| match &self.clusterer {
            Some(clusterer) => {
                let clustering = clustering_in_units(clusterer, &sampled, centres.nrows())?;
                solver.run(clustering.wide_centres(), Stop::AT_ONCE)
            }
            None => solver.run(centres, CONVERGE),
        };
        let mut rounds = Rounds {
            sample,
            test: self.test,
            refit: &refit,
            solver: Solver::new(&sample.exact),
            curve: CurveBuilder::default(),
            verdicts: BTreeMap::new(),
        };
        let start = KMeans::new()
            .seed(self.seed)
            .cluster(&sampled, first.min(most))?;
        let (mut fit, mut hit_limit) = rounds.grow(start.wide_centres(), most, rng)?;
        let mut remark = "Every cluster passes the test of normality.";
        if hit_limit {
            remark = "Some clusters still fail the test of normality.";
        } else if !self.test.is_published || first > 1 {
            // The paper joins nothing, so for it this only asks whether the range began too high.
            let least = if self.test.is_published {
                fit.k()
            } else {
                first
            };
            (fit, hit_limit) = rounds.rejoin(fit, least, rng)?;
            if hit_limit {
                remark = "Some neighbours pass the test of normality together.";
            }
        }

        let clustering = match &self.clusterer {
            Some(clusterer) => clustering_in_units(clusterer, data, fit.k().max(first))?,
            None => fit_all_rows(data.points(), fit.centres, first, CONVERGE, rng)?,
        };
        let estimate = rounds.curve.into_estimate(clustering, hit_limit)?;
        Ok(estimate.with_remarks([format!(
            "{remark} The significance is {}.",
            self.test.significance
        )]))
    }
}
