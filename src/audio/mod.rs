//! Decodes sound files.
