//! G-means.
