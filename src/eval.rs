//! Scores a database against hums whose songs are known.
