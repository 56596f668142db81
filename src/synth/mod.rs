//! Seeded data whose clusters are known.

mod layout;
mod shape;

use ndarray::{Array2, ArrayViewMut1};

use crate::data::{DEFAULT_SEED, MAX_COLUMNS, MAX_ROWS, Rng, checked_centres};
use crate::error::{Error, Result, ensure_memory, require, within_limit};
use shape::{Shape, Stretch};

/// Placing k centres takes k²d time.
const MAX_PLACED: usize = 20_000;

/// Generates ideal balls or a mixture of Gaussians.
///
/// ```
/// use kfind::synth::Blobs;
///
/// let sample = Blobs::gaussians(3, 2).sizes([500, 50, 20]).spacing(12.0).seed(7).generate()?;
/// assert_eq!(sample.points.dim(), (570, 2));
/// assert_eq!(sample.labels[569], 2);
/// let single_precision = sample.points.mapv(|value| value as f32);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Blobs {
    shape: Shape,
    k: usize,
    dims: usize,
    sizes: PerCluster<usize>,
    spreads: PerCluster<f64>,
    spacing: f64,
    centroids: Option<Array2<f64>>,
    elongation: f64,
    seed: u64,
}

/// Generated points, and the truth about them.
///
/// ```
/// let sample = kfind::synth::Blobs::balls(4, 3).generate()?;
/// let offset = &sample.points.row(0) - &sample.centroids.row(sample.labels[0]);
/// assert!(offset.dot(&offset) <= 1.0);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// One row a point, cluster after cluster.
    pub points: Array2<f64>,
    /// The cluster that each point was drawn from, counting from 0.
    pub labels: Vec<usize>,
    /// The centres that the points were drawn around, one a row.
    pub centroids: Array2<f64>,
}

impl Blobs {
    /// `k` uniformly filled balls of radius 1, with 200 points each and a spacing of 4.
    pub fn balls(k: usize, dims: usize) -> Self {
        Self {
            shape: Shape::Ball,
            spacing: 4.0,
            ..Self::gaussians(k, dims)
        }
    }

    /// `k` round Gaussians of standard deviation 1, with 200 points each and a spacing of 10.
    pub fn gaussians(k: usize, dims: usize) -> Self {
        Self {
            shape: Shape::Gaussian,
            k,
            dims,
            sizes: PerCluster::All(200),
            spreads: PerCluster::All(1.0),
            spacing: 10.0,
            centroids: None,
            elongation: 1.0,
            seed: DEFAULT_SEED,
        }
    }

    /// The number of points in every cluster.
    #[must_use]
    pub fn size(self, size: usize) -> Self {
        Self {
            sizes: PerCluster::All(size),
            ..self
        }
    }

    /// The number of points in each cluster.
    #[must_use]
    pub fn sizes(self, sizes: impl Into<Vec<usize>>) -> Self {
        Self {
            sizes: PerCluster::Each(sizes.into()),
            ..self
        }
    }

    /// The radius or standard deviation of every cluster.
    #[must_use]
    pub fn spread(self, spread: f64) -> Self {
        Self {
            spreads: PerCluster::All(spread),
            ..self
        }
    }

    /// The radius or standard deviation of each cluster.
    #[must_use]
    pub fn spreads(self, spreads: impl Into<Vec<f64>>) -> Self {
        Self {
            spreads: PerCluster::Each(spreads.into()),
            ..self
        }
    }

    /// The least distance between two centres. The first two are exactly this far apart, and each
    /// later one lies in a random direction from an earlier one, a little further where it fits.
    #[must_use]
    pub fn spacing(self, spacing: f64) -> Self {
        Self { spacing, ..self }
    }

    /// Puts the centres here, one a row, whatever the spacing.
    #[must_use]
    pub fn centroids(self, centroids: Array2<f64>) -> Self {
        Self {
            centroids: Some(centroids),
            ..self
        }
    }

    /// Turns each cluster at random and makes its longest axis this many times its shortest. The
    /// longest keeps the spread. The default is 1.
    #[must_use]
    pub fn elongation(self, elongation: f64) -> Self {
        Self { elongation, ..self }
    }

    /// Seeds all randomness. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws the points.
    ///
    /// # Errors
    /// If there would be no clusters or columns, an option is outside its range or does not have
    /// one entry a cluster, more than 20,000 centres are to be placed, or the points would not
    /// fit in memory.
    pub fn generate(&self) -> Result<Sample> {
        let rows = self.checked_rows()?;
        let mut rng = Rng::new(self.seed);
        let centroids = match &self.centroids {
            Some(centroids) => checked_centres(centroids, (self.k, self.dims))?,
            None => layout::scattered(self.k, self.dims, &mut rng) * self.spacing,
        };
        let mut points = Array2::zeros((rows, self.dims));
        let mut labels = Vec::with_capacity(rows);
        let mut unfilled = points
            .rows_mut()
            .into_iter()
            .filter_map(ArrayViewMut1::into_slice);
        for (cluster, centre) in centroids.rows().into_iter().enumerate() {
            let stretch = Stretch::random(self.dims, self.elongation, &mut rng);
            let spread = self.spreads.of(cluster);
            for point in unfilled.by_ref().take(self.sizes.of(cluster)) {
                self.shape.draw(point, &mut rng);
                stretch.apply(point);
                for (value, centre) in point.iter_mut().zip(centre) {
                    *value = centre + spread * *value;
                }
                labels.push(cluster);
            }
        }
        Ok(Sample {
            points,
            labels,
            centroids,
        })
    }

    /// Checks the options, and returns the number of points.
    fn checked_rows(&self) -> Result<usize> {
        if self.k == 0 {
            return Err(Error::ZeroClusters);
        }
        if self.dims == 0 {
            return Err(Error::NoColumns);
        }
        within_limit("columns", self.dims, MAX_COLUMNS)?;
        match &self.centroids {
            Some(centroids) => drop(checked_centres(centroids, (self.k, self.dims))?),
            None => within_limit("clusters", self.k, MAX_PLACED)?,
        }
        self.sizes.check_count("the number of sizes", self.k)?;
        self.spreads.check_count("the number of spreads", self.k)?;

        let length = |name, value| {
            require(
                (0.0..=1e150).contains(&value),
                name,
                value,
                "from 0 to 1e150",
            )
        };
        length("spacing", self.spacing)?;
        let is_valid = (1.0..f64::INFINITY).contains(&self.elongation);
        require(
            is_valid,
            "elongation",
            self.elongation,
            "finite and at least 1",
        )?;
        let mut rows = 0_usize;
        for cluster in 0..self.k {
            length("spread", self.spreads.of(cluster))?;
            require(self.sizes.of(cluster) > 0, "size", 0.0, "at least 1")?;
            rows = rows.saturating_add(self.sizes.of(cluster));
        }
        within_limit("rows", rows, MAX_ROWS)?;
        ensure_memory::<f64>((rows + self.k).saturating_mul(self.dims + 1))?;
        Ok(rows)
    }
}

#[derive(Clone, Debug, PartialEq)]
enum PerCluster<T> {
    All(T),
    Each(Vec<T>),
}

impl<T: Copy> PerCluster<T> {
    fn of(&self, cluster: usize) -> T {
        match self {
            Self::All(value) => *value,
            Self::Each(values) => values[cluster],
        }
    }

    fn check_count(&self, name: &'static str, k: usize) -> Result<()> {
        match self {
            Self::All(_) => Ok(()),
            Self::Each(values) => require(values.len() == k, name, values.len() as f64, "k"),
        }
    }
}
