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
