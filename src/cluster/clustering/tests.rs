//! The one constructor that no public call reaches with anchors of the caller's choice.

use ndarray::{Array2, array};

use super::Clustering;
use crate::data::columns::Columns;
use crate::data::{Dataset, Transform};
use crate::error::{Error, Result};

/// One cluster on both sides of another, with the same centre.
fn sandwich(owners: Vec<usize>) -> Result<(Array2<f32>, Clustering<f32>)> {
    let rows = array![[-11.0], [-9.0], [-1.0], [1.0], [9.0], [11.0]];
    let (centres, anchors) = (array![[0.0], [0.0]], array![[-10.0], [0.1], [10.0]]);
    let model = Clustering::from_anchors(Dataset::new(&rows)?.points(), centres, anchors, owners)?;
    Ok((rows, model))
}

#[test]
fn anchors_give_the_labels_and_centres_the_inertia() -> Result<()> {
    let (rows, model) = sandwich(vec![1, 0, 1])?;
    assert_eq!(model.labels(), [1, 1, 0, 0, 1, 1]);
    assert_eq!(model.predict(&rows)?, model.labels());
    assert_eq!(model.cluster_inertias(), [2.0, 404.0]);
    assert_eq!(model.score(&rows)?, 406.0);
    assert_eq!(model.anchor_labels(), [1, 0, 1]);
    assert_eq!(
        sandwich(vec![0; 3]),
        Err(Error::EmptyCluster { cluster: 1 })
    );
    Ok(())
}

#[test]
fn anchors_follow_a_transform_and_are_saved() -> Result<()> {
    let (means, spreads) = (vec![100.0], vec![10.0]);
    let (_, model) = sandwich(vec![1, 0, 1])?;
    let model = model.preceded_by(&Transform::Standardize(Columns { means, spreads }));
    assert_eq!(model.anchors(), array![[0.0], [101.0], [200.0]]);
    assert_eq!(model.predict(&array![[30.0], [90.0]])?, [1, 0]);
    #[cfg(feature = "serde")]
    assert_eq!(
        postcard::from_bytes(&postcard::to_allocvec(&model).unwrap()),
        Ok(model)
    );
    Ok(())
}

/// Two rings about one centre, of radius 10 and 20, with 24 anchors each.
fn rings(turn: f64, [inner, outer]: [usize; 2]) -> Result<(Array2<f64>, Clustering<f64>)> {
    let circles = |count: usize, wobble: f64| {
        Array2::from_shape_fn((2 * count, 2), |(row, axis)| {
            let radius = (10 + row / count * 10) as f64 + wobble * (row as f64 * 2.4).sin();
            let angle = turn + std::f64::consts::TAU * row as f64 / count as f64;
            radius * [angle.cos(), angle.sin()][axis]
        })
    };
    let (rows, owners) = (circles(300, 0.5), [[inner; 24], [outer; 24]].concat());
    let (data, centres) = (Dataset::new(&rows)?, Array2::zeros((2, 2)));
    let model = Clustering::from_anchors(data.points(), centres, circles(24, 0.0), owners)?;
    Ok((rows, model))
}

#[test]
fn rings_are_judged_by_their_anchors() -> Result<()> {
    let (rows, model) = rings(0.0, [0, 1])?;
    assert!(
        model
            .assign(&rows)?
            .iter()
            .all(|row| !row.is_outlier && row.margin > 0.7)
    );
    let probes = array![[0.0, 0.0], [15.0, 0.0], [19.0, 0.0]];
    let found = model.assign(&probes)?;
    assert!(found[0].is_outlier && found[1].margin < 1e-9);
    assert_eq!((found[2].label, found[2].distance), (1, 19.0));
    assert_eq!(model.nearest(&probes, 2)?.row(2), array![1, 0]);
    assert_eq!(rings(0.1, [1, 0])?.1.matching(&model)?, [Some(1), Some(0)]);
    for (cluster, typical) in model.exemplars(&rows, 3)?.into_iter().enumerate() {
        for row in typical {
            let radius = rows[[row, 0]].hypot(rows[[row, 1]]);
            assert!((radius - (10 + 10 * cluster) as f64).abs() < 0.4);
        }
    }
    Ok(())
}

#[test]
fn a_cluster_on_both_sides_of_another_has_no_breaks() -> Result<()> {
    assert_eq!(
        sandwich(vec![1, 0, 1])?.1.breaks(),
        Err(Error::SplitCluster { cluster: 1 })
    );
    assert_eq!(sandwich(vec![0, 0, 1])?.1.breaks()?[0] as f32, 5.05);
    Ok(())
}
