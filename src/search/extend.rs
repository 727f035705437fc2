//! Extends each hit to the whole phrase: a quick comparison in pieces, each free to slide a little.

use fearless_simd::{Level, dispatch, i8x16, prelude::*, u8x16};
use fearless_simd_macros::simd;

use super::Work;
use super::passage::Passage;
use super::phrase::Phrase;
use crate::Result;
use crate::contour::{MARGIN, level_of};
use crate::store::View;

/// The offsets that a piece may slide to, one in each lane.
const SLIDES: usize = 2 * MARGIN;
/// Samples of the phrase in one piece. A sample stands for two steps.
const PIECE: usize = 3;
/// One sample costs at most this many levels.
const WORST_SAMPLE: u8 = 34;
/// The cost of sliding by a step from one piece to the next.
const SLIDE_COST: u8 = 5;
/// The cost of a sample that falls outside the song.
const OUTSIDE_COST: u8 = 24;
/// Contours are fetched this many at a time, so that their cache misses overlap.
const BATCH: usize = 32;

/// Gives each passage the cost of the whole phrase there.
pub(super) fn score(view: &View, phrase: &Phrase, passages: &mut [Passage], work: &mut Work) -> Result<()> {
    view.prefetch_contours(passages.iter().map(|passage| passage.line));
    let samples = phrase.coarse().classes;
    let level = Level::new();
    let mut lines = Vec::with_capacity(BATCH);
    for batch in passages.chunks_mut(BATCH) {
        lines.clear();
        for passage in &*batch {
            lines.push(view.contour(passage.line)?.classes());
        }
        let middle = phrase.len() as f32 / 2.0;
        let touched = batch.iter().zip(&lines).flat_map(|(passage, classes)| {
            [0.0, middle, 2.0 * middle]
                .map(|step| classes[(passage.at(step) as usize).min(classes.len() - 1)])
        });
        std::hint::black_box(touched.fold(0, |all, class| all | class));
        for (passage, classes) in batch.iter_mut().zip(&lines) {
            passage.cost = dispatch!(level, simd => sliding_cost(simd, &samples, classes, passage));
            work.bytes_read += (passage.pace * phrase.len() as f32) as u64;
        }
    }
    Ok(())
}

/// Passages from the first note of each of `lines`, at several tempos, each in its mean key.
pub(super) fn starts(view: &View, phrase: &Phrase, lines: &[u32]) -> Result<Vec<Passage>> {
    const PACES: [f32; 9] = [0.55, 0.66, 0.78, 0.9, 1.04, 1.2, 1.4, 1.65, 1.95];
    const KEY_STRIDE: usize = 4;
    let rows = || (0..phrase.len()).step_by(KEY_STRIDE);
    let hummed: i32 = rows().map(|row| i32::from(level_of(phrase.steps()[row].pitch))).sum();
    let mut passages = Vec::with_capacity(lines.len() * PACES.len());
    for &line in lines {
        let contour = view.contour(line)?;
        passages.extend(PACES.map(|pace| {
            let passage = Passage { line, origin: MARGIN as f32, pace, key: 0, cost: 0 };
            let level =
                |row: usize| contour.level((passage.at(row as f32) as usize).min(contour.steps() - 1));
            let written: i32 = rows().map(|row| i32::from(level(row))).sum();
            Passage { key: ((hummed - written) / rows().len() as i32) as u8, ..passage }
        }));
    }
    Ok(passages)
}

#[simd]
fn sliding_cost<S: Simd>(simd: S, samples: &[u8], classes: &[u8], passage: &Passage) -> u32 {
    // Each lane holds its cost above the cheapest lane's, so that a byte is enough.
    let mut lanes = u8x16::splat(simd, 0);
    let mut total = 0;
    let mut position = passage.at(-1.5) + 0.5 - MARGIN as f32;
    for piece in samples.chunks(PIECE) {
        let mut cost = u8x16::splat(simd, 0);
        for &class in piece {
            position += 2.0 * passage.pace;
            let first = position as i32;
            let inside = first.clamp(0, (classes.len() - SLIDES) as i32);
            if first.abs_diff(inside) > MARGIN as u32 {
                total += u32::from(OUTSIDE_COST);
                continue;
            }
            let song = u8x16::from_slice(simd, &classes[inside as usize..][..SLIDES]);
            let error: i8x16<S> = (song - class.wrapping_sub(passage.key)).cast_signed();
            cost += error.unsigned_abs().min(WORST_SAMPLE);
        }
        let by_one = lanes.shift_elements_left::<1>(u8::MAX).min(lanes.shift_elements_right::<1>(u8::MAX));
        let by_two = lanes.shift_elements_left::<2>(u8::MAX).min(lanes.shift_elements_right::<2>(u8::MAX));
        let slid = by_one.saturating_add(SLIDE_COST).min(by_two.saturating_add(2 * SLIDE_COST));
        lanes = lanes.min(slid).saturating_add(cost);
        let least = lanes.reduce_min();
        lanes -= least;
        total += u32::from(least);
    }
    total
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The cheapest way to give each piece a slide, for a passage well inside its line at a pace of 1.
    fn plain(samples: &[u8], classes: &[u8], origin: usize, key: u8) -> u32 {
        let mut costs = [0; SLIDES];
        for (number, piece) in samples.chunks(PIECE).enumerate() {
            costs = std::array::from_fn(|slide| {
                let reachable = (0..SLIDES).filter(|from| from.abs_diff(slide) <= 2);
                let before = reachable
                    .map(|from| costs[from] + (from.abs_diff(slide) * usize::from(SLIDE_COST)) as u32);
                let errors = (number * PIECE..).zip(piece).map(|(sample, class)| {
                    let heard = classes[origin + 2 * sample + 1 + slide - MARGIN];
                    u32::from(
                        (class.wrapping_sub(key).wrapping_sub(heard) as i8).unsigned_abs().min(WORST_SAMPLE),
                    )
                });
                before.min().unwrap_or(0) + errors.sum::<u32>()
            });
        }
        costs.into_iter().min().unwrap_or(0)
    }

    #[test]
    fn the_sliding_cost_is_that_of_a_plain_search() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..50 {
            let classes: Vec<u8> = (0..50).flat_map(|_| [rng.random::<u8>(); 5]).collect();
            let (origin, key) = (rng.random_range(20..60), rng.random());
            let hummed = |sample: usize| classes[origin + 2 * sample + sample / 9].wrapping_add(key);
            let samples: Vec<u8> =
                (0..61).map(|sample| hummed(sample).wrapping_add(rng.random_range(0..20))).collect();
            let passage = Passage { line: 0, origin: origin as f32, pace: 1.0, key, cost: 0 };
            for level in [Level::new(), Level::baseline()] {
                let cost = dispatch!(level, simd => sliding_cost(simd, &samples, &classes, &passage));
                assert_eq!(cost, plain(&samples, &classes, origin, key));
            }
        }
    }
}
