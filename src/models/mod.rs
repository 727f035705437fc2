//! Neural models for separation and pitch.
