//! Optimal clustering in one dimension.
