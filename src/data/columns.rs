//! The location and spread of columns, and the axes of greatest spread.
