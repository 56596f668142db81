//! Data without clusters, of the shape that some points have.

use ndarray::{Array1, Array2, Axis};

use crate::data::axes::PrincipalAxes;
use crate::data::{Points, Rng, Transform};
use crate::kernel::Rows;

/// The box follows at most this many principal axes, and the columns in what they leave.
const MAX_AXES: usize = 32;

/// The box that some points fill, along their principal axes.
pub(super) struct UniformBox {
    principal: PrincipalAxes,
    along_axes: Extents,
    /// Of what the axes leave, which is only rounding unless there are more columns than axes.
    along_columns: Extents,
    is_spherical: bool,
}

impl UniformBox {
    pub(super) fn around(points: &Points<'_>) -> Self {
        let principal = PrincipalAxes::of(points, points.dim().min(MAX_AXES));
        let rows = points.centres_at(&Vec::from_iter(0..points.len()));
        let along = principal.project(&rows);
        let rest = rows - &principal.mean - along.dot(&principal.axes);
        Self {
            principal,
            along_axes: Extents::of(&along),
            along_columns: Extents::of(&rest),
            // A line has only two directions, so on them nothing is without clusters.
            is_spherical: points.is_spherical && points.dim() > 1,
        }
    }

    /// Uniform points in the box: about the origin, or else scaled onto the unit sphere.
    pub(super) fn draw(&self, size: usize, rng: &mut Rng) -> Points<'static> {
        let along = self.along_axes.draw(size, rng).dot(&self.principal.axes);
        let mut rows = self.along_columns.draw(size, rng) + along;
        if self.is_spherical {
            rows = Transform::Normalize.apply(&(rows + &self.principal.mean));
        }
        let mut points = Points::new(Rows::copied(rows.view()), None);
        points.is_spherical = self.is_spherical;
        points
    }
}

/// The least and the greatest value of each column.
struct Extents(Array1<(f64, f64)>);

impl Extents {
    fn of(rows: &Array2<f64>) -> Self {
        let empty = (f64::INFINITY, f64::NEG_INFINITY);
        Self(rows.fold_axis(Axis(0), empty, |&(low, high), &value| {
            (low.min(value), high.max(value))
        }))
    }

    fn draw(&self, size: usize, rng: &mut Rng) -> Array2<f64> {
        Array2::from_shape_fn((size, self.0.len()), |(_, column)| {
            let (low, high) = self.0[column];
            low + (high - low) * rng.uniform()
        })
    }
}
