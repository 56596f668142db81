//! Data larger than memory.
