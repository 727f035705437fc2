//! Fits the tables that ship with the index and the ranker.

fn main() {}
