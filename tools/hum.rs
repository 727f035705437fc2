//! Names the song in a hum: the library in a few lines.

fn main() {}
