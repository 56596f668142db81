//! The k-means errors of ideal clusters, on which the penalties for k rest.
//!
//! Ideal clusters are K equal, disjoint, uniformly filled balls (Kamgar-Parsi and Kamgar-Parsi,
//! "Penalized k-means algorithms for finding the number of clusters"). One centre too few joins
//! the closest two into a dumbbell, and one too many cuts a ball in half.
//!
//! ```
//! use kfind::ideal::IdealClusters;
//!
//! // Ten discs of radius 1, the closest two 4 apart, with 3,000 points in all.
//! let discs = IdealClusters::new(10, 2, 1.0, 4.0)?.with_points(3000);
//! assert_eq!(discs.error(), 1500.0);
//! assert_eq!(discs.error_with_one_fewer(), Some(3900.0));
//! assert!(discs.lambda_bounds().contains(&discs.lambda()));
//! # Ok::<(), kfind::Error>(())
//! ```

use std::f64::consts::PI;
use std::ops::Range;

use libm::lgamma;

use crate::data::MAX_COLUMNS;
use crate::error::{Result, require};

/// The volume of a ball in `dims` dimensions.
pub fn ball_volume(dims: usize, radius: f64) -> f64 {
    // In logarithms, since each factor alone overflows in a few hundred dimensions.
    let half = dims as f64 / 2.0;
    let ln_power = if dims == 0 {
        0.0
    } else {
        dims as f64 * radius.ln()
    };
    (half * PI.ln() - lgamma(half + 1.0) + ln_power).exp()
}

/// α = d / (d + 2): the mean squared distance from the centre of a unit ball.
pub fn alpha(dims: usize) -> f64 {
    dims as f64 / (dims as f64 + 2.0)
}

/// β = (α − γ²) / 2: the error of half a unit ball, for each point of the whole ball.
pub fn beta(dims: usize) -> f64 {
    (alpha(dims) - gamma(dims).powi(2)) / 2.0
}

/// γ = Γ(d/2 + 1) / (√π Γ(d/2 + 3/2)): how far the centroid of half a unit ball is from the cut.
pub fn gamma(dims: usize) -> f64 {
    let half = dims as f64 / 2.0;
    (lgamma(half + 1.0) - lgamma(half + 1.5)).exp() / PI.sqrt()
}

/// K balls of radius R that hold V points each. L is half the least distance between centres.
///
/// The errors at K − 1 and K + 1 are those of a dumbbell and of a halved ball. Where balls nearly
/// touch, another partition may do better, so there they are upper bounds.
///
/// ```
/// use kfind::ideal::IdealClusters;
///
/// // On a line, k·E_k has no minimum at K = 2: it is lower still at 3.
/// let segments = IdealClusters::new(2, 1, 1.0, 5.0)?;
/// assert!(segments.multiplicative_drop_after() > 0.0);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IdealClusters {
    k: f64,
    dims: usize,
    radius: f64,
    half_spacing: f64,
    points_per_ball: f64,
}

impl IdealClusters {
    /// `k` balls whose closest centres are `spacing` apart. V is the volume of a ball.
    ///
    /// # Errors
    /// If `k` is 0, `dims` is 0 or above [`MAX_COLUMNS`], a length is not within 10^±100, or the
    /// balls overlap.
    pub fn new(k: usize, dims: usize, radius: f64, spacing: f64) -> Result<Self> {
        require(k > 0, "k", 0.0, "at least 1")?;
        let is_valid = (1..=MAX_COLUMNS).contains(&dims);
        require(is_valid, "dims", dims as f64, "from 1 to 1,000,000")?;
        let is_valid = (1e-100..=1e100).contains(&radius);
        require(is_valid, "radius", radius, "from 1e-100 to 1e100")?;
        let is_disjoint = (2.0 * radius..=1e100).contains(&spacing);
        require(
            is_disjoint,
            "spacing",
            spacing,
            "from twice the radius to 1e100",
        )?;
        Ok(Self {
            k: k as f64,
            dims,
            radius,
            half_spacing: spacing / 2.0,
            points_per_ball: ball_volume(dims, radius),
        })
    }

    /// Shares N `points` among the balls, so that V = N / K.
    #[must_use]
    pub fn with_points(self, points: usize) -> Self {
        Self {
            points_per_ball: points as f64 / self.k,
            ..self
        }
    }

    /// ρ = γR: how far the centroid of half a ball is from the cut.
    pub fn rho(&self) -> f64 {
        gamma(self.dims) * self.radius
    }

    /// The error of one ball, VR²α.
    pub fn sphere_error(&self) -> f64 {
        self.at_scale(alpha(self.dims))
    }

    /// The error of half a ball, VR²β.
    pub fn half_sphere_error(&self) -> f64 {
        self.at_scale(beta(self.dims))
    }

    /// The error of the closest two balls about one centre, 2VR²α + 2VL².
    pub fn dumbbell_error(&self) -> f64 {
        2.0 * self.sphere_error() + self.cost_of_joining()
    }

    /// The error with K − 1 centres: K − 2 balls and a dumbbell. `None` for K = 1.
    pub fn error_with_one_fewer(&self) -> Option<f64> {
        (self.k > 1.0).then(|| self.error() + self.cost_of_joining())
    }

    /// The error with K centres, KVR²α.
    pub fn error(&self) -> f64 {
        self.k * self.sphere_error()
    }

    /// The error with K + 1 centres: K − 1 balls and two halves.
    pub fn error_with_one_more(&self) -> f64 {
        self.at_scale((self.k - 1.0) * alpha(self.dims) + 2.0 * beta(self.dims))
    }

    /// Nρ²/K to 2NL²/K: the λ for which error + λk has a local minimum at K.
    /// For K = 1 there is no upper bound.
    pub fn lambda_bounds(&self) -> Range<f64> {
        let upper = if self.k > 1.0 {
            self.cost_of_joining()
        } else {
            f64::INFINITY
        };
        self.points_per_ball * self.rho().powi(2)..upper
    }

    /// The working value of λ, NL²/K, which is near the middle of its bounds.
    pub fn lambda(&self) -> f64 {
        self.points_per_ball * self.half_spacing.powi(2)
    }

    /// How much k × error falls from K − 1 to K: 2(K − 1)VL² − KVR²α, which is always positive.
    /// `None` for K = 1.
    pub fn multiplicative_drop_before(&self) -> Option<f64> {
        let joining = 2.0 * (self.k - 1.0) * self.half_spacing.powi(2);
        let balls = self.k * self.radius.powi(2) * alpha(self.dims);
        (self.k > 1.0).then_some(self.points_per_ball * (joining - balls))
    }

    /// How much k × error falls from K to K + 1: VR²(α − 2(K + 1)β). It is negative, which makes
    /// K a local minimum, except in one dimension with K ≤ 3.
    pub fn multiplicative_drop_after(&self) -> f64 {
        self.at_scale(alpha(self.dims) - 2.0 * (self.k + 1.0) * beta(self.dims))
    }

    /// Multiplies by VR². That comes last, so a volume that overflows gives infinity and never NaN.
    fn at_scale(&self, for_unit_ball: f64) -> f64 {
        self.points_per_ball * (self.radius.powi(2) * for_unit_ball)
    }

    fn cost_of_joining(&self) -> f64 {
        2.0 * self.points_per_ball * self.half_spacing.powi(2)
    }
}
