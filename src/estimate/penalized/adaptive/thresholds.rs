//! The thresholds of the default rule, each with its derivation or what fails without it. Numbers
//! that only set a precision, such as the size of a window or of a probe, stand where they are used.
//!
//! The families are those of `benches/hard.py`, `benches/synthetic.py` and `benches/shapes.py`.

// Prepare

/// The rows that are searched, unless the table has at most twice as many. Real tables of up to a
/// hundred classes score the same on this many as on all.
pub(super) const SAMPLE: usize = 4096;

/// A sample grows to this many rows a cluster. With 40, a grid of clusters 4.5 deviations apart
/// shows no valley (`padded_grid`).
pub(super) const ROWS_PER_CLUSTER: usize = 128;

/// This share of a large table, the rows furthest from the rest, is sampled more densely. It is ten
/// times the smallest cluster that must be found (`giant_and_dwarfs`).
pub(super) const REMOTE_SHARE: f64 = 0.01;

/// Wider rows are searched on this many principal axes. Embeddings score the same as on all
/// columns.
pub(super) const AXES: usize = 64;

/// The links from each row, and so the most rows in a microcluster. An even line of rows parts at
/// one gap in 40,000 with this many.
pub(super) const NEIGHBOURS: usize = 12;

/// "Nearly all" of the rows or of the variance. It leaves room for 5% of outliers, twice over.
pub(super) const BULK: f64 = 0.9;

/// Distances between neighbours vary by about 1/√d of their size. A microcluster lies 1 +
/// `ISOLATION`/√d times further from other rows than its longest link (`tiny_groups`,
/// `wide_replicates`).
pub(super) const ISOLATION: f64 = 2.5;

/// A table consists of microclusters if at most this share of its rows is in none. By chance over
/// half are.
pub(super) const UNGROUPED: f64 = 0.25;

/// An outlier's neighbours are this many times further off than would isolate a microcluster among
/// the [`BULK`] of the rows. Nearer ones belong to a tail or to a small cluster
/// (`small_beside_large`).
pub(super) const OUTLYING: f64 = 2.0;

/// More repeated values than this are a sample that was repeated or weighted (`flat_colours` has
/// 50).
pub(super) const FEW_VALUES: usize = 100;

/// In up to three dimensions, rows can form shapes, which the margin would cut up (`atom`).
pub(super) const LOW_DIMENSION: f64 = 3.5;

// Levels

/// The sweep goes at least this far, and to twice the answer. So many pieces follow a spiral.
pub(super) const PIECES: usize = 128;

/// The fewest rows that have a spread of their own, and so the mean size of the finest pieces.
pub(super) const ROWS_PER_PIECE: usize = NEIGHBOURS / 2;

/// The sweep visits every k up to here, and above it goes in steps of a tenth.
pub(super) const EVERY_LEVEL: usize = 32;

// Score

/// The rows whose neighbours are asked. Half as many cost real data 0.004, and twice as many gain
/// it 0.001.
pub(super) const PROBES: usize = 1024;

/// What the margin counts beside agreement. Real data scores the same with 0.3.
pub(super) const MARGIN: f64 = 0.5;

/// What modularity counts. Alone, agreement and margin prefer two clusters, and modularity splits
/// large ones. Real data scores within 0.005 from 0.6 to 0.85.
pub(super) const MODULARITY: f64 = 0.7;

/// What it counts where the margin does not. Real data then scores within 0.01 from 0.2 to 0.3.
pub(super) const LOW_DIMENSION_MODULARITY: f64 = 0.25;

/// Agreement is measured against at least this much room above chance. Otherwise a few outliers
/// beside one cluster of all the rest would score perfectly (Student's t in many columns).
pub(super) const LEAST_ABOVE_CHANCE: f64 = 0.05;

// Borders

/// Each cluster is tested against this many others: half of those around it in a packed plane.
pub(super) const TESTED_NEIGHBOURS: usize = 3;

/// No cut through one blob leaves its parts this many standard deviations apart. Halving a Gaussian
/// gives 2.65, and halving an even spread 3.46.
pub(super) const CLEAR_SEPARATION: f64 = 5.0;

/// Clusters are plain blobs if halving them gives less than this: midway between those two.
pub(super) const PLAIN_SEPARATION: f64 = 3.1;

/// A border is narrow if it has less than this share of the links inside either cluster. Only such
/// clusters are long enough to bend (`arc`, `s_sheet`, `rings`).
pub(super) const NARROW: f64 = 0.05;

/// Two clusters wrap around each other if more than this share of the smaller lies on the wrong
/// side of a straight border, yet less than this share of its links cross (`rings`, `spirals`).
pub(super) const WRAPPED: f64 = 0.02;

/// A valley this many standard errors deep is real between two clusters. Where there are m pairs, 2
/// ln m is added to its square, since the largest of m normal values is about √(2 ln m).
pub(super) const SIGNIFICANT: f64 = 3.0;

/// A valley this deep leaves no doubt.
pub(super) const CLEAR: f64 = 5.0;

/// Cuts through even data have a median depth of 1.6, and one level in a hundred reaches this.
pub(super) const SUGGESTIVE: f64 = 2.3;

/// Windows hold too little of a cluster of fewer rows to show a valley, so its separation counts.
pub(super) const FEW_ROWS: f64 = 32.0;

/// Small pieces of even data lie 3.7 ± 0.25 deviations apart at the median. This is two errors
/// more.
pub(super) const WIDE_SEPARATION: f64 = 4.2;

/// A border with less than this share of the median depth is open even on a trusted level, and a
/// piece with less than this share of its neighbour's weight is not trusted at all (`noise`).
pub(super) const MINOR: f64 = 0.3;

/// Single blobs of ten or more columns stay below this agreement (`sparse_noise`).
pub(super) const CHANCE_AGREEMENT: f64 = 0.6;

/// Two Gaussians must be this many nats likelier than the best single blob (`touching_pair`).
pub(super) const TWO_PEAKS: f64 = 1.0;

// Choose

/// The best-scoring levels whose borders are tested. Each more is a chance to split one blob.
pub(super) const CONTENDERS: usize = 3;

/// A level is at another scale, and no variant of the answer, if its k differs by this factor.
pub(super) const OTHER_SCALE: f64 = 1.5;

/// Scores that differ by less than this, two standard errors, are a tie.
pub(super) const TIE: f64 = 0.02;
