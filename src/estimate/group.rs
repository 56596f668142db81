//! A weighted set of rows.
