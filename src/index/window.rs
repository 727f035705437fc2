//! The stretches of a hum that may be a song's segments.
//!
//! Singers drop and add notes, and a glide may or may not be one, so the hum is read in several
//! ways and cut at several lengths.

use super::segment::{Outline, Segment};
use super::{IndexParams, Shape};
use crate::contour::{Sensitivity, Trace, changes, level_of};

/// How much less likely a window is for each note that it has more than the table's segments,
const EXTRA_NOTE: f32 = 0.3;
/// and for each that it has fewer.
const MISSED_NOTE: f32 = 0.4;
const OTHER_READING: f32 = 0.5;
const NOTES_WEIGHT: f32 = 1.5;
const FINE_COST: f32 = 0.4;
const FINE_INTERVAL: f32 = 0.45;
const COARSE_COST: f32 = 3.0;
const COARSE_INTERVAL: f32 = 0.9;
const MASK: u32 = 65535;
const SLACK: usize = 2;
const FIRST_WEIGHT: f32 = 1.0;

/// A stretch of the hum, to look up in one table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Window {
    pub table: u8,
    pub segment: Segment,
    /// The chance, up to a common factor, that the song has this very segment. At most 1.
    pub weight: f32,
}

impl IndexParams {
    /// The windows of a hum, for all tables.
    pub(crate) fn windows(&self, hum: &Trace) -> Vec<Window> {
        let readings = [
            (Sensitivity::USUAL, 1.0),
            (Sensitivity { cost: FINE_COST, interval: FINE_INTERVAL }, OTHER_READING),
            (Sensitivity { cost: COARSE_COST, interval: COARSE_INTERVAL }, OTHER_READING),
        ];
        let levels: Vec<i32> = hum.steps.iter().map(|step| level_of(step.pitch).into()).collect();
        let mut windows = Vec::new();
        for (sensitivity, reading_weight) in readings {
            let outline =
                Outline::new(levels.clone(), changes(hum, sensitivity), |step| hum.steps[step].voiced);
            for (table, shape) in
                (0..).zip(self.tables.iter().map(|table| table.shape)).filter(|t| MASK >> t.0 & 1 == 1)
            {
                for (notes, weight) in note_counts(shape, outline.notes()) {
                    windows.extend((0..=outline.notes() - notes).map(|first| Window {
                        table,
                        segment: shape.segment(&outline, first, notes),
                        weight: reading_weight * weight * if first == 0 { FIRST_WEIGHT } else { 1.0 },
                    }));
                }
            }
        }
        windows.sort_by_key(|window| (window.table, window.segment));
        windows.dedup_by(|window, kept| {
            let same = (window.table, window.segment) == (kept.table, kept.segment);
            kept.weight += if same { window.weight } else { 0.0 };
            same
        });
        let heaviest = windows.iter().map(|window| window.weight).fold(0.0, f32::max);
        windows.iter_mut().for_each(|window| window.weight /= heaviest);
        windows
    }
}

/// The lengths in notes at which a hum of `available` notes is cut, each with its weight.
fn note_counts(shape: Shape, available: usize) -> impl Iterator<Item = (usize, f32)> {
    let wanted = shape.notes();
    let (slack, weight) = match shape {
        Shape::Timed(_) => (SLACK, 1.0),
        Shape::Notes(_) => (0, NOTES_WEIGHT),
    };
    (wanted.saturating_sub(slack).min(available).max(1)..=(wanted + slack).min(available)).map(move |notes| {
        let factor = if notes > wanted { EXTRA_NOTE } else { MISSED_NOTE };
        (notes, weight * factor.powi(notes.abs_diff(wanted) as i32))
    })
}
