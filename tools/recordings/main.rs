//! Measures melody extraction and search on recordings.

fn main() {}
