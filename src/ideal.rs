//! Formulas for ideal clusters.
