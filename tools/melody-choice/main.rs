//! Measures how often the melody of an arrangement is found.

fn main() {}
