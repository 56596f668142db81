//! Where the clusters go.

use ndarray::{Array2, aview1};

use super::shape::draw_on_sphere;
use crate::data::Rng;

/// `k` centres, of which the first two are 1 apart and no two are closer.
pub(super) fn scattered(k: usize, dims: usize, rng: &mut Rng) -> Array2<f64> {
    let mut centres = Array2::zeros((k, dims));
    let mut direction = vec![0.0; dims];
    for next in 1..k {
        let anchor = centres.row(rng.index(next)).to_owned();
        draw_on_sphere(&mut direction, 1.0, rng);
        let direction = aview1(&direction);

        // Each centre near the ray from the anchor blocks a stretch of it.
        let mut blocked = Vec::new();
        for other in centres.rows().into_iter().take(next) {
            let offset = &other - &anchor;
            let along = offset.dot(&direction);
            let clearance = 1.0 - (offset.dot(&offset) - along * along);
            if clearance > 0.0 {
                blocked.push(along - clearance.sqrt()..along + clearance.sqrt());
            }
        }
        blocked.sort_by(|a, b| a.start.total_cmp(&b.start));
        let wanted = if next == 1 {
            1.0
        } else {
            1.0 + 0.5 * rng.uniform()
        };
        let distance = blocked.iter().fold(wanted, |distance, stretch| {
            if stretch.contains(&distance) {
                stretch.end
            } else {
                distance
            }
        });
        centres
            .row_mut(next)
            .assign(&(anchor + &direction * distance));
    }
    centres
}
