//! The result of a search for k.

mod caveats;
mod report;
#[cfg(feature = "serde")]
mod stored;
mod trace;

pub use caveats::{Confidence, Limit, Warning};
pub use trace::{Decision, Level, Reading, Trace};

use ndarray::ArrayRef2;

use crate::cluster::Clustering;
use crate::data::{Dataset, Float, Transform};
use crate::error::{Error, Result};

/// The evidence at one k.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let found = GapStatistic::new().k_range(1..=5).estimate(&Blobs::gaussians(3, 2).generate()?.points)?;
/// for CurvePoint { k, score, standard_error, .. } in found.curve() {
///     println!("k = {k}: {score:.2} ± {:.2}", standard_error.unwrap());
/// }
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The number of clusters.
    pub k: usize,
    /// The error that the search reached with them.
    #[cfg_attr(feature = "serde", serde(with = "crate::data::format::unbounded"))]
    pub inertia: f64,
    /// The estimator's own measure. Its documentation says what it is.
    #[cfg_attr(feature = "serde", serde(with = "crate::data::format::unbounded"))]
    pub score: f64,
    /// The standard error of the score, if the estimator knows it.
    pub standard_error: Option<f64>,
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
            standard_error: None,
            estimated_k: None,
        }
    }
}

/// A number of clusters, the clustering with that many, and the evidence.
///
/// It prints as a short report. With the `serde` feature it can be saved and loaded, like a
/// [`Clustering`].
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let found = PenalizedK::new().estimate(&Blobs::gaussians(3, 2).generate()?.points)?;
/// assert_eq!((found.k(), found.hit_limit()), (3, false));
/// assert!(found.to_string().starts_with("k = 3"));
/// assert_eq!(found.into_clustering().sizes(), [200, 200, 200]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate<F> {
    clustering: Clustering<F>,
    candidates: Vec<usize>,
    curve: Vec<CurvePoint>,
    hit_limit: bool,
    /// Sentences for the report.
    remarks: Vec<String>,
    score_name: String,
    confidence: Option<Confidence>,
    warnings: Vec<Warning>,
    trace: Option<Trace>,
}

impl<F: Float> Estimate<F> {
    /// Puts a plug-in's result together.
    ///
    /// # Errors
    /// Unless `candidates` starts with the k of `clustering`, and `curve` is in rising order of k
    /// and free of NaN, with standard errors that are finite and not negative.
    pub fn new(
        clustering: Clustering<F>,
        candidates: Vec<usize>,
        curve: Vec<CurvePoint>,
        limit: impl Into<Limit>,
    ) -> Result<Self> {
        let estimate = Self {
            clustering,
            candidates,
            curve,
            hit_limit: limit.into() == Limit::Hit,
            remarks: Vec::new(),
            score_name: "score".into(),
            confidence: None,
            warnings: Vec::new(),
            trace: None,
        };
        match estimate.inconsistency() {
            Some(reason) => Err(Error::contract_violation(reason)),
            None => Ok(estimate),
        }
    }

    /// Says what the scores of the curve are, for pictures.
    #[must_use]
    pub fn with_score_name(mut self, name: impl Into<String>) -> Self {
        self.score_name = name.into();
        self
    }

    /// Adds sentences to the printed report, one a line.
    #[must_use]
    pub fn with_remarks(mut self, remarks: impl IntoIterator<Item = String>) -> Self {
        self.remarks.extend(remarks);
        self
    }

    /// Says how strongly the data speaks for the answer.
    #[must_use]
    pub fn with_confidence(mut self, confidence: Confidence) -> Self {
        self.confidence = Some(confidence);
        self
    }

    /// Adds warnings, which the report prints.
    #[must_use]
    pub fn with_warnings(mut self, warnings: impl IntoIterator<Item = Warning>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// The same evidence with another `clustering`, such as its own after a
    /// [`Tally`](crate::cluster::Tally) of more rows, or without its labels.
    ///
    /// # Errors
    /// Unless it has as many clusters and columns as the one that it replaces.
    pub fn with_clustering(self, clustering: Clustering<F>) -> Result<Self> {
        let [expected, found] = [&self.clustering, &clustering].map(|it| it.centroids().dim());
        if found != expected {
            return Err(Error::CentreShape { expected, found });
        }
        Ok(Self { clustering, ..self })
    }

    /// The number of clusters. The default estimator gives 1 where the data shows none.
    pub fn k(&self) -> usize {
        self.clustering.k()
    }

    /// The k centres, and a label for every row.
    pub fn clustering(&self) -> &Clustering<F> {
        &self.clustering
    }

    /// The clustering, without the evidence.
    pub fn into_clustering(self) -> Clustering<F> {
        self.clustering
    }

    /// The plausible numbers of clusters, the best first.
    pub fn candidates(&self) -> &[usize] {
        &self.candidates
    }

    /// The evidence for each k tried, in rising order of k.
    pub fn curve(&self) -> &[CurvePoint] {
        &self.curve
    }

    /// What the scores of the curve are.
    pub fn score_name(&self) -> &str {
        &self.score_name
    }

    /// Whether the range ended before the evidence did, so that a wider one may give another k.
    pub fn hit_limit(&self) -> bool {
        self.hit_limit
    }

    /// The same, with [`hit_limit`](Self::hit_limit) set and a `remark` that says why.
    pub(super) fn with_limit_hit(mut self, remark: String) -> Self {
        self.hit_limit = true;
        self.with_remarks([remark])
    }

    pub(crate) fn with_trace(mut self, trace: Trace) -> Self {
        self.trace = Some(trace);
        self
    }

    /// What each stage of the default estimator saw and decided. Other methods keep no trace.
    pub fn trace(&self) -> Option<&Trace> {
        self.trace.as_ref()
    }

    /// How strongly the data speaks for the answer, if the method can tell.
    pub fn confidence(&self) -> Option<Confidence> {
        self.confidence
    }

    /// What to know about the data before using the answer.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The column whose scale dwarfs all the others, if one does, so that it alone decides the
    /// answer. That usually calls for [`Standardized`](crate::adapt::Standardized).
    ///
    /// Outliers aside, such a column has 90% of the variance, and varies twice as widely within the
    /// clusters as the others do together over all the data. Or it has 99.9%, and hardly varies
    /// within the clusters, like a code.
    pub fn dominant_column(&self) -> Option<usize> {
        self.warnings.iter().find_map(|warning| match *warning {
            Warning::DominantColumn { column } => Some(column),
            _ => None,
        })
    }

    /// The same estimate, for the rows as they were before `transform`.
    pub(crate) fn preceded_by(mut self, transform: &Transform) -> Self {
        self.clustering = self.clustering.preceded_by(transform);
        self
    }

    /// Checks an estimate for `dataset`, and carries it back to the caller's rows and units.
    pub(crate) fn restore(
        mut self,
        dataset: &Dataset<'_, F>,
        original: &ArrayRef2<F>,
    ) -> Result<Self> {
        self.clustering.check_against(dataset, self.k())?;
        if let Some(reason) = self.inconsistency() {
            return Err(Error::contract_violation(reason));
        }
        if self.clustering.keeps_units() && self.dominant_column().is_none() {
            let dominant = report::dominant_column(
                dataset.points(),
                self.clustering.labels(),
                &self.clustering.wide_centres(),
            );
            (self.warnings).extend(dominant.map(|column| Warning::DominantColumn { column }));
        }
        for point in &mut self.curve {
            point.inertia = self.clustering.restore_inertia(dataset, point.inertia)?;
        }
        self.clustering = self.clustering.restore(dataset, original)?;
        Ok(self)
    }

    /// What is wrong with parts that a plug-in or a file gave, if anything.
    fn inconsistency(&self) -> Option<String> {
        let (k, candidates) = (self.k(), &self.candidates);
        let is_damaged = |point: &&CurvePoint| {
            let error = point.standard_error.unwrap_or(0.0);
            point.inertia.is_nan() || point.score.is_nan() || !(0.0..f64::INFINITY).contains(&error)
        };
        if candidates.first() != Some(&k) || candidates.contains(&0) {
            Some(format!(
                "the candidates {candidates:?} must be positive and start with k = {k}"
            ))
        } else if !self.curve.is_sorted_by(|a, b| a.k < b.k) {
            Some("the curve must be in rising order of k".into())
        } else if let Some(point) = self.curve.iter().find(is_damaged) {
            Some(format!(
                "the curve has a NaN or an impossible standard error at k = {}",
                point.k
            ))
        } else {
            let columns = self.clustering.centroids().ncols();
            let mut named = self.warnings.iter().filter_map(Warning::column);
            let missing = named.find(|&column| column >= columns);
            missing.map(|column| format!("there is no column {column}"))
        }
    }
}
