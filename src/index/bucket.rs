//! Postings, and the bytes of a bucket of them.
//!
//! A bucket is stored column by column, so that the scan reads each dimension of many postings
//! with one vector load.

use std::ops::Range;

use branches::prefetch_read_data;

/// The number of values in a pitch vector.
pub const DIMS: usize = 12;

const HASH_BYTES: usize = 4;
const PLACE_BYTES: usize = 9;

const CACHE_LINE: usize = 64;
/// Past this many, the processor's own prefetching has caught on.
const LINES_PREFETCHED: usize = 128;

/// The stored size of one posting.
pub const POSTING_BYTES: usize = HASH_BYTES + DIMS + PLACE_BYTES;

/// One segment of a line, filed under a band hash. Postings sort in the order they are stored in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Posting {
    /// The hash table.
    pub table: u8,
    /// The band hash, coarsest bits first.
    pub hash: u32,
    /// The line's number in its part of the store.
    pub line: u32,
    /// The segment's first step in the high 24 bits, and its length in steps in the low 8.
    pub span: u32,
    /// The pitch class of the segment's mean, in 256ths of an octave.
    pub key: u8,
    /// The segment's pitch vector, less its mean.
    pub vector: [u8; DIMS],
}

/// The postings of one table whose hashes share their first `depth` bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    /// The hash table.
    pub table: u8,
    /// The lowest hash in the cell: the shared bits, then zeros.
    pub first_hash: u32,
    /// The number of shared bits, from 0 to 32.
    pub depth: u32,
}

impl Cell {
    /// The cell of `depth` bits that holds `hash`.
    pub fn around(table: u8, hash: u32, depth: u32) -> Self {
        Self { table, first_hash: hash & !low_bits(depth), depth }
    }

    /// The highest hash in the cell.
    pub fn last_hash(&self) -> u32 {
        self.first_hash | low_bits(self.depth)
    }
}

fn low_bits(depth: u32) -> u32 {
    u32::MAX.checked_shr(depth).unwrap_or(0)
}

/// A stored bucket, or the rows of it that lie in one cell.
#[derive(Debug, Clone)]
pub struct Bucket<'a> {
    bytes: &'a [u8],
    rows: Range<usize>,
}

impl<'a> Bucket<'a> {
    /// Appends the bytes of a bucket of `postings`, which are sorted and of one table.
    pub fn encode(postings: &[Posting], bytes: &mut Vec<u8>) {
        bytes.extend(postings.iter().flat_map(|posting| posting.hash.to_le_bytes()));
        for dim in 0..DIMS {
            bytes.extend(postings.iter().map(|posting| posting.vector[dim]));
        }
        for posting in postings {
            bytes.extend(posting.line.to_le_bytes());
            bytes.extend(posting.span.to_le_bytes());
            bytes.push(posting.key);
        }
    }

    /// Views stored bytes; `None` unless they are a whole number of postings.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        bytes
            .len()
            .is_multiple_of(POSTING_BYTES)
            .then_some(Self { bytes, rows: 0..bytes.len() / POSTING_BYTES })
    }

    /// The rows that lie in `cell`.
    pub fn within(&self, cell: Cell) -> Self {
        let hashes = self.hashes();
        let start = hashes.partition_point(|&hash| u32::from_le_bytes(hash) < cell.first_hash);
        let end = hashes.partition_point(|&hash| u32::from_le_bytes(hash) <= cell.last_hash());
        Self { bytes: self.bytes, rows: start..end }
    }

    /// The number of postings.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no postings.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The postings, given the table that the bucket's key names.
    pub fn postings(&self, table: u8) -> impl Iterator<Item = Posting> {
        (0..self.len()).map(move |row| {
            let (line, span, key) = self.place(row);
            let hash = u32::from_le_bytes(self.hashes()[self.rows.start + row]);
            Posting { table, hash, line, span, key, vector: std::array::from_fn(|dim| self.column(dim)[row]) }
        })
    }

    /// One dimension of every posting, followed by the rest of the stored bytes, so that a vector
    /// load may run past the last row.
    pub(crate) fn column(&self, dim: usize) -> &'a [u8] {
        &self.bytes[self.stored_rows() * (HASH_BYTES + dim) + self.rows.start..]
    }

    /// Starts to load the columns into the processor's cache.
    #[inline]
    pub(crate) fn prefetch_columns(&self) {
        let columns = &self.bytes[self.stored_rows() * HASH_BYTES..][..self.stored_rows() * DIMS];
        columns
            .iter()
            .step_by(CACHE_LINE)
            .take(LINES_PREFETCHED)
            .for_each(|byte| prefetch_read_data::<_, 0>(byte));
    }

    /// Starts to load a posting's [`place`](Self::place) into the processor's cache.
    #[inline]
    pub(crate) fn prefetch_place(&self, row: usize) {
        prefetch_read_data::<_, 0>(&self.places()[self.rows.start + row]);
    }

    /// A posting's line, span and key.
    #[inline]
    pub(crate) fn place(&self, row: usize) -> (u32, u32, u8) {
        let [place @ .., key] = self.places()[self.rows.start + row];
        let place = u64::from_le_bytes(place);
        (place as u32, (place >> 32) as u32, key)
    }

    fn places(&self) -> &'a [[u8; PLACE_BYTES]] {
        self.bytes[self.stored_rows() * (HASH_BYTES + DIMS)..].as_chunks().0
    }

    fn hashes(&self) -> &'a [[u8; HASH_BYTES]] {
        self.bytes[..self.stored_rows() * HASH_BYTES].as_chunks().0
    }

    fn stored_rows(&self) -> usize {
        self.bytes.len() / POSTING_BYTES
    }
}
