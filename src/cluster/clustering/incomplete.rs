//! Rows with missing cells, assigned by the cells that they have.

use std::collections::BTreeMap;

use ndarray::{ArrayRef2, Axis};

use super::sites::{Anchors, Sites};
use super::{Assignment, Clustering, ZeroRows};
use crate::data::columns::Columns;
use crate::data::{Float, Transform, widened};
use crate::error::{Error, Result, ensure_memory};

impl<F: Float> Clustering<F> {
    /// As [`assign`](Self::assign), but a NaN is a missing cell. A row is compared with the clusters
    /// in the columns that it has. One that has none, or only zeros under
    /// [`Cosine`](crate::adapt::Cosine), gets `None`.
    ///
    /// # Errors
    /// If `data` holds an infinity or is not as wide as the model, or if a distance overflows.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let model = Clustering::from_centroids(array![[0.0, 0.0], [10.0, 10.0]])?;
    /// let found = model.assign_incomplete(&array![[f64::NAN, 9.0], [f64::NAN, f64::NAN]])?;
    /// assert_eq!(found[0].map(|row| (row.label, row.distance)), Some((1, 1.0)));
    /// assert_eq!(found[1], None);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn assign_incomplete(&self, data: &ArrayRef2<F>) -> Result<Vec<Option<Assignment>>> {
        self.check_width(data)?;
        ensure_memory::<u8>(
            data.nrows()
                .saturating_mul(64 + size_of::<F>() * data.ncols()),
        )?;
        let mut rows_by_gaps = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for (row, values) in data.rows().into_iter().enumerate() {
            if let Some(column) = values.iter().position(|value| value.is_infinite()) {
                let value = values[column].into();
                return Err(Error::NonFinite { row, column, value });
            }
            let gaps = (0..values.len()).filter(|&column| values[column].is_nan());
            rows_by_gaps.entry(gaps.collect()).or_default().push(row);
        }

        let mut assigned = vec![None; data.nrows()];
        for (gaps, rows) in rows_by_gaps {
            let columns = (0..data.ncols()).filter(|column| gaps.binary_search(column).is_err());
            let (columns, values) = (Vec::from_iter(columns), data.select(Axis(0), &rows));
            let found = match (gaps.len(), columns.len()) {
                (0, _) => self.assign_unless_zero(&values)?,
                (_, 0) => continue,
                _ => (self.restricted_to(&columns))
                    .assign_unless_zero(&values.select(Axis(1), &columns))?,
            };
            (rows.into_iter().zip(found)).for_each(|(row, found)| assigned[row] = found);
        }
        Ok(assigned)
    }

    /// As [`assign`](Self::assign), with `None` for a row that has no direction.
    pub(super) fn assign_unless_zero(
        &self,
        data: &ArrayRef2<F>,
    ) -> Result<Vec<Option<Assignment>>> {
        let is_spherical = self.is_spherical();
        let assigned =
            self.map_neighbours(data, 2, ZeroRows::Allow, |row, nearest, assigned| {
                let is_zero = is_spherical && row.iter().all(|&value| value == 0.0);
                assigned.push((!is_zero).then(|| self.assignment(row, nearest)));
            })?;
        let are_finite = (assigned.iter().flatten()).all(|row| row.distance.is_finite());
        are_finite.then_some(assigned).ok_or(Error::Overflow)
    }

    /// Enough of this model to assign rows that have only the given columns.
    fn restricted_to(&self, columns: &[usize]) -> Self {
        let pick = |values: &[f64]| columns.iter().map(|&column| values[column]).collect();
        let narrowed = |transform: &Transform| match transform {
            Transform::Rescale { offset, exponent } => Transform::Rescale {
                offset: pick(offset),
                exponent: *exponent,
            },
            Transform::Standardize(Columns { means, spreads }) => Transform::Standardize(Columns {
                means: pick(means),
                spreads: pick(spreads),
            }),
            Transform::Normalize => Transform::Normalize,
        };
        let transforms: Vec<Transform> = self.transforms.iter().map(narrowed).collect();
        let sites = |sites: &Sites<F>| {
            let original = sites.original.select(Axis(1), columns);
            let working =
                (transforms.iter()).fold(widened(&original), |sites, map| map.apply(&sites));
            Sites::from_parts(original, working)
        };
        let anchors = self.anchors.as_ref().map(|anchors| Anchors {
            sites: sites(&anchors.sites),
            owners: anchors.owners.clone(),
        });
        Self {
            reaches: self.reaches.clone(),
            transforms: transforms.clone(),
            ..Self::without_rows(sites(&self.centres), anchors)
        }
    }
}
