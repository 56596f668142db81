//! Each stage on its own. `tests/` has the rule as a whole.

use ndarray::{Array2, Axis, array, concatenate};

use super::borders::Partition;
use super::cloud::{self, Cloud};
use super::levels::Levels;
use super::score::Scorer;
use super::thresholds::{AXES, CLEAR, NEIGHBOURS, PIECES, SIGNIFICANT};
use super::{Rule, choose, microclusters, outliers, prepare};
use crate::data::{Points, Rng};
use crate::kernel::{Rows, squared_distance};
use crate::synth::Blobs;

fn points(rows: &Array2<f64>) -> Points<'static> {
    Points::new(
        Rows::new(Vec::from_iter(rows.iter().copied()), rows.ncols()),
        None,
    )
}

fn cloud(rows: &Array2<f64>) -> Cloud<'static> {
    Cloud::new(points(rows), Rule::default())
}

/// Blobs of 200 rows each, and their labels.
fn blobs(k: usize, dims: usize) -> (Array2<f64>, Vec<usize>) {
    let sample = Blobs::gaussians(k, dims).generate().unwrap();
    (sample.points, sample.labels.to_vec())
}

/// Thin rings about the origin, of 600 rows each.
fn rings(radii: &[f64]) -> Array2<f64> {
    let mut rows = Blobs::gaussians(1, 2)
        .size(600 * radii.len())
        .spread(0.05)
        .generate()
        .unwrap()
        .points;
    let mut rng = Rng::new(1);
    for (index, mut row) in rows.rows_mut().into_iter().enumerate() {
        let (radius, angle) = (radii[index / 600], std::f64::consts::TAU * rng.uniform());
        row += &array![radius * angle.cos(), radius * angle.sin()];
    }
    rows
}

fn by_sign(rows: &Array2<f64>) -> Vec<usize> {
    rows.column(0)
        .iter()
        .map(|&value| usize::from(value > 0.0))
        .collect()
}

#[test]
fn the_graph_has_the_neighbours_that_a_full_scan_finds() {
    for (k, dims) in [(1, 1), (5, 2), (3, 20)] {
        let cloud = cloud(&blobs(k, dims).0);
        for (row, links) in cloud.graph.nearest.iter().enumerate() {
            let mut others = Vec::from_iter((0..cloud.len()).filter(|&other| other != row));
            others
                .sort_by_key(|&other| squared_distance(cloud.row(row), cloud.row(other)).to_bits());
            assert_eq!(
                Vec::from_iter(links.iter().map(|link| link.to)),
                others[..NEIGHBOURS]
            );
        }
    }
}

#[test]
fn constant_and_repeated_columns_add_no_dimension() {
    let rows = blobs(1, 5).0;
    let padded = concatenate![Axis(1), rows, rows, Array2::ones((200, 9))];
    assert_eq!(cloud(&padded).dimension.round(), 5.0);
}

#[test]
fn reducing_keeps_the_scatter_between_clusters_despite_outliers() {
    let mut rows = Blobs::gaussians(4, 200)
        .size(500)
        .spacing(30.0)
        .generate()
        .unwrap()
        .points;
    (0..100).for_each(|row| rows[[20 * row, row]] += 1e4);
    let (reduced, _) = prepare::reduce(&points(&rows));
    let distance = |a, b| squared_distance(reduced.rows().slice(a), reduced.rows().slice(b)).sqrt();
    assert_eq!(reduced.dim(), AXES);
    assert!(distance(1, 2) < 15.0 && distance(1, 1999) > 25.0);
}

#[test]
fn microclusters_are_the_finest_groups_of_three_or_more() {
    let rows = array![
        [1.0],
        [2.0],
        [3.0],
        [11.0],
        [12.0],
        [13.0],
        [200.0],
        [200.1],
        [201.0],
        [201.1],
        [260.0]
    ];
    let mut found = Vec::from_iter(
        microclusters::find(&cloud(&rows))
            .into_iter()
            .map(|microcluster| microcluster.rows),
    );
    found.iter_mut().for_each(|rows| rows.sort_unstable());
    found.sort();
    assert_eq!(found, [vec![0, 1, 2], vec![3, 4, 5], vec![6, 7, 8, 9]]);
}

#[test]
fn only_far_rows_are_outliers() {
    let rows = concatenate![
        Axis(0),
        blobs(2, 3).0,
        array![[500.0, 0.0, 0.0], [0.0, -90.0, 0.0]]
    ];
    let is_outlier = outliers::find(&cloud(&rows));
    assert_eq!(
        Vec::from_iter((0..402).filter(|&row| is_outlier[row])),
        [400, 401]
    );
}

#[test]
fn levels_along_the_links_follow_rings() {
    let cloud = cloud(&rings(&[1.0, 3.0]));
    let mut levels = Levels::new(&cloud, PIECES).unwrap();
    let (_, labels) = levels
        .at(2)
        .find(|(follows_links, _)| *follows_links)
        .unwrap();
    let mut groups = cloud::members(&labels);
    groups.sort();
    assert_eq!(groups, [Vec::from_iter(0..600), Vec::from_iter(600..1200)]);
}

#[test]
fn the_score_is_full_for_far_blobs_and_nil_for_random_labels() {
    let sample = Blobs::gaussians(4, 2).spacing(40.0).generate().unwrap();
    let (cloud, mut rng) = (cloud(&sample.points), Rng::new(1));
    let scorer = Scorer::new(&cloud);
    let right = scorer.score(&sample.labels.to_vec());
    assert_eq!((right.agreement, right.total), (1.0, 1.0 + 0.75 / 4.0));
    let random = scorer.score(&Vec::from_iter((0..800).map(|_| rng.index(4))));
    assert!(random.total.abs() < 0.03, "{random:?}");
}

#[test]
fn a_border_is_deep_between_blobs_and_open_across_a_blob_or_a_bend() {
    let depth = |rows: &Array2<f64>, labels: &[usize]| {
        Partition::new(&cloud(rows), labels).typical_border().0
    };
    let (pair, labels) = blobs(2, 10);
    assert!(depth(&pair, &labels) > CLEAR);
    let blob = blobs(1, 10).0;
    for rows in [&blob - &blob.mean_axis(Axis(0)).unwrap(), rings(&[1.0])] {
        assert!(depth(&rows, &by_sign(&rows)) < SIGNIFICANT);
    }
}

#[test]
fn only_groups_that_centres_would_misplace_get_pieces() {
    for (rows, needs_anchors) in [(blobs(2, 2).0, false), (rings(&[1.0, 3.0]), true)] {
        let count = choose::choose(&cloud(&rows), PIECES).unwrap();
        assert_eq!(
            (count.groups.len(), count.pieces.is_some()),
            (2, needs_anchors)
        );
    }
}
