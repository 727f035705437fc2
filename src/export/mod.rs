//! Writes a melody in forms that people can see and hear.
