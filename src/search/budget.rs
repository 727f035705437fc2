//! How much work each stage of a search may do.

use crate::store::View;

/// The postings of a collection of about two thousand tunes, which the first figures are for.
const SMALL_COLLECTION: f32 = 300_000.0;
/// Work grows as this power of the collection's size.
const GROWTH: f32 = 0.33;
const PROBES: f32 = 600.0;
const HITS: f32 = 2500.0;
const ALIGNED: f32 = 320.0;
/// Steps of colliding lines that a second look aligns in full.
const SWEPT_STEPS: f32 = 1_500_000.0;
/// The effort of a second look, against the first.
const SECOND: f32 = 2.0;
pub(super) fn second_look() -> f32 {
    SECOND
}
/// The fewest passages that are measured and ranked.
const LEAST_EXAMINED: usize = 32;

const EXAMINED_POWER: f32 = 2.3;

/// The limits of one look for one phrase.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget {
    /// Pairs of a window and a cell.
    pub probes: usize,
    /// Postings that are extended.
    pub hits: usize,
    /// Passages that are aligned.
    pub aligned: usize,
    /// Passages that are measured and ranked.
    pub examined: usize,
    /// Steps of lines that are aligned in full on a second look.
    pub swept_steps: usize,
}

impl Budget {
    /// The budget for a phrase of `steps`, in a query for the `top` songs.
    pub fn new(view: &View, effort: f32, top: usize, steps: usize) -> Self {
        let scale = effort * (view.live_postings() as f32 / SMALL_COLLECTION).max(1.0).powf(GROWTH);
        let examined = ((LEAST_EXAMINED as f32 * effort.powf(EXAMINED_POWER)) as usize)
            .next_multiple_of(32)
            .max(top.min(view.line_count() as usize) * 3 / 2);
        let aligned = ((ALIGNED * scale.powf(0.75)) as usize).next_multiple_of(LEAST_EXAMINED).max(examined);
        Self {
            probes: (PROBES * scale * (steps as f32 / 125.0).max(1.0)) as usize + 1,
            hits: ((HITS * scale) as usize).max(4 * aligned),
            aligned,
            examined,
            swept_steps: (SWEPT_STEPS * effort / SECOND) as usize,
        }
    }
}
