//! Which cluster of an earlier model each cluster continues.

use super::{Clustering, ZeroRows};
use crate::data::Float;
use crate::error::Result;
use crate::kernel::Neighbour;

/// A cluster that is its own successor moves less than this share of the way to its neighbour. One
/// that replaces another lies about as far from it as neighbours do.
const MAX_DRIFT: f64 = 2.0 / 3.0;

/// The cluster of one model that best matches a cluster of the other.
#[derive(Clone, Copy, Debug)]
struct Counterpart {
    /// The cluster that takes most of its anchors.
    label: usize,
    /// Whether the two are near enough to be one cluster that has drifted.
    is_close: bool,
}

impl<F: Float> Clustering<F> {
    /// For each cluster, the cluster of `earlier` that it continues, or `None` if it is new. No
    /// earlier cluster is continued twice: where one has split, the nearer part continues it.
    ///
    /// Two clusters match if each model gives the other's to its own, they are no further apart
    /// than their rows reach, and they are clearly nearer to each other than to their neighbours.
    /// The models may differ in k, and in how they scale the columns.
    ///
    /// # Errors
    /// If the models differ in their number of columns.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let last_week = Clustering::from_centroids(array![[0.0], [10.0]])?;
    /// let this_week = Clustering::from_centroids(array![[11.0], [30.0], [1.0]])?;
    /// assert_eq!(this_week.matching(&last_week)?, [Some(1), None, Some(0)]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn matching(&self, earlier: &Self) -> Result<Vec<Option<usize>>> {
        let (back, forth) = (earlier.counterparts(self)?, self.counterparts(earlier)?);
        let predecessor = |(cluster, back): (usize, Counterpart)| {
            let forth = forth[back.label];
            (forth.label == cluster && (back.is_close || forth.is_close)).then_some(back.label)
        };
        Ok(back.into_iter().enumerate().map(predecessor).collect())
    }

    /// For each cluster of `other`, its counterpart in this model.
    fn counterparts(&self, other: &Self) -> Result<Vec<Counterpart>> {
        let mut hits = vec![Vec::new(); other.k()];
        let nearest = self.nearest_anchors(&other.anchors())?;
        for (owner, near) in other.anchor_labels().into_iter().zip(nearest) {
            hits[owner].push(near);
        }

        let gaps = self.squared_gaps()?;
        let counterpart = |mut hits: Vec<Neighbour>| {
            hits.sort_by_key(|near| (near.cluster, near.squared_distance.to_bits()));
            let votes = hits.chunk_by(|a, b| a.cluster == b.cluster);
            let most = (votes.max_by_key(|votes| votes.len())).expect("a cluster has an anchor");
            let typical = most[most.len() / 2];
            // Clusters touch up to twice the reach apart. Equal rows give no scale for a drift.
            let has_spread = self.cluster_inertias[typical.cluster] > 0.0;
            let is_apart = has_spread && self.is_beyond(2.0, &typical);
            let is_far = typical.squared_distance > MAX_DRIFT.powi(2) * gaps[typical.cluster];
            Counterpart {
                label: typical.cluster,
                is_close: !is_apart && !is_far,
            }
        };
        Ok(hits.into_iter().map(counterpart).collect())
    }

    /// The squared distance from each centre to the nearest other cluster. It is infinite where
    /// there is none, or where the centre does not stand for its cluster.
    fn squared_gaps(&self) -> Result<Vec<f64>> {
        let gaps =
            self.map_neighbours(&self.centroids(), 2, ZeroRows::Allow, |_, nearest, gaps| {
                let next = nearest.get(1);
                gaps.push(next.map_or(f64::INFINITY, |next| next.squared_distance));
            })?;
        let gap = |(gap, is_outside)| {
            if is_outside { f64::INFINITY } else { gap }
        };
        Ok(gaps
            .into_iter()
            .zip(self.centres_outside()?)
            .map(gap)
            .collect())
    }
}
