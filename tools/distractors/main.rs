//! Writes realistic distractor tunes.

fn main() {}
