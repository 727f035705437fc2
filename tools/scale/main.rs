//! Measures search against collection size.

fn main() {}
