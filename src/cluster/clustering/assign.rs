//! The nearest clusters of a row, how sure its label is, and whether it fits anywhere.

use ndarray::{Array2, ArrayRef2};

use super::{Clustering, ZeroRows};
use crate::data::{Float, Transform};
use crate::error::{Error, Result, ensure_memory, require};
use crate::kernel::{Neighbour, blocks, squared_distance};
use crate::lloyd::centre;

/// What [`Clustering::assign`] says about one row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assignment {
    /// The row's cluster, as [`Clustering::predict`] gives it.
    pub label: usize,
    /// The distance to that cluster's centre, as in [`Clustering::distances`].
    pub distance: f64,
    /// 1 − a / b, where a is the distance to the nearest anchor and b to the nearest of another
    /// cluster. It is 0 on a border and 1 on an anchor, and 1 if there is no other cluster.
    pub margin: f64,
    /// Whether the row lies further from its cluster, and from the next, than their own rows do.
    pub is_outlier: bool,
}

impl<F: Float> Clustering<F> {
    /// For each row of `data` its label, how sure that is, and whether the row fits nowhere.
    ///
    /// Each cluster learned at the fit how far out its rows lie, so there is no threshold to pick.
    /// Under 1% of the rows of a Gaussian count as outliers, in any number of columns. A model
    /// [from centres alone](Self::from_centroids) has seen no rows, and flags none.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if a distance overflows.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let model = KMeans::new().fit(&array![[-1.0], [0.0], [1.0], [9.0], [10.0], [11.0]], 2)?;
    /// let found = model.assign(&array![[2.0], [5.0], [100.0]])?;
    /// assert_eq!((found[0].label, found[0].distance, found[0].margin), (0, 2.0, 0.75));
    /// assert_eq!(found[1].margin, 0.0);
    /// assert!(found[2].is_outlier && !found[0].is_outlier);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn assign(&self, data: &ArrayRef2<F>) -> Result<Vec<Assignment>> {
        ensure_memory::<Assignment>(data.nrows())?;
        let assigned =
            self.map_neighbours(data, 2, ZeroRows::Refuse, |row, nearest, assigned| {
                assigned.push(self.assignment(row, nearest));
            })?;
        let are_finite = assigned.iter().all(|row| row.distance.is_finite());
        are_finite.then_some(assigned).ok_or(Error::Overflow)
    }

    /// The `count` nearest clusters of each row of `data`, the nearest first: the lists that a
    /// vector index probes. The first column is what [`predict`](Self::predict) gives.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if `count` is above k.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let model = Clustering::from_centroids(array![[0.0], [10.0], [20.0]])?;
    /// assert_eq!(model.nearest(&array![[12.0], [1.0]], 2)?, array![[1, 2], [0, 1]]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn nearest(&self, data: &ArrayRef2<F>, count: usize) -> Result<Array2<usize>> {
        let name = "the number of nearest clusters";
        require(count <= self.k(), name, count as f64, "at most k")?;
        ensure_memory::<usize>(data.nrows().saturating_mul(count))?;
        let clusters =
            self.map_neighbours(data, count, ZeroRows::Refuse, |_, nearest, clusters| {
                clusters.extend(nearest[..count].iter().map(|near| near.cluster));
            })?;
        Ok(Array2::from_shape_vec((data.nrows(), count), clusters).expect("each row gave as many"))
    }

    /// The label of any finite row, the clusterer's own if it has one, and whether it is an outlier.
    #[cfg(feature = "plot")]
    pub(crate) fn label_and_flag(&self, data: &ArrayRef2<F>) -> Result<(Vec<usize>, Vec<bool>)> {
        let assigned =
            self.map_neighbours(data, 2, ZeroRows::Allow, |row, nearest, assigned| {
                let row = self.assignment(row, nearest);
                assigned.push((row.label, row.is_outlier));
            })?;
        let (nearest, flags) = assigned.into_iter().unzip();
        Ok((self.own_labels_for(data).map_or(nearest, Vec::from), flags))
    }

    /// `row` is in working coordinates, and `nearest` has its two nearest clusters, or the only one.
    pub(super) fn assignment(&self, row: &[f64], nearest: &[Neighbour]) -> Assignment {
        let own = nearest[0];
        let squared = match self.anchors {
            None => own.squared_distance,
            Some(_) => squared_distance(row, centre(&self.centres.working, own.cluster)),
        };
        let distance = match Transform::exponent(&self.transforms) {
            0 => squared.sqrt(),
            exponent => libm::scalbn(squared.sqrt(), -exponent),
        };
        let margin = nearest.get(1).map_or(1.0, |rival| {
            // On two equal anchors the ratio is NaN, which `max` turns into a border.
            (1.0 - (own.squared_distance / rival.squared_distance).sqrt()).max(0.0)
        });
        Assignment {
            label: own.cluster,
            distance,
            margin,
            is_outlier: nearest.iter().all(|near| self.is_beyond(1.0, near)),
        }
    }

    /// Whether a row is known to lie beyond `multiple` times the reach of an anchor.
    pub(super) fn is_beyond(&self, multiple: f64, near: &Neighbour) -> bool {
        let reach = self.reaches.as_ref().map(|reaches| reaches[near.anchor]);
        reach.is_some_and(|reach| near.squared_distance > (multiple * reach).powi(2))
    }

    /// The nearest anchor of each of `points`, which may be rows of zeros.
    pub(super) fn nearest_anchors(&self, points: &ArrayRef2<F>) -> Result<Vec<Neighbour>> {
        self.map_neighbours(points, 1, ZeroRows::Allow, |_, nearest, found| {
            found.push(nearest[0]);
        })
    }

    /// Collects what `describe` pushes for each row of `data`. It is given the row in working
    /// coordinates, and its `count` nearest clusters: at least one, and at most all.
    pub(super) fn map_neighbours<T: Send>(
        &self,
        data: &ArrayRef2<F>,
        count: usize,
        zero_rows: ZeroRows,
        describe: impl Fn(&[f64], &[Neighbour], &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let owners = self.anchor_labels();
        let count = count.clamp(1, self.k());
        let block = blocks::rows_per_block(data.ncols(), owners.len()).max(1024);
        self.map_blocks(data, block, zero_rows, |rows| {
            let mut described = Vec::with_capacity(rows.len());
            let mut visit = |row: &[f64], nearest: &[_]| describe(row, nearest, &mut described);
            self.anchor_sites()
                .neighbours(&rows, &owners, count)
                .visit(0..rows.len(), &mut visit);
            described
        })
    }
}
