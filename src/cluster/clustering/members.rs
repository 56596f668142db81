//! Which of the given rows each cluster holds, and the most typical of them.

use ndarray::ArrayRef2;

use super::{Clustering, ZeroRows};
use crate::data::Float;
use crate::error::Result;
use crate::kernel::distances_to_centres;
use crate::lloyd::flat;

/// A hash of an array. A model uses it to recognise the rows that its own labels are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Fingerprint(u32);

impl Fingerprint {
    /// Models are saved with it, so it must never change.
    pub(super) fn of<F: Float>(data: &ArrayRef2<F>) -> Self {
        let hash = data.iter().fold(data.nrows() as u64, |hash, &value| {
            let value: f64 = value.into();
            (hash.rotate_left(29) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        Self((hash >> 32) as u32)
    }
}

impl<F: Float> Clustering<F> {
    /// For each cluster, the numbers of its `count` most typical rows of `data`, the most typical
    /// first. A cluster with fewer rows gives them all.
    ///
    /// These are the rows nearest to its centre. If the centre lies outside the cluster, as that of
    /// a ring does, they are the rows nearest to its anchors.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let data = array![[0.0], [4.0], [3.0], [50.0]];
    /// assert_eq!(KMeans::new().fit(&data, 2)?.exemplars(&data, 2)?, [vec![2, 1], vec![3]]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn exemplars(&self, data: &ArrayRef2<F>, count: usize) -> Result<Vec<Vec<usize>>> {
        let (is_outside, own_labels) = (self.centres_outside()?, self.own_labels_for(data));
        let mut members = vec![Vec::new(); self.k()];
        let distances = match own_labels {
            Some(labels) => self.squared_distances_to_centres(data, labels)?,
            None => self.map_neighbours(data, 1, ZeroRows::Refuse, |row, nearest, found| {
                let own = nearest[0];
                found.push(match is_outside[own.cluster] {
                    true => (own.cluster, own.squared_distance),
                    false => (own.cluster, self.assignment(row, nearest).distance),
                });
            })?,
        };
        for (row, (cluster, distance)) in distances.into_iter().enumerate() {
            members[cluster].push((distance.to_bits(), row));
        }
        let most_typical = |mut members: Vec<(u64, usize)>| {
            if count < members.len() {
                members.select_nth_unstable(count);
                members.truncate(count);
            }
            members.sort_unstable();
            members.into_iter().map(|(_, row)| row).collect()
        };
        Ok(members.into_iter().map(most_typical).collect())
    }

    /// For each cluster, whether its centre lies outside it, as a ring's does.
    pub(super) fn centres_outside(&self) -> Result<Vec<bool>> {
        if self.anchors.is_none() {
            return Ok(vec![false; self.k()]);
        }
        let nearest = self.nearest_anchors(&self.centroids())?;
        let is_outside = |cluster: usize| {
            nearest[cluster].cluster != cluster || self.is_beyond(1.0, &nearest[cluster])
        };
        Ok((0..self.k()).map(is_outside).collect())
    }

    /// The labels that the clusterer chose, if it chose any for these rows.
    pub(crate) fn own_labels_for(&self, data: &ArrayRef2<F>) -> Option<&[usize]> {
        let fitted = self
            .own_labels
            .filter(|_| data.nrows() == self.labels.len())?;
        (fitted == Fingerprint::of(data)).then_some(&self.labels)
    }

    /// Each of `labels`, with the squared distance from its row to its centre.
    fn squared_distances_to_centres(
        &self,
        data: &ArrayRef2<F>,
        labels: &[usize],
    ) -> Result<Vec<(usize, f64)>> {
        let rows = self.working_rows(data, |_| false)?;
        let narrow: Vec<u32> = labels.iter().map(|&label| label as u32).collect();
        let squares = distances_to_centres(&rows, 0, &narrow, flat(&self.centres.working));
        Ok(labels.iter().copied().zip(squares).collect())
    }
}
