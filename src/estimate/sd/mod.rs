//! Finding k by standard deviations.
