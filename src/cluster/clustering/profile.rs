//! What sets each cluster apart, column by column.

use std::fmt;

use ndarray::{Array2, ArrayRef1, ArrayRef2, Zip};

use super::text::{rounded, write_table};
use super::{Assignment, Clustering};
use crate::data::{Float, checked_weights};
use crate::error::Result;

/// Each cluster's size, and its columns in the order in which they set it apart.
///
/// It prints as a table, with up to four columns a cluster. Values are in the units of the data.
/// Outliers count towards the sizes, but not towards the means, which one typo would spoil.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let people = array![[20.0, 30e3], [24.0, 50e3], [60.0, 31e3], [64.0, 51e3]];
/// let model = Standardized::new(Lloyd::new().init(Given::new(array![[20.0, 4e4], [60.0, 4e4]])));
/// let profile = model.fit(&people, 2)?.profile(&people)?.column_names(["age", "income"]);
///
/// let young = &profile.clusters()[0];
/// assert_eq!((young.size, young.columns[0].column, young.columns[0].mean), (2, 0, 22.0));
/// assert_eq!(profile.to_string(), "\
/// cluster  rows  share  column  mean  overall  deviations
///       0     2    50%  age       22       42        -1.0
///       1     2    50%  age       62       42        +1.0");
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    clusters: Vec<ClusterProfile>,
    column_names: Vec<String>,
}

/// One cluster of a [`Profile`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClusterProfile {
    /// The number of its rows.
    pub size: usize,
    /// Its share of all rows, or of their weight, from 0 to 1.
    pub share: f64,
    /// How many of its rows are outliers.
    pub outliers: usize,
    /// Every column in which it has a value, the most deviating first.
    pub columns: Vec<ColumnProfile>,
}

/// One column of a [`ClusterProfile`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnProfile {
    /// The column, counting from 0.
    pub column: usize,
    /// Its mean in the cluster.
    pub mean: f64,
    /// Its mean over all clusters.
    pub overall_mean: f64,
    /// `mean` less `overall_mean`, in the column's standard deviations over all clusters.
    pub deviation: f64,
}

impl<F: Float> Clustering<F> {
    /// What sets each cluster apart among the rows of `data`, which need not be the fitted ones.
    ///
    /// # Errors
    /// As [`assign`](Self::assign).
    pub fn profile(&self, data: &ArrayRef2<F>) -> Result<Profile> {
        let assigned = self.assign(data)?.into_iter().map(Some).collect();
        Ok(self.profile_of(data, assigned, |_| 1.0))
    }

    /// As [`profile`](Self::profile), with each row counting as many times as its weight.
    ///
    /// # Errors
    /// Also if the weights are not one a row, finite, non-negative and not all zero.
    pub fn profile_weighted(&self, data: &ArrayRef2<F>, weights: &ArrayRef1<F>) -> Result<Profile> {
        let weights = checked_weights(weights, data.nrows())?;
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let assigned = self.assign_unless_zero(data)?;
        Ok(self.profile_of(data, assigned, |row| weights[row] / heaviest))
    }

    /// As [`profile`](Self::profile), but a NaN is a missing cell.
    ///
    /// # Errors
    /// As [`assign_incomplete`](Self::assign_incomplete).
    pub fn profile_incomplete(&self, data: &ArrayRef2<F>) -> Result<Profile> {
        Ok(self.profile_of(data, self.assign_incomplete(data)?, |_| 1.0))
    }

    fn profile_of(
        &self,
        data: &ArrayRef2<F>,
        assigned: Vec<Option<Assignment>>,
        weight: impl Fn(usize) -> f64,
    ) -> Profile {
        let own_labels = self.own_labels_for(data);
        let empty = ClusterProfile {
            size: 0,
            share: 0.0,
            outliers: 0,
            columns: Vec::new(),
        };
        let (mut clusters, mut members) = (vec![empty; self.k()], Vec::new());
        for (row, assigned) in assigned.into_iter().enumerate() {
            let Some(assigned) = assigned else { continue };
            let label = own_labels.map_or(assigned.label, |labels| labels[row]);
            let cluster = &mut clusters[label];
            cluster.size += 1;
            cluster.share += weight(row);
            cluster.outliers += usize::from(assigned.is_outlier);
            if !assigned.is_outlier && weight(row) > 0.0 {
                members.push((row, label, weight(row)));
            }
        }
        let total: f64 = clusters.iter().map(|cluster| cluster.share).sum();
        for (cluster, columns) in clusters
            .iter_mut()
            .zip(column_profiles(data, &members, self.k()))
        {
            cluster.share /= total.max(f64::MIN_POSITIVE);
            cluster.columns = columns;
        }
        Profile {
            clusters,
            column_names: Vec::new(),
        }
    }
}

/// The weighted sums of one column's values.
#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    weight: f64,
    values: f64,
    squares: f64,
}

/// The columns of each of `k` clusters, from `members`: each a row, its cluster and its weight.
fn column_profiles<F: Float>(
    data: &ArrayRef2<F>,
    members: &[(usize, usize, f64)],
    k: usize,
) -> Vec<Vec<ColumnProfile>> {
    // Measured from the middle of its range, and in halves of that, no column overflows or cancels.
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); data.ncols()];
    for &(row, ..) in members {
        Zip::from(&mut ranges)
            .and(data.row(row))
            .for_each(|(low, high), &value| {
                (*low, *high) = (low.min(value.into()), high.max(value.into()));
            });
    }
    let scale = |&(low, high): &(f64, f64)| {
        (
            low.midpoint(high),
            high.midpoint(-low).max(f64::MIN_POSITIVE),
        )
    };
    let scales: Vec<(f64, f64)> = ranges.iter().map(scale).collect();

    let mut sums = Array2::<Sums>::default((k, data.ncols()));
    for &(row, cluster, weight) in members {
        let cells = Zip::from(sums.row_mut(cluster))
            .and(data.row(row))
            .and(&scales);
        cells.for_each(|sums, &value, (middle, unit)| {
            if !value.is_nan() {
                let value = (value.into() - middle) / unit;
                sums.weight += weight;
                sums.values += weight * value;
                sums.squares += weight * value * value;
            }
        });
    }

    let mut clusters = vec![Vec::new(); k];
    for (column, (sums, (middle, unit))) in sums.columns().into_iter().zip(scales).enumerate() {
        let total = |part: fn(&Sums) -> f64| sums.iter().map(part).sum::<f64>();
        let weight = total(|sums| sums.weight);
        let overall = total(|sums| sums.values) / weight;
        let spread = (total(|sums| sums.squares) / weight - overall * overall).sqrt();
        for (columns, sums) in clusters.iter_mut().zip(sums) {
            let mean = sums.values / sums.weight;
            columns.extend((sums.weight > 0.0).then_some(ColumnProfile {
                column,
                mean: middle + unit * mean,
                overall_mean: middle + unit * overall,
                deviation: if spread > 0.0 {
                    (mean - overall) / spread
                } else {
                    0.0
                },
            }));
        }
    }
    for columns in &mut clusters {
        columns.sort_by(|a, b| b.deviation.abs().total_cmp(&a.deviation.abs()));
    }
    clusters
}

impl Profile {
    /// Names the columns for printing. One without a name is called by its number, from 0.
    #[must_use]
    pub fn column_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.column_names = names.into_iter().map(Into::into).collect();
        self
    }

    /// The clusters, in the order of their labels.
    pub fn clusters(&self) -> &[ClusterProfile] {
        &self.clusters
    }

    fn name_of(&self, column: usize) -> String {
        match self.column_names.get(column) {
            Some(name) => name.replace(char::is_control, " "),
            None => format!("column {column}"),
        }
    }
}

impl ClusterProfile {
    /// The columns that are printed: the first, and up to three more that deviate by a quarter of
    /// a standard deviation.
    pub fn distinctive_columns(&self) -> &[ColumnProfile] {
        let distinct = self
            .columns
            .partition_point(|column| column.deviation.abs() >= 0.25);
        &self.columns[..distinct.clamp(1, 4).min(self.columns.len())]
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header = [
            "cluster",
            "rows",
            "share",
            "column",
            "mean",
            "overall",
            "deviations",
        ];
        let mut lines = vec![header.map(String::from)];
        for (label, cluster) in self.clusters.iter().enumerate() {
            let percent = 100.0 * cluster.share;
            let decimals = usize::from(percent < 1.0);
            let mut line: [String; 7] = Default::default();
            line[0] = label.to_string();
            line[1] = cluster.size.to_string();
            line[2] = format!("{percent:.decimals$}%");
            if cluster.columns.is_empty() {
                lines.push(std::mem::take(&mut line));
            }
            for column in cluster.distinctive_columns() {
                line[3] = self.name_of(column.column);
                line[4] = rounded(column.mean);
                line[5] = rounded(column.overall_mean);
                line[6] = format!("{:+.1}", column.deviation);
                lines.push(std::mem::take(&mut line));
            }
        }
        write_table(f, &lines)
    }
}
