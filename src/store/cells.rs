//! The read that a query spends its time in: the postings of many cells.

use std::thread;

use rocksdb::ReadOptions;

use super::page_cache;
use super::part::PartFiles;
use super::postings::{bucket_position, position_of};
use super::view::View;
use crate::Result;
use crate::index::{Bucket, Cell, POSTING_BYTES};

/// How many cells are read between two looks at the page cache's misses.
const CELLS_A_LOOK: usize = 32;
/// The data is cold once it has missed more often than once in this many cells.
const CELLS_A_MISS: usize = 16;
/// Few enough that, where memory is short, the first is still there when the last has come.
const CELLS_WARMED: usize = 768;
/// How many reads wait for the disk at once. These threads sleep, so the cores do not limit them.
const COLD_THREADS: usize = 16;

/// What [`View::read_cells`] read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reads {
    /// RocksDB keys.
    pub keys: u64,
    /// Bytes of buckets.
    pub bytes: u64,
    /// Whether many of them came from the disk and not from memory.
    pub cold: bool,
}

impl View {
    /// Shows `visit` the postings in each of `cells`, which are best sorted and may have any depth.
    ///
    /// `visit` gets the cell's index, some of its postings, and what to add to their line numbers.
    /// A cell is visited once for each stored bucket that has postings in it, in no fixed order.
    /// Lines of removed songs are among them; see [`is_live`](Self::is_live).
    pub fn read_cells(
        &self,
        cells: &[Cell],
        visit: &mut dyn FnMut(usize, &Bucket<'_>, u32),
    ) -> Result<Reads> {
        let (mut reads, mut first_line) = (Reads::default(), 0);
        for part in self.parts.iter().map(|part| &*part.files) {
            let mut done =
                read(part, cells, true, &mut reads, |cell, bucket| visit(cell, bucket, first_line))?;
            for ahead in cells[done..].chunks(CELLS_WARMED) {
                reads.cold = true;
                warm(part, ahead);
                read(part, ahead, false, &mut reads, |cell, bucket| visit(done + cell, bucket, first_line))?;
                done += ahead.len();
            }
            first_line += part.entry.counts.lines as u32;
        }
        Ok(reads)
    }
}

/// Brings the buckets of `cells` into the page cache, many at a time. Whatever fails here, the read that
/// follows meets again or does without.
fn warm(part: &PartFiles, cells: &[Cell]) {
    let touch = |share: &[Cell]| {
        let Some(mut buckets) = part.buckets_to_warm() else { return };
        for cell in share {
            buckets.seek(bucket_position(position_of(cell.table, cell.first_hash), part.entry.depth));
        }
    };
    thread::scope(|scope| {
        for share in cells.chunks(cells.len().div_ceil(COLD_THREADS)) {
            let _ = thread::Builder::new().spawn_scoped(scope, move || touch(share));
        }
    });
}

/// Reads `cells` with one cursor, and returns how many it read. A cursor lends the mapped bytes,
/// where a multi-get would copy them.
fn read(
    part: &PartFiles,
    cells: &[Cell],
    stop_if_cold: bool,
    reads: &mut Reads,
    mut visit: impl FnMut(usize, &Bucket<'_>),
) -> Result<usize> {
    let mut buckets = part.buckets(ReadOptions::default());
    // A seek to any of these positions would leave the cursor where it is.
    let mut settled = 0..0;
    let earlier_misses = page_cache::misses();
    let is_cold = |done: usize| page_cache::misses() - earlier_misses > (done / CELLS_A_MISS) as u64;
    for (index, &cell) in cells.iter().enumerate() {
        if stop_if_cold && index > 0 && index.is_multiple_of(CELLS_A_LOOK) && is_cold(index) {
            return Ok(index);
        }
        let [first, last] = [cell.first_hash, cell.last_hash()]
            .map(|hash| bucket_position(position_of(cell.table, hash), part.entry.depth));
        let mut moved_to = None;
        if !settled.contains(&first) {
            buckets.seek(first);
            moved_to = Some(first);
        }
        loop {
            let Some((at, bucket)) = buckets.current()? else {
                settled = moved_to.unwrap_or(settled.start)..u64::MAX;
                break;
            };
            if let Some(from) = moved_to {
                settled = from..at + 1;
                reads.keys += 1;
                reads.bytes += (bucket.len() * POSTING_BYTES) as u64;
            }
            if at > last {
                break;
            }
            let bucket = if cell.depth > part.entry.depth { bucket.within(cell) } else { bucket };
            if !bucket.is_empty() {
                visit(index, &bucket);
            }
            if at == last {
                break;
            }
            buckets.advance();
            moved_to = Some(at + 1);
        }
    }
    Ok(cells.len())
}
