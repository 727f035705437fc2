//! The database on disk.
