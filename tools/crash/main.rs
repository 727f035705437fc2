//! Kills a writer at random while readers query.

fn main() {}
