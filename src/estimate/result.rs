//! The result of a search for k.

use std::fmt;

use ndarray::ArrayRef2;

use crate::cluster::Clustering;
use crate::data::{Dataset, Float};
use crate::error::{Error, Result};

/// The evidence at one k.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The number of clusters.
    pub k: usize,
    /// The error that the search reached with them.
    pub inertia: f64,
    /// The estimator's own measure. Its documentation says what it is.
    pub score: f64,
    /// For the additive penalty, the k that is estimated when this one is assumed.
    pub estimated_k: Option<usize>,
}

impl CurvePoint {
    /// One point of a curve.
    pub fn new(k: usize, inertia: f64, score: f64) -> Self {
        Self {
            k,
            inertia,
            score,
            estimated_k: None,
        }
    }
}

/// A number of clusters, the clustering with that many, and the evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate<F> {
    clustering: Clustering<F>,
    candidates: Vec<usize>,
    curve: Vec<CurvePoint>,
    hit_limit: bool,
    /// Sentences for the report.
    remarks: Vec<String>,
}

impl<F: Float> Estimate<F> {
    /// Puts a plug-in's result together.
    ///
    /// # Errors
    /// Unless `candidates` starts with the k of `clustering`, and `curve` is in rising order of k
    /// and free of NaN.
    pub fn new(
        clustering: Clustering<F>,
        candidates: Vec<usize>,
        curve: Vec<CurvePoint>,
        hit_limit: bool,
    ) -> Result<Self> {
        let invalid = |reason: String| Err(Error::Plugin { reason });
        if candidates.first() != Some(&clustering.k()) || candidates.contains(&0) {
            return invalid(format!(
                "the candidates {candidates:?} must be positive and start with k = {}",
                clustering.k()
            ));
        }
        if !curve.is_sorted_by(|a, b| a.k < b.k) {
            return invalid("the curve must be in rising order of k".into());
        }
        if let Some(point) = curve
            .iter()
            .find(|point| point.inertia.is_nan() || point.score.is_nan())
        {
            return invalid(format!("the curve is NaN at k = {}", point.k));
        }
        Ok(Self {
            clustering,
            candidates,
            curve,
            hit_limit,
            remarks: Vec::new(),
        })
    }

    /// Adds sentences to the printed report, one a line.
    #[must_use]
    pub(crate) fn with_remarks(mut self, remarks: impl IntoIterator<Item = String>) -> Self {
        self.remarks.extend(remarks);
        self
    }

    /// The number of clusters: 1 where the data has no cluster structure.
    pub fn k(&self) -> usize {
        self.clustering.k()
    }

    /// The k centres, and a label for every row.
    pub fn clustering(&self) -> &Clustering<F> {
        &self.clustering
    }

    /// The plausible numbers of clusters, the best first.
    pub fn candidates(&self) -> &[usize] {
        &self.candidates
    }

    /// The evidence for each k tried, in rising order of k.
    pub fn curve(&self) -> &[CurvePoint] {
        &self.curve
    }

    /// Whether the range ended before the evidence did, so that a wider one may give another k.
    pub fn hit_limit(&self) -> bool {
        self.hit_limit
    }

    /// Checks an estimate for `dataset`, and carries it back to the caller's rows and units.
    pub(super) fn restore(
        mut self,
        dataset: &Dataset<'_, F>,
        original: &ArrayRef2<F>,
    ) -> Result<Self> {
        self.clustering.check_against(dataset, self.k())?;
        self.clustering = self.clustering.restore(dataset, original)?;
        for point in &mut self.curve {
            point.inertia = dataset.restore_inertia(point.inertia)?;
        }
        Ok(self)
    }
}

impl<F: Float> fmt::Display for Estimate<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k = {}", self.k())?;
        if let (Some(first), Some(last)) = (self.curve.first(), self.curve.last()) {
            write!(f, " (tried {} to {})", first.k, last.k)?;
        }
        for remark in &self.remarks {
            write!(f, "\n{remark}")?;
        }
        if self.candidates.len() > 1 {
            let others: Vec<String> = self.candidates[1..].iter().map(usize::to_string).collect();
            write!(
                f,
                "\nOther candidates, the best first: {}.",
                others.join(", ")
            )?;
        }
        if self.hit_limit {
            write!(
                f,
                "\nThe search ended at its limit, so a wider k_range may give another k."
            )?;
        }
        Ok(())
    }
}
