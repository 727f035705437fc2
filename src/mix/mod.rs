//! Finds the melody in a mix.
