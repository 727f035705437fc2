//! Recursive alignment: stretch the phrase evenly over the passage, then halve it, find the best
//! place in the song for the cut, and do the same to each half.
//!
//! Unlike DTW it cannot bend the rhythm within a part, so it tells apart tunes that differ in rhythm.

use std::ops::Range;

/// The number of times that the phrase is halved.
pub(super) const DEPTH: usize = 3;
/// The cut is tried at this many places on each side of the even one,
const CUTS_EACH_SIDE: i32 = 3;
/// this share of the passage apart.
const CUT_SPACING: f32 = 0.04;
/// One step's error counts for at most this many levels.
const WORST_ERROR: u8 = 53;

/// The mean error in levels after each halving, from none to [`DEPTH`].
///
/// `hum` and `song` are pitch classes in the same key, and the hum is laid over `span` of the song.
pub(super) fn errors(hum: &[u8], song: &[u8], span: Range<f32>) -> [f32; DEPTH + 1] {
    let mut totals = [0; DEPTH + 1];
    totals[0] = stretched(hum, song, &span);
    halve(hum, song, span, &mut totals[1..]);
    totals.map(|total| total as f32 / hum.len() as f32)
}

fn halve(hum: &[u8], song: &[u8], span: Range<f32>, totals: &mut [u32]) {
    let Some((total, deeper)) = totals.split_first_mut() else { return };
    let (front, back) = hum.split_at(hum.len() / 2);
    let even = front.len() as f32 / hum.len().max(1) as f32;
    let cuts = (-CUTS_EACH_SIDE..=CUTS_EACH_SIDE)
        .map(|side| span.start + (span.end - span.start) * (even + side as f32 * CUT_SPACING));
    let cost =
        |cut: f32| stretched(front, song, &(span.start..cut)) + stretched(back, song, &(cut..span.end));
    let Some((cost, cut)) = cuts.map(|cut| (cost(cut), cut)).min_by_key(|tried| tried.0) else { return };
    *total += cost;
    halve(front, song, span.start..cut, deeper);
    halve(back, song, cut..span.end, deeper);
}

/// The error in levels between two pitch classes.
pub(super) fn error(a: u8, b: u8) -> u32 {
    (a.wrapping_sub(b) as i8).unsigned_abs().min(WORST_ERROR).into()
}

/// The error of `hum` stretched evenly over `span`.
fn stretched(hum: &[u8], song: &[u8], span: &Range<f32>) -> u32 {
    const ONE: f32 = 65536.0;
    let pace = (span.end - span.start).max(0.0) / hum.len().max(1) as f32;
    let (mut position, stride) = (((span.start + pace / 2.0) * ONE) as usize, (pace * ONE) as usize);
    let errors = hum.iter().map(|class| {
        let heard = song[(position >> 16).min(song.len() - 1)];
        position += stride;
        error(*class, heard)
    });
    errors.sum()
}
