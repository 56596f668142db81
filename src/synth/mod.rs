//! Data generators.
