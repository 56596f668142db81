//! The kernels against naive code, at every SIMD level of this machine. Callers cannot choose a
//! level, so these tests live inside the crate.

use fearless_simd::Level;
use ndarray::{Array1, Array2, Axis, aview1};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::element::Element;
use super::*;
use crate::data::Rng;

fn levels() -> Vec<Level> {
    let best = Level::new();
    let levels = [
        Some(best),
        #[cfg(target_arch = "x86_64")]
        best.as_avx2().map(fearless_simd::Simd::level),
        #[cfg(target_arch = "x86_64")]
        best.as_sse4_2().map(fearless_simd::Simd::level),
        #[cfg(target_arch = "x86_64")]
        best.as_sse2().map(fearless_simd::Simd::level),
    ];
    levels.into_iter().flatten().collect()
}

/// Rows, and centres near some of them, of a kind that strains the filters' error bounds.
fn table<F: Element>(seed: u64, len: usize, dim: usize, k: usize) -> (Vec<F>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let kind = rng.index(7);
    let unit = [1.0, 1e-25, 1e25][rng.index(3)];
    let mut value = |row: usize| match kind {
        0 => rng.uniform(),
        1 => rng.index(3) as f64,
        2 => 1e5 + rng.index(64) as f64 / 8.0,
        3 => [-1e5, 1e5][row % 2] + rng.uniform(),
        4 => (rng.uniform() * 3.0 - 1.5).powi(15),
        5 => rng.uniform() * if row == 1 { 1e13 } else { 1.0 },
        _ => (row % 5) as f64 + 0.05 * rng.uniform(),
    };
    let values: Vec<F> = (0..(len + k) * dim)
        .map(|i| F::narrow(unit * value(i / dim)))
        .collect();
    let centres = values[..k * dim]
        .iter()
        .map(|&value| value.into())
        .collect();
    (values[k / 2 * dim..][..len * dim].to_vec(), centres)
}

/// Each row's nearest centre, and how much further the next one is.
fn naive(rows: &Rows<'_>, centres: &[f64]) -> Vec<(u32, f64)> {
    let rank = |row: Vec<f64>| {
        let distances = centres
            .chunks(rows.dim())
            .map(|centre| squared_distance(&row, centre));
        let mut ranked: Vec<(f64, u32)> = distances.zip(0..).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let second = ranked.get(1).map_or(f64::INFINITY, |second| second.0);
        (ranked[0].1, second.sqrt() - ranked[0].0.sqrt())
    };
    (0..rows.len()).map(|row| rank(rows.row(row))).collect()
}

fn check_search<F: Element>(seed: u64, len: usize, dim: usize, k: usize) {
    let (values, centres) = table::<F>(seed, len, dim, k);
    let expected = naive(&Rows::new(&values, dim), &centres);
    let indices: Vec<u32> = (0..len as u32).filter(|row| row % 7 != 3).collect();
    for level in levels() {
        let rows = Rows::new(&values, dim).at_level(level);
        for quantised in [None, QuantisedRows::new(&rows).as_ref()] {
            let (mut labels, mut gaps) = (vec![0; indices.len()], vec![0.0; indices.len()]);
            Search::new(&rows, quantised, &centres).run(&indices, &mut labels, &mut gaps);
            for ((&row, label), gap) in indices.iter().zip(labels).zip(gaps) {
                let (nearest, true_gap) = expected[row as usize];
                let context = (level, quantised.is_some(), row);
                assert_eq!(label, nearest, "{context:?}");
                assert!(
                    gap.is_nan() || f64::from(gap) <= true_gap,
                    "{gap} > {true_gap}, {context:?}"
                );
            }
        }
    }
}

fn check_packed<F: Element>(seed: u64, dim: usize, k: usize) {
    let (values, centres) = table::<F>(seed, 5, dim, k);
    let (rows, owners) = (
        Rows::new(&values, dim),
        Vec::from_iter((0..k).map(|at| at / 2)),
    );
    let count = k.div_ceil(2).min(3);
    let nearest = |packed| {
        let mut found = Vec::new();
        let search = Neighbours::new(&rows, packed, &centres, &owners, count);
        search.visit(0..5, &mut |_, nearest| {
            found.extend(nearest.iter().map(|near| near.anchor))
        });
        found
    };
    let pack = |level| Packed::new(&Rows::new(&centres, dim).at_level(level));
    for packed in &Vec::from_iter(levels().into_iter().map(pack)) {
        // So few rows are measured against every anchor, unless those are packed.
        assert_eq!(nearest(Some(packed)), nearest(None));
    }
}

/// Whatever goes by bytes alone is right to within their rounding.
fn check_sketch(seed: u64, len: usize, dim: usize, k: usize) {
    let mut rng = Rng::new(seed);
    let values: Vec<f64> = (0..(len + k) * dim)
        .map(|_| 100.0 + rng.uniform())
        .collect();
    let (values, centres) = values.split_at(len * dim);
    let (indices, labels) = (Vec::from_iter(0..len as u32), Vec::from_iter(0..k as u32));
    let (limit, slack) = (dim as f64 / 6.0, 0.01 * (dim as f64).sqrt());
    for level in levels() {
        let rows = Rows::new(values, dim).at_level(level);
        let Some(bytes) = QuantisedRows::new(&rows) else {
            continue;
        };
        let sketch = Sketch::new(&bytes, centres).unwrap();
        let distance = |row: usize, label: u32| {
            squared_distance(&rows.row(row), &centres[label as usize * dim..][..dim])
        };

        let groups = [(0..len / 3, &labels[..]), (len / 3..len, &labels[k / 2..])];
        let groups = groups.map(|(places, centres)| RowGroup {
            places,
            centres,
            penalty: 0.0,
        });
        let found = sketch.nearest_among(&indices, &groups);
        let (lists, hits) = (
            sketch.neighbourhoods(0..len, 4),
            sketch.hits(0, &vec![limit; len]),
        );
        for row in 0..len {
            let choices = groups[usize::from(row >= len / 3)].centres;
            let least = |labels: &[u32]| {
                labels
                    .iter()
                    .map(|&label| distance(row, label))
                    .fold(f64::MAX, f64::min)
            };
            assert!(
                choices.contains(&found[row])
                    && distance(row, found[row]) <= least(choices) + 2.0 * slack
            );
            assert!(least(&lists[row]) <= least(&labels) + 2.0 * slack && lists[row].len() < k);
            for (&label, hits) in labels.iter().zip(&hits) {
                match hits.iter().find(|hit| hit.row as usize == row) {
                    Some(hit) => assert!(
                        (hit.distance - distance(row, label)).abs() < slack
                            && hit.distance < limit + slack
                    ),
                    None => assert!(distance(row, label) > limit - slack),
                }
            }
        }

        let (weights, mut mean) = (
            Vec::from_iter((0..len).map(|row| (row % 3) as f64 + 0.5)),
            vec![0.0; dim],
        );
        let (weight, error) = bytes
            .mean(&indices, 1..len, Some(&weights), &mut mean)
            .unwrap();
        let average = |term: &dyn Fn(usize) -> f64| {
            (1..len).map(|row| weights[row] * term(row)).sum::<f64>() / weight
        };
        assert!(
            (0..dim)
                .all(|axis| (mean[axis] - average(&|row| values[row * dim + axis])).abs() < 0.01)
        );
        assert!(
            (error / weight - average(&|row| squared_distance(&rows.row(row), &mean))).abs()
                < slack
        );
    }
}

fn check_forest<F: Element>(seed: u64, len: usize, dim: usize, k: usize) {
    let (values, mut centres) = table::<F>(seed, len, dim, k);
    for level in levels() {
        let rows = Rows::new(&values, dim).at_level(level);
        let forest = Forest::new(&rows);
        let (mut owners, mut labels) = (Owners::new(&forest), vec![UNASSIGNED; len]);
        for _ in 0..2 {
            let before = labels.clone();
            let moves = forest.assign(&centres, &mut owners, &mut labels).concat();
            let expected = naive(&rows, &centres);
            assert!(
                forest
                    .order()
                    .iter()
                    .zip(&labels)
                    .all(|(&row, &label)| label == expected[row as usize].0)
            );
            let changed = (0..len)
                .filter(|&row| before[row] != labels[row])
                .map(|row| (row as u32, before[row]));
            assert!(
                moves
                    .iter()
                    .map(|change| (change.row, change.from))
                    .eq(changed)
            );
            centres[..dim].copy_from_slice(&rows.row(len / 2));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn search_matches_naive(seed: u64, len in 1..150_usize, dim in prop_oneof![3 => 1..20_usize, 2 => 20..140_usize, 1 => 140..420_usize], k in 1..40_usize) {
        check_search::<f32>(seed, len, dim, k);
        check_search::<f64>(seed, len, dim, k);
    }

    #[test]
    fn packed_anchors_keep_the_nearest(seed: u64, dim in 1..100_usize, k in 1..200_usize) {
        check_packed::<f32>(seed, dim, k);
        check_packed::<f64>(seed, dim, k);
    }

    #[test]
    fn forest_matches_naive(seed: u64, len in prop_oneof![20 => 1..400_usize, 1 => 8000..9000_usize], dim in 1..=4_usize, k in 1..20_usize) {
        check_forest::<f32>(seed, len, dim, k);
        check_forest::<f64>(seed, len, dim, k);
    }

    #[test]
    fn distances_are_the_same_direct_sums_at_every_level(seed: u64, dim in 1..70_usize) {
        let (values, centre) = table::<f32>(seed, 3, dim, 1);
        let at = |level| distances_to_centres(&Rows::new(&values, dim).at_level(level), 0, &[0; 3], &centre);
        for (row, distance) in values.chunks(dim).zip(at(Level::new())) {
            let direct: f64 = row.iter().zip(&centre).map(|(&x, c)| (f64::from(x) - c).powi(2)).sum();
            prop_assert!((distance - direct).abs() <= 1e-13 * direct);
        }
        prop_assert!(levels().into_iter().all(|level| at(level) == at(Level::new())));
    }

    #[test]
    fn a_centred_cluster_matches_naive(seed: u64, len in 1..40_usize, dim in 1..12_usize) {
        let mut rng = Rng::new(seed);
        let values = Array2::from_shape_simple_fn((2 * len, dim), || 50.0 + rng.uniform());
        let weights = Array1::from_shape_simple_fn(2 * len, || 0.1 + rng.uniform());
        let axis = Vec::from_iter((0..dim).map(|_| rng.uniform() - 0.5));
        let odd = Vec::from_iter((1..2 * len).step_by(2));
        let (own, own_weights) = (values.select(Axis(0), &odd), weights.select(Axis(0), &odd));
        let offsets = &own - own_weights.dot(&own) / own_weights.sum();
        let places = offsets.dot(&aview1(&axis));
        let beyond = places.mapv(|place| f64::from(place > 0.01)) * &own_weights;
        let is_near = |fast: Vec<f64>, naive: Array1<f64>| (naive - aview1(&fast)).iter().all(|gap| gap.abs() < 1e-10);
        for level in levels() {
            let rows = Rows::new(values.as_slice().unwrap(), dim).at_level(level);
            let cluster = Centred::new(&rows, weights.as_slice(), &odd);
            prop_assert!(is_near(cluster.project(&axis), places.clone()));
            prop_assert!(is_near(cluster.squared_distances(), offsets.pow2().sum_axis(Axis(1))));
            prop_assert!(is_near(cluster.scatter_times(&axis), (&places * &own_weights).dot(&offsets)));
            let (sum, [_, weight]) = cluster.sum_beyond(&axis, 0.01);
            prop_assert!(is_near(sum, beyond.dot(&offsets)) && (weight - beyond.sum()).abs() < 1e-10);
        }
    }

    #[test]
    fn seeding_takes_the_candidate_that_leaves_least(seed: u64, len in 8..200_usize, dim in 1..40_usize) {
        let mut rng = Rng::new(seed);
        let values: Vec<f64> = (0..len * dim).map(|_| rng.uniform()).collect();
        let weights: Vec<f64> = (0..len).map(|_| 0.1 + rng.uniform()).collect();
        for level in levels() {
            let rows = Rows::new(&values, dim).at_level(level);
            let distance = |a, b| squared_distance(&rows.row(a), &rows.row(b));
            let left = |seed| (0..len).map(|row| weights[row] * distance(row, 0).min(distance(row, seed))).sum::<f64>();
            let mut potential = Potential::new(&rows, Some(&weights));
            potential.take_best(&[0]);
            let taken = potential.take_best(&[1, 2, 3, 4]);
            prop_assert!((1..5).all(|other| left(taken) <= left(other) * 1.0001));
        }
    }
}

#[test]
fn search_matches_naive_among_many_centres() {
    for (seed, k) in (0..14).zip([511, 512, 513, 1100].into_iter().cycle()) {
        check_search::<f32>(seed, 70, 50, k);
    }
}

#[test]
fn sketches_are_near_the_exact_distances() {
    for (seed, (len, dim, k)) in (0..).zip([(40, 48, 31), (97, 67, 64), (300, 130, 45)]) {
        check_sketch(seed, len, dim, k);
    }
}

#[test]
fn the_largest_draw_lands_on_a_row_that_has_cost() {
    let rows = Rows::new(vec![1.0, 2.0, 3.0, 4.0, 0.0], 1);
    let mut potential = Potential::new(&rows, Some(&[1e8, 1.0, 1.0, 1.0, 1.0]));
    potential.take_best(&[4]);
    assert_eq!(potential.draw(&[0.0, 1.0]), Some(vec![0, 3]));
}

#[test]
fn asking_for_huge_pages_changes_no_byte() {
    for len in [0, 1, (1 << 21) - 1, 1 << 21, (1 << 22) + 1, (3 << 21) - 7] {
        assert!(pages::zeros::<u8>(len) == vec![0; len]);
        assert!(pages::filled(len, 7_u8) == vec![7; len]);
    }
}
