//! The picture of rows and centres.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, stack};
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, DrawResult, INK, chart, font, plotting_size};
use super::legend::{Legend, colour_of, outlier_mark};
use crate::cluster::Clustering;
use crate::data::axes::PrincipalAxes;
use crate::data::statistics::stratified_indices;
use crate::data::{Float, Points, Transform, widened};
use crate::error::{Error, Result};

/// About how many rows are drawn, and the fewest for a cluster that has as many.
const ROWS: usize = 4000;
const MIN_PER_CLUSTER: usize = 5;

/// The most outliers that are drawn.
const OUTLIERS: usize = 500;

/// With more clusters, large marks and numbers would hide the rows.
const FEW_CLUSTERS: usize = 40;

/// Rows and centres in the plane of the picture.
pub(super) struct Scatter {
    rows: Array2<f64>,
    /// One for each of the first rows. The rest are outliers.
    labels: Vec<usize>,
    legend: Legend,
    centres: Array2<f64>,
    names: [String; 2],
    /// Whether the model's distances are those of the plane, so that it should not be stretched.
    is_to_scale: bool,
}

impl Scatter {
    pub(super) fn new<F: Float>(
        model: &Clustering<F>,
        data: &ArrayRef2<F>,
        names: &[String],
    ) -> Result<Self> {
        let (all_labels, is_outlier) = model.label_and_flag(data)?;
        if all_labels.is_empty() {
            return Err(Error::NoRows);
        }
        let (mut members, mut outliers) = (vec![Vec::new(); model.k()], Vec::new());
        let mut sizes = vec![0; model.k()];
        for (row, &label) in all_labels.iter().enumerate() {
            sizes[label] += 1;
            match is_outlier[row] {
                true => outliers.push(row),
                false => members[label].push(row),
            }
        }
        let legend = Legend {
            sizes,
            outliers: outliers.len(),
        };
        let mut drawn = rows_to_draw(&members);
        let labels: Vec<usize> = drawn.iter().map(|&row| all_labels[row]).collect();
        drawn.extend(
            stratified_indices(outliers.len(), OUTLIERS)
                .into_iter()
                .map(|at| outliers[at]),
        );
        let rows = data.select(ndarray::Axis(0), &drawn);
        let name = |column: usize| {
            names
                .get(column)
                .cloned()
                .unwrap_or(format!("column {column}"))
        };

        let is_directional = model.transforms().contains(&Transform::Normalize);
        Ok(if data.ncols() > 2 || is_directional {
            let points = Points::new(model.working_rows(&rows, |_| false)?, None);
            // One far outlier would take an axis for itself.
            let spanning = if labels.is_empty() {
                drawn.len()
            } else {
                labels.len()
            };
            let plane = PrincipalAxes::of(&points.select(&Vec::from_iter(0..spanning)), 2);
            let exponent = -Transform::exponent(model.transforms());
            let project = |points: &ArrayRef2<f64>| {
                plane
                    .project(points)
                    .mapv(|value| libm::scalbn(value, exponent))
            };
            Self {
                rows: project(&widened(&points.rows().view::<F>())),
                labels,
                legend,
                centres: project(model.working_centres()),
                names: ["first", "second"].map(|which| format!("{which} principal axis")),
                is_to_scale: true,
            }
        } else if data.ncols() == 2 {
            Self {
                rows: widened(&rows),
                labels,
                legend,
                centres: model.wide_centres(),
                names: [name(0), name(1)],
                is_to_scale: model.keeps_units(),
            }
        } else {
            let beside = |values: Array2<f64>, heights: Array1<f64>| {
                stack![ndarray::Axis(1), values.column(0), heights]
            };
            // Each centre stands at the mean height of its rows.
            let [mut heights, mut sizes] = [(); 2].map(|()| Array1::<f64>::zeros(model.k()));
            for (&row, &label) in drawn.iter().zip(&labels) {
                heights[label] += row as f64;
                sizes[label] += 1.0;
            }
            let middle = heights / sizes.mapv(|size| size.max(1.0));
            Self {
                rows: beside(
                    widened(&rows),
                    drawn.iter().map(|&row| row as f64).collect(),
                ),
                labels,
                legend,
                centres: beside(model.wide_centres(), middle),
                names: [name(0), "row".into()],
                is_to_scale: false,
            }
        })
    }

    pub(super) fn draw(&self, area: &Area<'_>) -> DrawResult {
        let width = area.dim_in_pixel().0;
        let (area, key) = &area.split_horizontally(width.saturating_sub(self.legend.width()));
        self.legend.draw(key)?;

        let rows = self.clamped_rows();
        let [mut x, mut y] = [0, 1].map(|axis| {
            let values = rows
                .column(axis)
                .into_iter()
                .chain(self.centres.column(axis));
            Axis::new(&self.names[axis], values.copied())
        });
        let (width, height) = plotting_size(area);
        let stretch = (x.span() / width) / (y.span() / height) * (x.unit / y.unit);
        // Data far longer than it is wide would shrink to a line.
        if self.is_to_scale && (0.1..10.0).contains(&stretch) {
            x.widen(stretch.recip().max(1.0));
            y.widen(stretch.max(1.0));
        }

        let mut chart = chart(area, &x, &y)?;
        let place = |point: ArrayView1<'_, f64>| {
            let is_finite = point.iter().all(|value| value.is_finite());
            is_finite.then(|| (x.place(point[0]), y.place(point[1])))
        };
        let members = rows.rows().into_iter().zip(&self.labels);
        chart.draw_series(members.filter_map(|(row, &label)| {
            Some(Circle::new(
                place(row)?,
                2,
                colour_of(label).mix(0.6).filled(),
            ))
        }))?;
        let outliers = rows.rows().into_iter().skip(self.labels.len());
        chart.draw_series(outliers.filter_map(place).map(outlier_mark))?;

        let are_few = self.centres.nrows() <= FEW_CLUSTERS;
        let stroke = if are_few { 2 } else { 1 };
        for style in [WHITE.stroke_width(2 * stroke), INK.stroke_width(stroke)] {
            let centres = self.centres.rows().into_iter().filter_map(place);
            chart.draw_series(centres.map(|centre| Cross::new(centre, 2 * stroke, style)))?;
        }
        if are_few {
            let centres = self.centres.rows().into_iter().enumerate();
            chart.draw_series(centres.filter_map(|(label, centre)| {
                let number = Text::new(label.to_string(), (7, -16), font(17, &INK));
                Some(EmptyElement::at(place(centre)?) + number)
            }))?;
        }
        Ok(())
    }

    /// The rows, with outliers no further out than half the span of the clusters. Otherwise one typo
    /// would shrink those to a dot.
    fn clamped_rows(&self) -> Array2<f64> {
        let mut rows = self.rows.clone();
        for (mut values, centres) in rows.columns_mut().into_iter().zip(self.centres.columns()) {
            let inner = values.iter().take(self.labels.len()).chain(&centres);
            let (low, high) = inner.fold((f64::MAX, f64::MIN), |(low, high), &value| {
                (low.min(value), high.max(value))
            });
            let slack = 0.5 * (high - low);
            if slack > 0.0 && !self.labels.is_empty() {
                values.mapv_inplace(|value| value.clamp(low - slack, high + slack));
            }
        }
        rows
    }
}

/// The same share of the `members` of every cluster, in the order of the data.
fn rows_to_draw(members: &[Vec<usize>]) -> Vec<usize> {
    let share = ROWS as f64 / members.iter().map(Vec::len).sum::<usize>().max(1) as f64;
    let picks = members.iter().flat_map(|rows| {
        let count = ((share * rows.len() as f64).round() as usize).max(MIN_PER_CLUSTER);
        stratified_indices(rows.len(), count)
            .into_iter()
            .map(|at| rows[at])
    });
    let mut picks: Vec<usize> = picks.collect();
    picks.sort_unstable();
    picks
}
