//! The stored form of a line: a coarser contour that the search reads in place.

use crate::melody::{FRAME_S, Line, Origin, median};

/// Seconds from one step of a contour to the next.
pub const STEP_S: f64 = 2.0 * FRAME_S;

/// Pitch levels to a semitone.
pub(crate) const LEVELS_PER_SEMITONE: f32 = 4.0;

const HEADER_BYTES: usize = 3;
const MIDDLE_LEVEL: f32 = 128.0;

/// The mark of a step that sounds.
pub(crate) const VOICED: u8 = 1;
/// The mark of a step where a note begins.
pub(crate) const ONSET: u8 = 2;

/// A stored line: a header, a pitch level for each step, then the marks of each step.
#[derive(Debug, Clone, Copy)]
pub struct Contour<'a> {
    bytes: &'a [u8],
}

impl<'a> Contour<'a> {
    /// The bytes of `line`, which is number `rank` among its melody's lines.
    pub fn encode(line: &Line, rank: usize) -> Vec<u8> {
        let mut voiced: Vec<f32> = line.pitch.iter().copied().filter(|&pitch| pitch > 0.0).collect();
        let mut held = voiced.first().copied().unwrap_or(0.0);
        let middle = median(&mut voiced).unwrap_or(0.0).round();
        let mut bytes = vec![u8::from(line.origin == Origin::Tracked), rank as u8, middle as u8];
        let mut marks = Vec::new();
        for (pitch, onset) in line.pitch.chunks(2).zip(line.onset.chunks(2)) {
            let sounding = pitch.iter().rfind(|&&pitch| pitch > 0.0);
            held = sounding.copied().unwrap_or(held);
            bytes.push(((held - middle) * LEVELS_PER_SEMITONE + MIDDLE_LEVEL).round() as u8);
            marks.push(
                VOICED * u8::from(sounding.is_some())
                    + ONSET * u8::from(onset.iter().any(|&onset| onset > 0.5)),
            );
        }
        bytes.extend(marks);
        bytes
    }

    /// Views stored bytes; `None` unless they have a contour's length.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        bytes.len().checked_sub(HEADER_BYTES)?.is_multiple_of(2).then_some(Self { bytes })
    }

    /// The stored bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The pitch level of each step. A rest holds the level before it.
    pub(crate) fn levels(&self) -> &'a [u8] {
        &self.bytes[HEADER_BYTES..][..(self.bytes.len() - HEADER_BYTES) / 2]
    }

    /// The marks of each step.
    pub(crate) fn marks(&self) -> &'a [u8] {
        &self.bytes[HEADER_BYTES + self.levels().len()..]
    }

    /// The line that the contour stands for, to the contour's precision.
    pub fn to_line(&self) -> Line {
        let pitch =
            |level: u8| f32::from(self.bytes[2]) + (f32::from(level) - MIDDLE_LEVEL) / LEVELS_PER_SEMITONE;
        let steps = self.levels().iter().zip(self.marks());
        Line {
            origin: if self.bytes[0] == 0 { Origin::Notated } else { Origin::Tracked },
            pitch: steps
                .flat_map(|(&level, marks)| [if marks & VOICED == 0 { 0.0 } else { pitch(level) }; 2])
                .collect(),
            onset: self.marks().iter().flat_map(|marks| [f32::from(marks & ONSET != 0), 0.0]).collect(),
        }
    }
}
