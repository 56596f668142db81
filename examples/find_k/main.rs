//! Finds the number of clusters in a CSV or `.npy` file.

fn main() {}
