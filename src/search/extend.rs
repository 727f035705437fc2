//! Extends each hit to the whole phrase: a quick comparison in pieces, each free to slide a little.

use fearless_simd::{Level, dispatch, i8x16, prelude::*, u8x16};
use fearless_simd_macros::simd;

use super::Work;
use super::passage::Passage;
use super::phrase::Phrase;
use crate::Result;
use crate::contour::MARGIN;
use crate::store::View;

/// The offsets that a piece may slide to, one in each lane.
const SLIDES: usize = 2 * MARGIN;
/// Samples of the phrase in one piece.
const PIECE: usize = 3;
/// Steps of the phrase to one sample.
const STRIDE: usize = 2;
/// One sample costs at most this many levels.
const WORST_SAMPLE: u8 = 48;
/// The cost of sliding by a step from one piece to the next.
const SLIDE_COST: u8 = 8;
/// The cost of a sample that falls outside the song.
const OUTSIDE_COST: u8 = 30;
/// Contours are fetched this many at a time, so that their cache misses overlap.
const BATCH: usize = 32;

/// A step of the phrase and its pitch class.
type Sample = (f32, u8);

/// Gives each passage the cost of the whole phrase there, per 128 steps.
pub(super) fn score(view: &View, phrase: &Phrase, passages: &mut [Passage], work: &mut Work) -> Result<()> {
    let samples = samples(phrase);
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

/// The steadiest step of every [`STRIDE`].
fn samples(phrase: &Phrase) -> Vec<Sample> {
    let steadiest = |first: usize| {
        (first..phrase.len().min(first + STRIDE))
            .max_by(|&a, &b| phrase.steadiness[a].total_cmp(&phrase.steadiness[b]))
    };
    (0..phrase.len())
        .step_by(STRIDE)
        .filter_map(steadiest)
        .map(|step| (step as f32, phrase.classes[step]))
        .collect()
}

#[simd]
fn sliding_cost<S: Simd>(simd: S, samples: &[Sample], classes: &[u8], passage: &Passage) -> u32 {
    // Each lane holds its cost above the cheapest lane's, so that a byte is enough.
    let mut lanes = u8x16::splat(simd, 0);
    let mut total = 0;
    let origin = passage.origin + 0.5 - MARGIN as f32;
    for piece in samples.chunks(PIECE) {
        let mut cost = u8x16::splat(simd, 0);
        for &(step, class) in piece {
            let first = (origin + passage.pace * step) as i32;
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
