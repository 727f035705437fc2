//! From a contour to postings: cut it into segments, and hash each segment's pitch vector.

mod bucket;

pub use bucket::{Bucket, Cell, DIMS, POSTING_BYTES, Posting};

use serde::{Deserialize, Serialize};

use crate::contour::Contour;

/// What is fixed when an index is built. A database stores its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IndexParams {
    tables: Vec<usize>,
}

impl Default for IndexParams {
    fn default() -> Self {
        Self { tables: vec![5, 7, 9, 11] }
    }
}

impl IndexParams {
    /// The number of hash tables.
    pub fn tables(&self) -> usize {
        self.tables.len()
    }

    /// Only the first `tables` hash tables: a smaller index that finds fewer hums.
    pub fn with_tables(mut self, tables: usize) -> crate::Result<Self> {
        if !(1..=self.tables()).contains(&tables) {
            return Err(crate::Error::Refused(format!("the index can have 1 to {} tables", self.tables())));
        }
        self.tables.truncate(tables);
        Ok(self)
    }

    /// Appends the postings of `contour`, which is line number `line`.
    pub fn postings(&self, contour: Contour<'_>, line: u32, postings: &mut Vec<Posting>) {
        let levels = contour.levels();
        let changes: Vec<usize> =
            (1..levels.len()).filter(|&step| levels[step] != levels[step - 1]).collect();
        for (table, &notes) in (0..).zip(&self.tables) {
            for window in changes.windows(notes + 1) {
                let (start, steps) = (window[0], (window[notes] - window[0]).min(255));
                let vector = std::array::from_fn(|dim| levels[start + dim * steps / DIMS]);
                let hash = xxhash_rust::xxh3::xxh3_64(&vector) as u32;
                postings.push(Posting { table, hash, line, span: (start << 8 | steps) as u32, vector });
            }
        }
    }

    /// How many bits of the hash name a bucket, where all tables hold `postings` together.
    pub fn bucket_depth(&self, postings: u64) -> u32 {
        (postings / self.tables() as u64 / 128).max(1).ilog2()
    }
}
