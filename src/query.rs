//! Queries from files and bytes.
