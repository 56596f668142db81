//! What the default estimator saw and decided.

use std::fmt;

/// The record of a search by the default [`PenalizedK`](crate::estimate::PenalizedK).
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let found = PenalizedK::new().estimate(&Blobs::gaussians(4, 2).generate()?.points)?;
/// let trace = found.trace().expect("the default keeps one");
/// assert_eq!((trace.rows, trace.decision), (800, Decision::Valleys));
/// assert!(trace.readings.iter().any(|reading| reading.k == 4));
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Trace {
    /// The rows that were searched. Equal rows count once, and so does a microcluster.
    pub rows: usize,
    /// Those of them that were set aside, because they lie far from all others.
    pub outliers: usize,
    /// The clusters that were then found among the outliers.
    pub far_groups: usize,
    /// Every grouping that was scored.
    pub levels: Vec<Level>,
    /// Those whose borders were tested, the one with the shortest description first.
    pub readings: Vec<Reading>,
    /// What the answer rests on.
    pub decision: Decision,
    /// The answer's score.
    pub score: f64,
}

/// One grouping of the rows, and how well neighbours agree with it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Level {
    /// The number of clusters.
    pub k: usize,
    /// Whether it follows the links between neighbours. Otherwise it is from k-means.
    pub follows_links: bool,
    /// The share of a row's nearest rows that are in its cluster, beyond chance. At most 1.
    pub agreement: f64,
    /// The agreement, plus a part of the graph's modularity and of the rows' margin from the
    /// borders. Higher is better, and one cluster has 0.
    pub score: f64,
}

/// A level after its clusters were joined wherever no valley parts them.
///
/// A depth is in standard errors. Depths above 99 are given as 99, as is that of no border at all.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Reading {
    /// The clusters before joining.
    pub pieces: usize,
    /// The median depth of the valleys between those.
    pub typical_depth: f64,
    /// Whether that vouched for the level as a whole. Otherwise each border had to prove itself.
    pub is_trusted: bool,
    /// Whether it was trusted because its touching clusters look like overlapping Gaussians.
    pub is_mixture: bool,
    /// The clusters after joining.
    pub k: usize,
    /// The depth of the shallowest valley between those.
    pub shallowest: f64,
    /// Whether they are plain blobs, with no sign of parts.
    pub is_plain: bool,
    /// As for a [`Level`].
    pub agreement: f64,
    /// As for a [`Level`].
    pub score: f64,
}

/// What an answer rests on. It prints as a sentence.
// Compact formats store the position of a variant, so new ones go at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Decision {
    /// No valley in the density divides the rows.
    #[default]
    NoValley,
    /// A significant valley parts every two neighbouring clusters.
    Valleys,
    /// Some clusters touch, but neighbours agree best with this level.
    BestScore,
    /// The rows come in small, isolated groups, which form no larger ones.
    Microclusters,
    /// The table consists of a few much repeated values.
    RepeatedValues,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoValley => "The data show no clusters: no valley in the density divides them.",
            Self::Valleys => "A valley in the density parts every two clusters.",
            Self::BestScore => "Some clusters touch, but neighbouring rows agree best with these.",
            Self::Microclusters => "The rows come in small groups that lie far apart.",
            Self::RepeatedValues => "The table holds a few repeated values, each a cluster.",
        })
    }
}

impl Trace {
    /// The levels that outscore the answer, but were overruled: they cut through a cluster, or
    /// join plain blobs that a valley parts.
    pub fn overruled(&self) -> impl Iterator<Item = &Level> {
        self.levels.iter().filter(|level| level.score > self.score)
    }
}
