//! Inputs whose answer is plain to any person, and which easily mislead a rule for k.

use std::f64::consts::{PI, TAU};

use kfind::Rng;
use kfind::ndarray::{Array1, Array2, Axis, concatenate, s};
use kfind::prelude::*;

use crate::support::draws::{Groups, normal, normals};

/// `k` centres 12 apart on a grid three wide, in the first two columns.
fn grid(k: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((k, columns), |(group, column)| match column {
        0 => 12.0 * (group % 3) as f64,
        1 => 12.0 * (group / 3) as f64,
        _ => 0.0,
    })
}

fn blobs(k: usize, size: usize, columns: usize, rng: &mut Rng) -> Groups {
    Groups::about(&grid(k, columns), size, 1.0, rng)
}

fn beside(groups: Groups, columns: &Array2<f64>) -> Groups {
    let rows = concatenate![Axis(1), groups.rows, *columns];
    Groups { rows, ..groups }
}

/// A blurred point of a circle about the origin, at an angle below `span`.
fn on_arc(radius: f64, span: f64, blur: f64, rng: &mut Rng) -> [f64; 2] {
    let angle = span * rng.uniform();
    [angle.cos(), angle.sin()].map(|along| radius * along + blur * normal(rng))
}

mod outliers {
    use super::*;

    /// Finds `clean` although `strays` follow its rows, and says that there are outliers.
    fn assert_found_despite(clean: &Groups, strays: &Array2<f64>) -> Clustering<f64> {
        let rows = concatenate![Axis(0), clean.rows, *strays];
        let found = PenalizedK::new().estimate(&rows).unwrap();
        assert_eq!(found.k(), clean.k(), "{found}");
        clean.assert_labelled(&found.clustering().labels()[..clean.truth.len()]);
        let tells = |warning: &Warning| matches!(warning, Warning::Outliers { .. });
        assert!(found.warnings().iter().any(tells), "{found}");
        found.into_clustering()
    }

    #[test]
    fn among_many_loose_pairs_of_outliers_a_closer_triple_is_no_cluster() {
        let clean = blobs(3, 600, 2, &mut Rng::new(1));
        let pairs = (1..30).flat_map(|place| [0.0, 0.2].map(|step| f64::from(place) + step));
        let places = Vec::from_iter(pairs.chain([-0.06, 0.0, 0.07]));
        let ring = Array2::from_shape_fn((places.len(), 2), |(row, column)| {
            1000.0 * (TAU * places[row] / 30.0 + column as f64 * PI / 2.0).sin()
        });
        assert_found_despite(&clean, &ring);
    }

    #[test]
    fn wild_cells_make_no_clusters() {
        // In 20 columns they lie along 40 rays, on each of which a few fall together by chance.
        let few = [(1, (400, 12, 5))];
        let many = (1..=8).map(|seed| (seed, (800, 80, 20)));
        for (seed, (size, wild, columns)) in few.into_iter().chain(many) {
            let rng = &mut Rng::new(seed);
            let clean = blobs(6, size, columns, rng);
            let mut strays = blobs(6, wild, columns, rng).rows;
            for mut row in strays.rows_mut() {
                let error = 10_f64.powf(2.0 + 2.0 * rng.uniform());
                row[rng.index(columns)] += error.copysign(normal(rng));
            }
            assert_found_despite(&clean, &strays);
        }
    }

    #[test]
    fn far_outliers_leave_each_centre_in_its_place() {
        let rng = &mut Rng::new(1);
        let (clean, strays) = (blobs(6, 400, 3, rng), 1000.0 * normals(50, 3, rng));
        let model = assert_found_despite(&clean, &strays);
        let places = grid(6, 3);
        for (place, label) in places
            .rows()
            .into_iter()
            .zip(model.predict(&places).unwrap())
        {
            let gap = &model.centroids().row(label) - &place;
            assert!(
                gap.dot(&gap).sqrt() < 0.5,
                "the centre at {place} is off by {gap}"
            );
        }
    }

    #[test]
    fn one_typo_does_not_hide_a_standardized_column() {
        // Only the second column tells the last group from the first.
        let mut clean = blobs(4, 100, 2, &mut Rng::new(1));
        clean.rows += 40.0;
        let mut typo = clean.rows.slice(s![..1, ..]).to_owned();
        typo[[0, 1]] *= 100.0;
        let rows = concatenate![Axis(0), clean.rows, typo];
        let found = Standardized::new(PenalizedK::new())
            .estimate(&rows)
            .unwrap();
        assert_eq!(found.k(), clean.k(), "{found}");
        clean.assert_labelled(&found.clustering().labels()[..clean.truth.len()]);
    }
}

mod small_groups {
    use super::*;

    #[test]
    fn far_groups_of_three_rows_are_clusters() {
        Groups::about(&(4.0 * grid(12, 3)), 3, 1.0, &mut Rng::new(1)).assert_found();
    }

    #[test]
    fn runs_of_four_integers_are_clusters() {
        let mut steps = (1..=4).cycle();
        Groups::draw(&[4; 5], |run| {
            steps.next().map(|step| (10 * run + step) as f64)
        })
        .assert_found();
    }

    #[test]
    fn three_high_prices_keep_a_centre_of_their_own() {
        let rng = &mut Rng::new(1);
        let low = (0..60).map(|_| (100.0 + 10.0 * normal(rng)).round());
        let mut prices = low.chain([479.0, 499.0, 549.0]);
        Groups::draw(&[60, 3], |_| prices.next()).assert_found();
    }

    #[test]
    fn there_is_no_cliff_at_a_dozen_rows() {
        for size in 3..=6 {
            Groups::about(&(4.0 * grid(3, 2)), size, 1.0, &mut Rng::new(1)).assert_found();
        }
    }
}

mod dependent_rows {
    use super::*;

    #[test]
    fn near_copies_are_no_clusters() {
        let rng = &mut Rng::new(1);
        let mut copies = blobs(6, 50, 3, rng).with_copies((0..300).cycle().take(7 * 300));
        copies.rows += &(0.03 * normals(8 * 300, 3, rng));
        copies.assert_found();
    }

    #[test]
    fn a_heavy_row_is_no_cluster() {
        let once = blobs(4, 200, 3, &mut Rng::new(1));
        let mut weights = Array1::ones(800);
        weights[7] = 401.0;
        let found = PenalizedK::new()
            .estimate_weighted(&once.rows, &weights)
            .unwrap();
        once.assert_labelled(found.clustering().labels());
        once.with_copies([7; 400]).assert_found();
    }
}

mod idle_columns {
    use super::*;

    #[test]
    fn far_cubes_are_told_apart() {
        let rng = &mut Rng::new(1);
        let mut cubes = Groups::draw(&[400; 2], |_| [(); 20].map(|()| rng.uniform()));
        cubes
            .rows
            .slice_mut(s![400.., 0])
            .mapv_inplace(|cell| cell + 10.0);
        cubes.assert_found();
    }

    #[test]
    fn coin_flips_hide_nothing() {
        let rng = &mut Rng::new(1);
        let flips = Array2::from_shape_simple_fn((600, 10), || rng.index(2) as f64);
        beside(Groups::about(&(2.0 * grid(3, 2)), 200, 1.0, rng), &flips).assert_found();
    }

    #[test]
    fn far_groups_are_found_with_fewer_rows_than_columns() {
        Groups::about(&(8.0 * grid(2, 200)), 10, 1.0, &mut Rng::new(1)).assert_found();
    }

    #[test]
    fn constant_columns_change_no_label() {
        let touching = Groups::about(&(0.375 * grid(9, 2)), 300, 1.0, &mut Rng::new(1));
        let plain = PenalizedK::new().estimate(&touching.rows).unwrap();
        assert_eq!(plain.k(), touching.k(), "{plain}");
        let truth = plain.clustering().labels().to_vec();
        beside(Groups { truth, ..touching }, &Array2::zeros((2700, 3))).assert_found();
    }
}

mod few_values {
    use super::*;

    #[test]
    fn scattered_values_repeated_often_are_a_cluster_each() {
        for k in [4, 12, 13, 30] {
            Groups::about(&normals(k, 3, &mut Rng::new(1)), 150, 0.0, &mut Rng::new(1))
                .assert_found();
        }
    }
}

mod one_thing {
    use super::*;

    #[track_caller]
    fn assert_whole<const D: usize>(draw: impl Fn(&mut Rng) -> [f64; D]) {
        let rng = &mut Rng::new(1);
        Groups::draw(&[2000], |_| draw(rng)).assert_found();
    }

    #[test]
    fn an_arc_is_not_split() {
        assert_whole(|rng| on_arc(1.0, PI, 0.05, rng));
    }

    #[test]
    fn an_s_sheet_is_not_split_though_its_bends_project_to_two_peaks() {
        for rng in &mut Vec::from_iter((0..16).map(Rng::new)) {
            let sheet = Groups::draw(&[1200], |_| {
                let t = 3.0 * PI * (rng.uniform() - 0.5);
                let point = [t.sin(), 2.0 * rng.uniform(), t.signum() * (t.cos() - 1.0)];
                point.map(|cell| cell + 0.05 * normal(rng))
            });
            sheet.assert_found();
        }
    }

    #[test]
    fn an_even_box_is_not_split_into_its_corners() {
        for rng in &mut Vec::from_iter((0..6).map(Rng::new)) {
            Groups::draw(&[4000], |_| [(); 4].map(|()| rng.uniform())).assert_found();
        }
    }

    #[test]
    fn a_skewed_blob_is_not_split() {
        assert_whole(|rng| [(); 5].map(|()| normal(rng).exp()));
    }

    #[test]
    fn sparse_noise_is_not_split_by_column() {
        // The rows that fill only one column do form a faint group, and now and then one stands out.
        let count = |seed: u64| {
            let rng = &mut Rng::new(seed);
            let mut cell = || f64::from(rng.uniform() < 0.03) * (1 + rng.index(3)) as f64;
            let noise = Groups::draw(&[3000], |_| [(); 60].map(|()| cell()));
            PenalizedK::new().estimate(&noise.rows).unwrap().k()
        };
        let mut counts = Vec::from_iter((0..10).map(count));
        counts.sort_unstable();
        assert!(counts[6] == 1 && counts[9] <= 2, "{counts:?}");
    }

    #[test]
    fn a_rolled_sheet_is_one_though_its_pieces_reach_past_each_other() {
        let is_one = |&seed: &u64| {
            let rng = &mut Rng::new(seed);
            let sheet = Groups::draw(&[2000], |_| {
                let turn = 1.5 * PI * (1.0 + 2.0 * rng.uniform());
                let place = [turn * turn.cos(), 21.0 * rng.uniform(), turn * turn.sin()];
                place.map(|at| at + 0.3 * normal(rng))
            });
            PenalizedK::new().estimate(&sheet.rows).unwrap().k() == 1
        };
        assert!((0..10).filter(is_one).count() >= 9);
    }
}

mod units {
    use super::*;

    #[test]
    fn a_column_in_other_units_does_not_decide_alone() {
        let mut groups = blobs(6, 200, 3, &mut Rng::new(1));
        groups.rows.column_mut(1).mapv_inplace(|cell| 1000.0 * cell);
        let found = groups.assert_found();
        assert!(
            found
                .warnings()
                .contains(&Warning::Standardized { column: 1 }),
            "{found}"
        );
        groups.assert_labelled(&found.clustering().predict(&groups.rows).unwrap());

        let kept = PenalizedK::new()
            .keep_units()
            .estimate(&groups.rows)
            .unwrap();
        assert_eq!(kept.k(), 2, "{kept}");
        assert_eq!(
            kept.clustering().transform(&groups.rows).unwrap(),
            groups.rows
        );
    }
}

mod touching {
    use super::*;

    /// How often in 20 tries 80 rows about each of `places` give that many clusters.
    fn times_right(places: &[f64], spread: impl Fn(&mut Rng) -> f64) -> usize {
        let is_right = |&seed: &u64| {
            let rng = &mut Rng::new(seed);
            let groups = Groups::draw(&vec![80; places.len()], |group| {
                [places[group], 0.0, 0.0].map(|at| at + spread(rng))
            });
            PenalizedK::new().estimate(&groups.rows).unwrap().k() == places.len()
        };
        (0..20).filter(is_right).count()
    }

    #[test]
    fn two_gaussians_that_overlap_are_two_also_beside_a_far_one() {
        assert!(times_right(&[0.0, 3.8], normal) >= 18);
        assert!(times_right(&[0.0, 3.8, 20.0], normal) >= 18);
    }

    #[test]
    fn the_halves_of_an_even_block_are_not_taken_for_such_a_pair() {
        assert!(times_right(&[0.0, 20.0], Rng::uniform) >= 19);
    }
}

/// Groups that their nearest means would mislabel.
mod anchors {
    use super::*;

    fn rings(rng: &mut Rng) -> Groups {
        Groups::draw(&[600; 2], |ring| {
            on_arc(1.0 + 1.5 * ring as f64, TAU, 0.06, rng)
        })
    }

    fn stripes(rng: &mut Rng) -> Groups {
        Groups::draw(&[500; 3], |stripe| {
            let along = 15.0 * (rng.uniform() + [0.0, 0.45, 0.1][stripe]);
            [along, rng.uniform() + 3.0 * stripe as f64]
        })
    }

    fn moons(rng: &mut Rng) -> Groups {
        Groups::draw(&[500; 2], |moon| {
            let [x, y] = on_arc(1.0, PI, 0.05, rng);
            if moon == 0 {
                [x, y]
            } else {
                [1.0 - x, 0.5 - y]
            }
        })
    }

    fn tight_beside_wide(rng: &mut Rng) -> Groups {
        Groups::draw(&[500; 2], |group| {
            let (centre, deviation) = [(0.0, 0.05), (4.0, 1.0)][group];
            [centre, 0.0].map(|at| at + deviation * normal(rng))
        })
    }

    /// A test module for each shape, so that a failure names both the shape and the way.
    macro_rules! for_shapes {
        ($($shape:ident),*) => {$(
            mod $shape {
                #[test]
                fn in_f64() {
                    super::assert_shown(super::$shape, |value| value, false);
                }

                #[test]
                fn in_f32() {
                    super::assert_shown(super::$shape, |value| value as f32, false);
                }

                #[test]
                fn with_weights() {
                    super::assert_shown(super::$shape, |value| value, true);
                }

                #[test]
                #[cfg(feature = "serde")]
                fn after_saving() {
                    super::assert_shown_after_saving(super::$shape);
                }
            }
        )*};
    }

    for_shapes!(rings, stripes, moons, tight_beside_wide);

    /// The labels are right for the rows that were fitted, and for fresh ones.
    fn assert_shown<F: Float>(
        shape: fn(&mut Rng) -> Groups,
        cast: fn(f64) -> F,
        is_weighted: bool,
    ) {
        let rng = &mut Rng::new(1);
        let (fitted, fresh) = (shape(rng), shape(rng));
        let rows = fitted.rows.mapv(cast);
        let found = if is_weighted {
            let weights = Array1::from_shape_simple_fn(rows.nrows(), || (1 + rng.index(3)) as f64);
            PenalizedK::new().estimate_weighted(&rows, &weights.mapv(cast))
        } else {
            PenalizedK::new().estimate(&rows)
        };
        let found = found.unwrap();
        assert_eq!(found.k(), fitted.k(), "{found}");
        let model = found.clustering();
        fitted.assert_labelled(model.labels());
        assert_eq!(model.predict(&rows).unwrap(), model.labels());
        fresh.assert_labelled(&model.predict(&fresh.rows.mapv(cast)).unwrap());
    }

    #[cfg(feature = "serde")]
    fn assert_shown_after_saving(shape: fn(&mut Rng) -> Groups) {
        let rng = &mut Rng::new(1);
        let (model, fresh) = (shape(rng).assert_found().into_clustering(), shape(rng));
        let saved = serde_json::to_string(&model).unwrap();
        let loaded: Clustering<f64> = serde_json::from_str(&saved).unwrap();
        let labels = loaded.predict(&fresh.rows).unwrap();
        fresh.assert_labelled(&labels);
        assert_eq!(labels, model.predict(&fresh.rows).unwrap());
    }
}
