//! The largest inputs that are accepted.
