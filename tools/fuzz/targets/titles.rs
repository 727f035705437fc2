//! The table of titles that `ingest --titles` reads.
#![no_main]

use std::io::Write;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file");
    file.write_all(bytes).expect("room for it");
    drop(qbhdb::ingest::Titles::read(file.path()));
});
