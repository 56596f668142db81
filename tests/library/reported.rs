//! Inputs of the kinds that people report as failures of other tools. The numbers are ours.

use kfind::Rng;
use kfind::ndarray::{Array2, Axis, s};
use kfind::prelude::*;

use crate::support::draws::{Groups, normal, normals};

const INKS: [[f64; 3]; 7] = [
    [200.0, 30.0, 40.0],
    [20.0, 60.0, 180.0],
    [30.0, 160.0, 70.0],
    [240.0, 200.0, 20.0],
    [20.0, 20.0, 20.0],
    [150.0, 60.0, 190.0],
    [40.0, 200.0, 220.0],
];

fn for_three_seeds(check: impl Fn(&mut Rng)) {
    for seed in 1..=3 {
        println!("seed {seed}");
        check(&mut Rng::new(seed));
    }
}

fn one_column(groups: &[&[i32]]) -> Groups {
    let sizes: Vec<usize> = groups.iter().map(|group| group.len()).collect();
    let mut values = groups.concat().into_iter();
    Groups::draw(&sizes, |_| values.next().map(f64::from))
}

fn by_cosine() -> Cosine<PenalizedK> {
    Cosine::new(PenalizedK::new())
}

/// Voices that take turns. Each row is a sliding mean of eight frames, so neighbours share noise.
fn windows(speakers: usize, turns: usize, per_turn: usize, rng: &mut Rng) -> Groups {
    const WINDOW: usize = 8;
    let voices = normals(speakers, 128, rng);
    let frames: Vec<_> = (0..turns)
        .map(|_| normals(per_turn + WINDOW, 128, rng))
        .collect();
    let mut starts = (0..per_turn).cycle();
    let Groups { rows, truth } = Groups::draw(&vec![per_turn; turns], |turn| {
        let start = starts.next().unwrap();
        let noise = frames[turn]
            .slice(s![start..start + WINDOW, ..])
            .sum_axis(Axis(0));
        noise * 0.5 / (WINDOW as f64).sqrt() + voices.row(turn % speakers)
    });
    let truth = truth.iter().map(|turn| turn % speakers).collect();
    Groups { rows, truth }
}

/// A flat disc of each ink on a square of paper has one cluster for each ink and one for the paper.
/// A pixel is the mean of `fine` × `fine` samples, so those on an edge are blends.
fn assert_logo_is_found(inks: &[[f64; 3]], side: usize, radius: f64, fine: usize) {
    const PAPER: [f64; 3] = [250.0, 250.0, 245.0];
    let offset = |pixel: usize, part: usize| {
        pixel as f64 + (part as f64 + 0.5) / fine as f64 - side as f64 / 2.0
    };
    let pixels = Array2::from_shape_fn((inks.len() * side * side, 3), |(i, channel)| {
        let is_inside = |sample: &usize| {
            let across = offset(i % side, sample % fine) - 0.3;
            across.hypot(offset(i / side % side, sample / fine)) < radius
        };
        let cover = (0..fine * fine).filter(is_inside).count() as f64 / (fine * fine) as f64;
        (cover * inks[i / (side * side)][channel] + (1.0 - cover) * PAPER[channel]).round()
    });
    let found = PenalizedK::new().estimate(&pixels).unwrap();
    assert_eq!(found.k(), inks.len() + 1, "{found}");

    let colours = [inks, &[PAPER]].concat();
    let flat = Groups::draw(&vec![1; colours.len()], |colour| colours[colour]);
    flat.assert_labelled(&found.clustering().predict(&flat.rows).unwrap());
}

#[test]
fn short_runs() {
    let mut steps = (0..4).cycle();
    Groups::draw(&[4; 10], |run| {
        steps.next().map(|step| (7 + 100 * run + step) as f64)
    })
    .assert_found();
}

#[test]
fn group_of_one_repeated_value() {
    one_column(&[
        &[30, 32, 35, 38],
        &[180, 183, 184, 189],
        &[330, 331, 335, 337],
        &[470; 4],
    ])
    .assert_found();
}

/// The far value may be a cluster or an outlier.
#[test]
fn five_values_one_far() {
    let values = one_column(&[&[10, 11, 12, 13], &[90]]);
    let found = PenalizedK::new().estimate(&values.rows).unwrap();
    assert!(found.k() <= 2, "{found}");
    assert_eq!(found.clustering().labels()[..4], [0; 4]);
}

#[test]
fn small_far_group() {
    let (means, deviations) = ([10.0, 30.0, 55.0], [0.4, 2.0, 0.8]);
    for_three_seeds(|rng| {
        Groups::draw(&[8, 80, 4], |group| {
            [means[group] + deviations[group] * normal(rng)]
        })
        .assert_found();
    });
}

/// Cosines are about 0.85 within a person and 0 between two.
#[test]
fn faces_with_few_photos() {
    for_three_seeds(|rng| {
        Groups::about(&normals(30, 128, rng), 4, 0.4, rng).assert_found_by(&by_cosine());
    });
}

#[test]
fn short_recording() {
    for_three_seeds(|rng| {
        Groups::about(&normals(2, 192, rng), 5, 0.4, rng).assert_found_by(&by_cosine());
    });
}

#[test]
fn speakers_in_overlapping_windows() {
    for_three_seeds(|rng| {
        windows(4, 12, 30, rng).assert_found_by(&by_cosine());
    });
}

#[test]
fn one_speaker_in_overlapping_windows() {
    for_three_seeds(|rng| {
        windows(1, 1, 200, rng).assert_found_by(&by_cosine());
    });
}

/// Three ordinary members of each of five topics occur 20 more times.
#[test]
fn repeated_documents() {
    for_three_seeds(|rng| {
        let topics = Groups::about(&normals(5, 64, rng), 200, 0.6, rng);
        let copied = (0..15 * 20).map(|copy| copy % 5 * 200 + copy % 3);
        topics.with_copies(copied).assert_found_by(&by_cosine());
    });
}

/// Four peaks ten widths apart over 200 channels, with log-normal noise on the weights.
#[test]
fn noisy_spectrum_as_weights() {
    let peaks = Groups::draw(&[1; 4], |peak| [25.0 + 50.0 * peak as f64]);
    let channels = Array2::from_shape_fn((200, 1), |(channel, _)| channel as f64);
    for_three_seeds(|rng| {
        let weights = channels.column(0).mapv(|channel| {
            let heights = peaks
                .rows
                .mapv(|peak| (-0.5 * ((channel - peak) / 5.0).powi(2)).exp());
            heights.sum() * normal(rng).exp()
        });
        let found = PenalizedK::new()
            .estimate_weighted(&channels, &weights)
            .unwrap();
        assert_eq!(found.k(), peaks.k(), "{found}");
        peaks.assert_labelled(&found.clustering().predict(&peaks.rows).unwrap());
    });
}

#[test]
fn logo_with_few_edge_shades() {
    assert_logo_is_found(&INKS[..3], 62, 25.0, 2);
}

#[test]
fn logo_with_smooth_edges() {
    assert_logo_is_found(&INKS, 92, 40.0, 8);
}

#[test]
fn uneven_runs() {
    one_column(&[
        &[3, 4, 5],
        &[70, 71, 72, 73, 74, 75],
        &[130, 131],
        &[200, 201, 202, 203],
        &[260, 261, 262],
    ])
    .assert_found();
}

#[test]
fn ten_values_in_three_groups() {
    one_column(&[&[5, 6, 8], &[80, 95, 104, 120], &[260, 275, 300]]).assert_found();
}

/// Seen from 9,000, the lower groups may be one.
#[test]
fn groups_across_magnitudes() {
    let values = one_column(&[
        &[2, 3, 3, 4, 5, 4],
        &[48, 50, 51, 53, 49],
        &[700, 710, 695, 705],
        &[9000, 9100, 9050],
    ]);
    let found = PenalizedK::new().estimate(&values.rows).unwrap();
    assert!(found.k() <= 4, "{found}");
    assert_eq!(found.clustering().sizes().last(), Some(&3), "{found}");
}

/// Fifty stops along a route, with five fixes each, in whole metres.
#[test]
fn stops_with_few_fixes() {
    let place = |stop: f64| [400.0 * stop, 900.0 * (stop / 3.0).sin()];
    for_three_seeds(|rng| {
        Groups::draw(&[5; 50], |stop| {
            place(stop as f64).map(|at| (at + 2.0 * normal(rng)).round())
        })
        .assert_found();
    });
}

/// The default range ends at 30.
#[test]
fn gap_statistic_past_its_range() {
    let grid = Array2::from_shape_fn((48, 2), |(blob, axis)| {
        20.0 * [blob % 8, blob / 8][axis] as f64
    });
    for_three_seeds(|rng| {
        let blobs = Groups::about(&grid, 30, 1.0, rng);
        let found = GapStatistic::new().estimate(&blobs.rows).unwrap();
        assert!(found.k() == blobs.k() || found.hit_limit(), "{found}");
    });
}
