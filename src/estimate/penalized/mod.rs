//! Penalized k-means.
