//! Two published methods, to compare ours with.
