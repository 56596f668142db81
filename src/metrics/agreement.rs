//! How well two clusterings agree.
