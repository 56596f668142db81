//! Scores for clusterings.

mod agreement;

pub use agreement::*;
