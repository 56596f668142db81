//! Checking what a plug-in returned, and carrying it back to the caller's rows and units.

use ndarray::ArrayRef2;

use super::assemble::{cluster_sums, sizes};
use super::members::Fingerprint;
use super::{Clustering, ZeroRows};
use crate::data::{Dataset, Float, Points, Transform};
use crate::error::{Error, Result};

impl<F: Float> Clustering<F> {
    /// Checks what a plug-in returned for `data`.
    pub(crate) fn check_against(&self, data: &Dataset<'_, F>, k: usize) -> Result<()> {
        if self.centroids().dim() != (k, data.ncols()) {
            return Err(Error::CentreShape {
                expected: (k, data.ncols()),
                found: self.centroids().dim(),
            });
        }
        if self.labels.len() != data.nrows() {
            return Err(Error::LengthMismatch {
                what: "labels",
                expected: data.nrows(),
                found: self.labels.len(),
            });
        }
        if self.passes_spot_check(data.points()) {
            return Ok(());
        }
        Err(Error::contract_violation(
            "the clustering is of other rows or weights than the plug-in was given; \
                     make it with Clustering::new",
        ))
    }

    /// A spot check: the total weight, and that a few labels, or else the inertia, follow from the rows.
    fn passes_spot_check(&self, points: &Points<'_>) -> bool {
        let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-4 * b;
        if !is_near(self.cluster_weights.iter().sum(), points.total_weight()) {
            return false;
        }
        if !self.transforms.is_empty() {
            return true;
        }
        if self.own_labels.is_some() {
            let inertias = cluster_sums(points, &self.centres.working, &self.labels).inertias;
            return is_near(self.inertia(), inertias.iter().sum());
        }
        let rows: Vec<usize> = (0..points.len())
            .step_by(points.len().div_ceil(8))
            .collect();
        let labels = rows.iter().map(|&row| self.labels[row]);
        labels.eq(self.label(&points.select(&rows)))
    }

    /// Carries a clustering of `dataset` back to `original`, the caller's rows that it came from.
    pub(crate) fn restore(
        mut self,
        dataset: &Dataset<'_, F>,
        original: &ArrayRef2<F>,
    ) -> Result<Self> {
        let mut inertias = std::mem::take(&mut self.cluster_inertias);
        self.restore_inertia(dataset, inertias.iter().sum())?;
        for inertia in &mut inertias {
            *inertia = self.restore_inertia(dataset, *inertia)?;
        }
        self.cluster_inertias = inertias;
        for weight in &mut self.cluster_weights {
            *weight = dataset.restore_sum(*weight, 0).unwrap_or(f64::MAX);
        }
        let mut model = dataset.transforms().iter().rfold(self, Self::preceded_by);
        if model.labels.len() < original.nrows() {
            let mut labels = model.label_rows(original, ZeroRows::Allow)?;
            let mut left_out = dataset.left_out().iter().peekable();
            let fitted = (0..labels.len()).filter(|row| left_out.next_if_eq(&row).is_none());
            for (row, &label) in fitted.zip(&model.labels) {
                labels[row] = label;
            }
            model.sizes = sizes(&labels, model.k());
            model.labels = labels;
        }
        model.own_labels = model.own_labels.map(|_| Fingerprint::of(original));
        model.in_ascending_order(original)
    }

    /// An inertia that was measured like this clustering's on `dataset`, in the caller's units.
    pub(crate) fn restore_inertia(&self, dataset: &Dataset<'_, F>, inertia: f64) -> Result<f64> {
        if self.keeps_units() {
            dataset.restore_inertia(inertia)
        } else {
            dataset.restore_sum(inertia, 0)
        }
    }

    /// Whether distances are in the units of the data, and not between standard scores or directions.
    pub(crate) fn keeps_units(&self) -> bool {
        self.transforms.iter().all(Transform::keeps_units)
    }

    /// The same clustering, for the rows as they were before `transform`.
    pub(crate) fn preceded_by(mut self, transform: &Transform) -> Self {
        // Directions were taken from the rows as they were before any rescaling.
        if !(transform.keeps_units() && self.transforms.first() == Some(&Transform::Normalize)) {
            let anchors = self.anchors.as_mut().map(|anchors| &mut anchors.sites);
            for sites in anchors.into_iter().chain([&mut self.centres]) {
                sites.original = transform.invert(&sites.original);
            }
            self.transforms.insert(0, transform.clone());
        }
        self
    }
}
