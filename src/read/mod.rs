//! Reads a file into a melody.
