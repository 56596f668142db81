//! Clusters along a single column: their order, and the borders between them.

use ndarray::{Array2, ArrayRef2, Axis};

use super::sites::Anchors;
use super::{Clustering, ZeroRows};
use crate::data::Float;
use crate::error::{Error, Result};

impl<F: Float> Clustering<F> {
    /// The k − 1 values at which [`predict`](Self::predict) changes its label, in ascending order
    /// and in your units: natural breaks. A fitted model numbers its clusters in the same order.
    ///
    /// # Errors
    /// Unless there is one column, and every cluster is one interval of it.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let model = Exact1d::new().fit(&array![[30.0], [1.0], [10.0], [3.0]], 3)?;
    /// assert_eq!(model.breaks()?, [6.0, 20.0]);
    /// assert_eq!(model.labels(), [2, 0, 1, 0]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn breaks(&self) -> Result<Vec<f64>> {
        if let found @ 2.. = self.centroids().ncols() {
            return Err(Error::ColumnMismatch { expected: 1, found });
        }
        let places = self.anchor_sites().working.column(0);
        let mut anchors: Vec<(f64, usize)> =
            places.iter().copied().zip(self.anchor_labels()).collect();
        anchors.sort_by(|a, b| a.0.total_cmp(&b.0));

        let (mut borders, mut is_passed) = (Vec::new(), vec![false; self.k()]);
        for (&(left, passed), &(right, cluster)) in anchors.iter().zip(&anchors[1..]) {
            if passed != cluster {
                if is_passed[cluster] {
                    return Err(Error::SplitCluster { cluster });
                }
                is_passed[passed] = true;
                borders.push([left.midpoint(right)]);
            }
        }
        let maps = self.transforms.iter();
        let borders = maps.rfold(Array2::from(borders), |borders, map| map.invert(&borders));
        Ok(borders.into_iter().collect())
    }

    /// Numbers the clusters in ascending order, if there is one column. `data` was fitted.
    pub(super) fn in_ascending_order(mut self, data: &ArrayRef2<F>) -> Result<Self> {
        if data.ncols() > 1 || self.centres.working.iter().is_sorted() {
            return Ok(self);
        }
        let (places, mut order) = (self.centres.working.column(0), Vec::from_iter(0..self.k()));
        order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
        let mut ranks = vec![0; self.k()];
        (order.iter().enumerate()).for_each(|(rank, &cluster)| ranks[cluster] = rank);
        fn reordered<T: Copy>(values: &[T], order: &[usize]) -> Vec<T> {
            order.iter().map(|&at| values[at]).collect()
        }

        let anchors = Anchors {
            sites: self.anchor_sites().clone(),
            owners: reordered(&ranks, &self.anchor_labels()),
        };
        self.labels
            .iter_mut()
            .for_each(|label| *label = ranks[*label]);
        self.centres = self.centres.select(&order);
        self.means = self.means.map(|means| means.select(Axis(0), &order));
        self.sizes = reordered(&self.sizes, &order);
        self.cluster_weights = reordered(&self.cluster_weights, &order);
        self.cluster_inertias = reordered(&self.cluster_inertias, &order);

        // A row exactly between two centres went to the first. If the new order would send it to
        // the other, the centres stay on as anchors in the old one.
        if self.anchors.is_some()
            || (self.own_labels.is_none() && self.label_rows(data, ZeroRows::Allow)? != self.labels)
        {
            self.anchors = Some(anchors);
        } else {
            self.reaches = self
                .reaches
                .map(|reaches| reordered(&reaches, &order).into());
        }
        Ok(self)
    }
}
