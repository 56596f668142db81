//! Weights as counts of distinct rows.
