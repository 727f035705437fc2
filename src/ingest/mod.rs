//! Adds files and folders to a database.
