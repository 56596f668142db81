//! The seeded generator.

use std::convert::Infallible;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng as _, RngExt, SeedableRng, TryRng};

/// The seed of every method that is not given one.
pub(crate) const DEFAULT_SEED: u64 = 0;

/// The source of all randomness in this crate: xoshiro256++, always seeded.
///
/// Plug-ins need not depend on `rand`, but can: this is also a `rand` 0.10 generator.
///
/// ```
/// use kfind::Rng;
///
/// let (mut a, mut b) = (Rng::new(7), Rng::new(7));
/// assert_eq!(a.index(1000), b.index(1000));
/// assert!((0.0..1.0).contains(&a.uniform()));
/// ```
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// The generator for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// An independent generator, to hand to a restart or a block of parallel work.
    pub fn fork(&mut self) -> Self {
        Self::new(self.0.next_u64())
    }

    /// A uniform number in `0.0..1.0`.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// A uniform index in `0..len`, or 0 if that is empty.
    pub fn index(&mut self, len: usize) -> usize {
        self.0.random_range(0..len.max(1))
    }
}

impl TryRng for Rng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}
