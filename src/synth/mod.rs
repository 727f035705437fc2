//! Makes tunes and hums.
