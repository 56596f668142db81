//! Fewer clusters, each a union of those that were fitted.

use ndarray::{Array2, ArrayRef2};

use super::Clustering;
use super::sites::{Anchors, Sites};
use crate::data::{Float, Transform};
use crate::error::{Error, Result, require};
use crate::kernel::squared_distance;
use crate::lloyd::{centre, ward_cost};

impl<F: Float> Clustering<F> {
    /// The clustering whose `k` clusters are unions of these, for fitted and new rows alike.
    ///
    /// It joins the pair that raises the inertia least, again and again (Ward, 1963), so the results
    /// for different `k` are nested. Clusters keep the order of their lowest parts. It needs no
    /// rows, and takes time in proportion to k²d.
    ///
    /// # Errors
    /// If `k` is 0 or above [`k`](Self::k), or the inertia overflows.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let fine = KMeans::new().fit(&array![[0.0], [2.0], [10.0], [30.0]], 3)?;
    /// let coarse = fine.merged(2)?;
    /// assert_eq!(coarse.labels(), [0, 0, 0, 1]);
    /// assert_eq!((coarse.centroids()[[0, 0]], coarse.inertia()), (4.0, 56.0));
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn merged(&self, k: usize) -> Result<Self> {
        let requirement = "from 1 to the model's k";
        require((1..=self.k()).contains(&k), "k", k as f64, requirement)?;
        if k == self.k() {
            return Ok(self.clone());
        }
        let shares = self.shares();
        let groups = cut(ward_merges(&self.centres.working, &shares), k);
        let mut centres = group_means(&self.centres.working, &shares, &groups, k);
        if self.is_spherical() {
            centres = Transform::Normalize.apply(&centres);
        }
        let centres = Sites::new(&centres, &self.transforms)?;
        let means = self.means.as_ref().unwrap_or(&self.centres.working);

        let anchors = Anchors {
            sites: self.anchor_sites().clone(),
            owners: self
                .anchor_labels()
                .iter()
                .map(|&part| groups[part])
                .collect(),
        };
        let mut merged = Self {
            means: centres.unless_equal(group_means(means, &shares, &groups, k)),
            reaches: self.reaches.clone(),
            transforms: self.transforms.clone(),
            labels: self.labels.iter().map(|&part| groups[part]).collect(),
            own_labels: self.own_labels,
            ..Self::without_rows(centres, Some(anchors))
        };
        for (part, &group) in groups.iter().enumerate() {
            // About any point, the inertia is that about the mean plus weight times squared distance.
            let to_mean = |centres, at| squared_distance(centre(centres, at), centre(means, part));
            let rise =
                to_mean(&merged.centres.working, group) - to_mean(&self.centres.working, part);
            let rise = self.in_units(rise, 0);
            let weight = self.cluster_weights[part];
            if weight > 0.0 {
                merged.cluster_inertias[group] +=
                    (self.cluster_inertias[part] + weight * rise).max(0.0);
            }
            merged.cluster_weights[group] = (merged.cluster_weights[group] + weight).min(f64::MAX);
            merged.sizes[group] += self.sizes[part];
        }
        let is_finite = merged.inertia().is_finite();
        is_finite.then_some(merged).ok_or(Error::Overflow)
    }

    /// Positive weights of at most 1. They are equal if the model has seen no rows.
    fn shares(&self) -> Vec<f64> {
        let heaviest = (self.cluster_weights.iter()).fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
        let share = |weight: &f64| (weight / heaviest).max(1e-100);
        self.cluster_weights.iter().map(share).collect()
    }
}

/// All the merges of Ward's method, the cheapest first, each as one cluster from either side.
///
/// It follows a chain of nearest neighbours until two are each other's, which needs no table of costs.
fn ward_merges(centres: &ArrayRef2<f64>, weights: &[f64]) -> Vec<[usize; 2]> {
    let (mut centres, mut weights) = (centres.to_owned(), weights.to_vec());
    // Every cluster is either free or in the chain.
    let mut free: Vec<usize> = (0..weights.len()).collect();
    let (mut chain, mut merges) = (Vec::new(), Vec::new());
    while let Some(tip) = chain.pop().or_else(|| free.pop()) {
        let cluster = |at: usize| (weights[at], centre(&centres, at));
        // Going back wins a tie.
        let costs = (chain.last().into_iter().chain(&free))
            .map(|&other| (ward_cost(cluster(tip), cluster(other)), other));
        let Some((cost, nearest)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        if chain.pop_if(|previous| *previous == nearest).is_some() {
            weights[nearest] += weights[tip];
            let step = &centres.row(tip) - &centres.row(nearest);
            (centres.row_mut(nearest)).scaled_add(weights[tip] / weights[nearest], &step);
            free.push(nearest);
            merges.push((cost, [tip, nearest]));
        } else {
            free.retain(|&cluster| cluster != nearest);
            chain.extend([tip, nearest]);
        }
    }
    merges.sort_by(|a, b| a.0.total_cmp(&b.0));
    merges.into_iter().map(|(_, pair)| pair).collect()
}

/// The group of each cluster once enough of `merges` are made to leave `k`.
fn cut(merges: Vec<[usize; 2]>, k: usize) -> Vec<usize> {
    let mut lowest_parts: Vec<usize> = (0..=merges.len()).collect();
    for pair in &merges[..=merges.len() - k] {
        let [a, b] = pair.map(|part| lowest_parts[part]);
        let joined = lowest_parts.iter_mut().filter(|part| **part == a.max(b));
        joined.for_each(|part| *part = a.min(b));
    }
    let firsts = (0..lowest_parts.len()).filter(|&part| lowest_parts[part] == part);
    let firsts: Vec<usize> = firsts.collect();
    let group = |lowest: &usize| firsts.partition_point(|first| first < lowest);
    lowest_parts.iter().map(group).collect()
}

/// The weighted mean of the `points` in each of `k` groups. A group of one keeps its bits.
fn group_means(
    points: &ArrayRef2<f64>,
    weights: &[f64],
    groups: &[usize],
    k: usize,
) -> Array2<f64> {
    let (mut means, mut totals) = (Array2::zeros((k, points.ncols())), vec![0.0; k]);
    for ((point, weight), &group) in points.rows().into_iter().zip(weights).zip(groups) {
        totals[group] += weight;
        let step = &point - &means.row(group);
        means
            .row_mut(group)
            .scaled_add(weight / totals[group], &step);
    }
    means
}
