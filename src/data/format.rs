//! What all stored types share.
