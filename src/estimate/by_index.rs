//! Choosing k by a validity index.
