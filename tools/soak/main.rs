//! Loads a server on loopback.

fn main() {}
