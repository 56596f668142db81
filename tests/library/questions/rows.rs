//! Labels, neighbours and exemplars, against the full table of distances.

use approx::assert_relative_eq;
use kfind::ndarray::{Array2, ArrayView1, array, s};
use kfind::prelude::*;
use kfind::{Error, Rng};

use crate::questions::{column, models};

/// The positions of `values`, that of the least first.
fn ranked(values: ArrayView1<'_, f64>) -> Vec<usize> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

#[test]
fn answers_agree_with_the_table_of_distances() {
    for (data, model) in models() {
        let (table, nearest) = (
            model.distances(&data).unwrap(),
            model.nearest(&data, 3).unwrap(),
        );
        for (row, found) in model.assign(&data).unwrap().into_iter().enumerate() {
            let order = ranked(table.row(row));
            let [own, rival] = [0, 1].map(|rank| table[[row, order[rank]]]);
            assert_eq!(nearest.row(row).to_vec(), order[..3]);
            assert_eq!(found.label, model.labels()[row]);
            assert_relative_eq!(found.distance, own, epsilon = 0.0, max_relative = 1e-12);
            assert_relative_eq!(found.margin, 1.0 - own / rival, epsilon = 1e-12);
        }
        for (cluster, typical) in model.exemplars(&data, 4).unwrap().into_iter().enumerate() {
            let members = ranked(table.column(cluster)).into_iter();
            let members = members.filter(|&row| model.labels()[row] == cluster);
            assert_eq!(typical, Vec::from_iter(members.take(4)));
        }
    }
}

#[test]
fn neighbours_are_exact_in_every_shape_and_on_ties() {
    let mut rng = Rng::new(1);
    for (dim, k, offset) in [
        (1, 9, 0.0),
        (3, 70, 1e6),
        (40, 33, 0.0),
        (300, 6, 1e3),
        (200, 90, 0.0),
    ] {
        // Small whole numbers tie often, and one far centre must not blur the others.
        let mut draw = |rows| Array2::from_shape_fn((rows, dim), |_| offset + rng.index(4) as f32);
        let (mut centres, mut rows) = (draw(k), draw(1100));
        (centres[[0, 0]], rows[[5, 0]]) = (offset + 3e4, 1e30);
        let model = Clustering::from_centroids(centres.clone()).unwrap();
        let naive = |row: ArrayView1<'_, f32>| {
            let gaps = centres.mapv(f64::from) - row.mapv(f64::from);
            ranked(gaps.pow2().sum_axis(kfind::ndarray::Axis(1)).view())
        };
        let orders = Vec::from_iter(rows.rows().into_iter().map(naive));
        for count in [1, 3, k / 2, k] {
            let nearest = model.nearest(&rows, count).unwrap();
            for (found, order) in nearest.rows().into_iter().zip(&orders) {
                assert_eq!(
                    found.to_vec(),
                    order[..count],
                    "{dim} columns, {count} of {k}"
                );
            }
        }
    }
}

#[test]
fn transformed_rows_are_as_far_apart_as_the_model_says() {
    for (data, model) in models() {
        let rows = model.transform(&data).unwrap();
        // No two rows differ in their distance from a centre by more than they lie apart, and
        // among so many pairs some come close to that.
        let table = model.distances(&data).unwrap();
        let ratio = |row: usize| {
            let apart = (&rows.row(row) - &rows.row(0)).pow2().sum().sqrt();
            (&table.row(row) - &table.row(0))
                .abs()
                .fold(0.0, |most, &gap| (gap / apart).max(most))
        };
        let most = (1..data.nrows()).map(ratio).fold(0.0, f64::max);
        assert!((0.95..1.0 + 1e-9).contains(&most), "{most}");
    }
    let directions = Cosine::new(KMeans::new())
        .fit(&array![[1.0, 0.0], [0.0, 1.0]], 2)
        .unwrap();
    let unit = directions.transform(&array![[0.0, -7.0]]).unwrap();
    assert_eq!(unit, array![[0.0, -1.0]]);
}

#[test]
fn a_row_with_gaps_is_judged_by_the_cells_that_it_has() {
    for (data, model) in models() {
        let complete = model.assign(&data).unwrap().into_iter().map(Some);
        assert_eq!(
            model.assign_incomplete(&data).unwrap(),
            Vec::from_iter(complete)
        );
        let mut centres = model.centroids().to_owned();
        centres.column_mut(1).fill(f64::NAN);
        for (label, found) in model
            .assign_incomplete(&centres)
            .unwrap()
            .into_iter()
            .enumerate()
        {
            assert!(found.is_some_and(|row| row.label == label && row.margin > 0.999));
        }
    }
    let model = Cosine::new(KMeans::new())
        .fit(&array![[1.0, 0.0], [0.0, 1.0]], 2)
        .unwrap();
    let blank = array![[0.0, f64::NAN], [0.0, 0.0], [f64::NAN, f64::NAN]];
    assert_eq!(model.assign_incomplete(&blank).unwrap(), [None; 3]);
    assert_matches!(
        model.assign_incomplete(&array![[1.0, 1.0], [f64::NAN, f64::INFINITY]]),
        Err(Error::NonFinite {
            row: 1,
            column: 1,
            ..
        })
    );
}

#[test]
fn exemplars_and_profiles_keep_to_a_clusterers_own_labels() {
    let rows = column(&[0.0, 2.0, 5.0, 21.0]);
    let model = Clustering::from_labels(&Dataset::new(&rows).unwrap(), vec![0, 0, 1, 1]).unwrap();
    assert_eq!(model.exemplars(&rows, 9).unwrap(), [[0, 1], [2, 3]]);
    assert_eq!(model.profile(&rows).unwrap().clusters()[1].size, 2);
    let others = rows.slice(s![..;-1, ..]);
    assert_eq!(
        model.exemplars(&others, 9).unwrap(),
        [vec![2, 3, 1], vec![0]]
    );
}

#[test]
fn odd_requests_give_the_obvious_result_or_an_error() {
    for (data, model) in models() {
        let (none, narrow) = (data.slice(s![..0, ..]), data.slice(s![.., ..2]));
        assert_eq!(model.assign(&none).unwrap(), []);
        assert_eq!(model.nearest(&none, 2).unwrap().dim(), (0, 2));
        assert_eq!(model.transform(&none).unwrap().dim(), (0, 3));
        assert_eq!(model.exemplars(&none, 2).unwrap(), [[0_usize; 0]; 6]);
        assert_eq!(model.profile(&none).unwrap().clusters()[5].size, 0);
        assert_eq!(model.nearest(&data, 0).unwrap().dim(), (420, 0));
        assert_eq!(model.exemplars(&data, 0).unwrap(), [[0_usize; 0]; 6]);
        assert_eq!(
            model.exemplars(&data, usize::MAX).unwrap().concat().len(),
            420
        );

        let (expected, found) = (3, 2);
        for error in [
            model.assign(&narrow).err(),
            model.assign_incomplete(&narrow).err(),
            model.nearest(&narrow, 1).err(),
            model.transform(&narrow).err(),
            model.exemplars(&narrow, 1).err(),
            model.profile(&narrow).err(),
        ] {
            assert_matches!(error, Some(Error::ColumnMismatch { expected: a, found: b, .. }) if (a, b) == (expected, found));
        }
        for error in [
            model.nearest(&data, 7).err(),
            model.merged(7).err(),
            model.merged(0).err(),
        ] {
            assert_matches!(error, Some(Error::InvalidParameter { .. }));
        }
        assert_matches!(model.breaks(), Err(Error::ColumnMismatch { .. }));
    }
    let model = Clustering::from_centroids(column(&[0.0, 1.0])).unwrap();
    assert_eq!(model.assign(&column(&[1e300])), Err(Error::Overflow));
}
