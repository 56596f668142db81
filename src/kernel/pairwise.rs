//! Distances between all pairs from two sets of points.
