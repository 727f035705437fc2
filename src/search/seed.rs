//! Reads the cells that the phrase's windows collide with, and keeps each window's nearest postings.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::Work;
use super::passage::{PACES, Passage};
use super::phrase::Phrase;
use crate::Result;
use crate::index::{Bucket, Cell, DIMS, Probe, Probes, Window};
use crate::store::View;

const LANES: usize = 64;
/// One value of a vector adds at most this to a distance, so that a wrong note is not fatal.
const WORST_VALUE: u8 = 20;

/// Passages from the postings nearest to the phrase: about `hits` of them, out of `probes` cells.
pub(super) fn passages(
    view: &View,
    phrase: &Phrase,
    probes: usize,
    hits: usize,
    work: &mut Work,
) -> Result<Vec<Passage>> {
    let params = view.params();
    let windows = params.windows(&phrase.trace);
    let depth = params.bucket_depth(view.live_postings());
    let mut probes: Vec<Probe> = Probes::new(params, &windows, depth).take(probes).collect();
    probes.sort_unstable();
    let by_cell: Vec<&[Probe]> = probes.chunk_by(|a, b| a.cell == b.cell).collect();
    let cells: Vec<Cell> = by_cell.iter().map(|probes| probes[0].cell).collect();

    let mut shares = vec![0; windows.len()];
    probes.iter().for_each(|probe| shares[probe.window] += hits);
    let mut nearest: Vec<Nearest> =
        shares.iter().map(|share| Nearest::new(share.div_ceil(probes.len().max(1)))).collect();

    let level = Level::new();
    let mut close = Vec::new();
    let reads = view.read_cells(&cells, &mut |cell, bucket, first_line| {
        for probe in by_cell[cell] {
            let (window, nearest) = (&windows[probe.window], &mut nearest[probe.window]);
            work.postings += bucket.len() as u64;
            close.clear();
            dispatch!(level, simd => scan(simd, bucket, &window.segment.vector, nearest.worst, &mut close));
            for &(row, distance) in &close {
                if distance > nearest.worst {
                    continue;
                }
                let (line, span, key) = bucket.place(row);
                let passage = passage(window, first_line + line, span, key, distance);
                if PACES.contains(&passage.pace) && view.is_live(passage.line) {
                    nearest.push(passage);
                }
            }
        }
    })?;
    work.keys += reads.keys;
    work.bytes_read += reads.bytes;
    Ok(nearest.into_iter().flat_map(|nearest| nearest.finish(view)).collect())
}

/// A hit fixes the position, tempo and key of the whole phrase.
pub(super) fn passage(window: &Window, line: u32, span: u32, key: u8, distance: u8) -> Passage {
    let pace = (span & 0xff) as f32 / window.segment.steps as f32;
    let origin = (span >> 8) as f32 - pace * window.segment.start as f32;
    Passage { line, origin, pace, key: window.segment.key.wrapping_sub(key), cost: distance.into() }
}

/// Appends the row and distance of each posting of `bucket` within `worst` of `vector`.
#[simd]
fn scan<S: Simd>(simd: S, bucket: &Bucket<'_>, vector: &[u8; DIMS], worst: u8, close: &mut Vec<(usize, u8)>) {
    let columns: [&[u8]; DIMS] = std::array::from_fn(|dim| bucket.column(dim));
    for first in (0..bucket.len()).step_by(LANES) {
        let mut distances = u8x64::splat(simd, 0);
        for (column, &value) in columns.iter().zip(vector) {
            let stored = match column[first..].first_chunk() {
                Some(chunk) => u8x64::load_array_ref(simd, chunk),
                None => u8x64::load_array(simd, padded(&column[first..])),
            };
            distances += (stored.max(value) - stored.min(value)).min(WORST_VALUE);
        }
        let mut lanes =
            distances.simd_le(worst).to_bitmask() & (u64::MAX >> LANES.saturating_sub(bucket.len() - first));
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            close.push((first + lane, distances.as_slice()[lane]));
            lanes &= lanes - 1;
        }
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; LANES] {
    std::array::from_fn(|lane| bytes.get(lane).copied().unwrap_or(0))
}

/// One window's nearest postings. What it ends with does not depend on the order they came in.
struct Nearest {
    wanted: usize,
    /// The least distance within which there are `wanted` postings, as far as is known.
    worst: u8,
    /// The number of postings at each distance, and at all up to `worst` together.
    counts: [u32; 256],
    within: usize,
    passages: Vec<Passage>,
}

impl Nearest {
    fn new(wanted: usize) -> Self {
        Self { wanted, worst: u8::MAX, counts: [0; 256], within: 0, passages: Vec::with_capacity(4 * wanted) }
    }

    /// Takes a passage that costs at most `worst`.
    fn push(&mut self, passage: Passage) {
        self.counts[passage.cost as usize] += 1;
        self.within += 1;
        self.passages.push(passage);
        while self.within - self.counts[usize::from(self.worst)] as usize >= self.wanted {
            self.within -= self.counts[usize::from(self.worst)] as usize;
            self.worst -= 1;
        }
    }

    /// The wanted number, and within reason whatever ties with the last of them.
    fn finish(mut self, view: &View) -> Vec<Passage> {
        self.passages.retain(|passage| passage.cost <= self.worst.into());
        let most = 4 * self.wanted;
        if self.passages.len() > most {
            self.passages.sort_by_cached_key(|passage| {
                (passage.cost, view.line_checksum(passage.line), passage.place())
            });
            self.passages.truncate(most);
        }
        self.passages
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::index::Posting;

    #[test]
    fn the_scan_finds_what_a_plain_one_does() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut vector = || -> [u8; DIMS] { std::array::from_fn(|_| rng.random_range(118..138)) };
        for rows in [1, 5, 63, 64, 65, 300] {
            let posting = |line| Posting { table: 0, hash: 0, line, span: 0, key: 0, vector: vector() };
            let (postings, wanted, worst) = ((0..rows).map(posting).collect::<Vec<_>>(), vector(), 75);
            let distance = |posting: &Posting| -> u8 {
                posting.vector.iter().zip(wanted).map(|(a, b)| a.abs_diff(b).min(WORST_VALUE)).sum()
            };
            let plain: Vec<_> =
                postings.iter().map(distance).enumerate().filter(|row| row.1 <= worst).collect();

            let mut bytes = Vec::new();
            Bucket::encode(&postings, &mut bytes);
            let bucket = Bucket::new(&bytes).expect("whole postings");
            for level in [Level::new(), Level::baseline()] {
                let mut close = Vec::new();
                dispatch!(level, simd => scan(simd, &bucket, &wanted, worst, &mut close));
                assert_eq!(close, plain);
            }
        }
    }
}
