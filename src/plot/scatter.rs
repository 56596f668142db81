//! The picture of rows and centres.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, stack};
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{Area, INK, Outcome, chart, plotting_size};
use crate::cluster::Clustering;
use crate::data::columns::{PrincipalAxes, spot_check};
use crate::data::{Float, Points, Transform, widened};
use crate::error::{Error, Result};

/// About how many rows are drawn, and the fewest for a cluster that has as many.
const ROWS: usize = 4000;
const MIN_PER_CLUSTER: usize = 5;

/// Rows and centres in the plane of the picture.
pub(super) struct Scatter {
    rows: Array2<f64>,
    labels: Vec<usize>,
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
        let all_labels = model.label_any(data)?;
        if all_labels.is_empty() {
            return Err(Error::NoRows);
        }
        let drawn = rows_to_draw(&all_labels, model.k());
        let labels: Vec<usize> = drawn.iter().map(|&row| all_labels[row]).collect();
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
            let plane = PrincipalAxes::of(&points, 2);
            let exponent = -Transform::exponent(model.transforms());
            let project = |points: &ArrayRef2<f64>| {
                plane
                    .project(points)
                    .mapv(|value| libm::scalbn(value, exponent))
            };
            Self {
                rows: project(&widened(&points.rows().view::<F>())),
                labels,
                centres: project(model.working_centres()),
                names: ["first", "second"].map(|which| format!("{which} principal axis")),
                is_to_scale: true,
            }
        } else if data.ncols() == 2 {
            Self {
                rows: widened(&rows),
                labels,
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
                centres: beside(model.wide_centres(), middle),
                names: [name(0), "row".into()],
                is_to_scale: false,
            }
        })
    }

    pub(super) fn draw(&self, area: &Area<'_>) -> Outcome {
        let [mut x, mut y] = [0, 1].map(|axis| {
            let values = self
                .rows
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
        let rows = self.rows.rows().into_iter().zip(&self.labels);
        chart.draw_series(rows.filter_map(|(row, &label)| {
            Some(Circle::new(
                place(row)?,
                2,
                colour_of(label).mix(0.6).filled(),
            ))
        }))?;
        // Large marks would hide the rows of many small clusters.
        let stroke = if self.centres.nrows() > 40 { 1 } else { 2 };
        for style in [WHITE.stroke_width(2 * stroke), INK.stroke_width(stroke)] {
            let centres = self.centres.rows().into_iter().filter_map(place);
            chart.draw_series(centres.map(|centre| Cross::new(centre, 2 * stroke, style)))?;
        }
        Ok(())
    }
}

/// The same share of every cluster, in the order of the data.
fn rows_to_draw(labels: &[usize], k: usize) -> Vec<usize> {
    let mut members = vec![Vec::new(); k];
    for (row, &label) in labels.iter().enumerate() {
        members[label].push(row);
    }
    let share = ROWS as f64 / labels.len() as f64;
    let picks = members.iter().flat_map(|rows| {
        let count = ((share * rows.len() as f64).ceil() as usize).max(MIN_PER_CLUSTER);
        spot_check(rows.len(), count).into_iter().map(|at| rows[at])
    });
    let mut picks: Vec<usize> = picks.collect();
    picks.sort_unstable();
    picks
}

/// Steps of the golden angle keep any number of hues apart, and the shades part those that are near.
fn colour_of(label: usize) -> HSLColor {
    let hue = (0.58 + 0.381_966 * label as f64).fract();
    HSLColor(hue, 0.7, [0.42, 0.56, 0.32][label / 3 % 3])
}
