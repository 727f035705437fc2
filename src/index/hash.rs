//! One hash table: E2LSH whose projections and cuts are fitted to melodies.
//!
//! Each bit of the band hash halves the interval that one projection lies in, at the median of
//! real melodies, so buckets fill evenly at every depth. Bits that a singer's errors seldom flip
//! come first.

use serde::{Deserialize, Serialize};

use super::{DIMS, Shape};

/// A direction in which vectors are measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    pub weights: [i16; DIMS],
    /// Ascending quantiles of the projection: one fewer than a power of two.
    pub cuts: Vec<i32>,
    /// A song's projection is expected at `slope * hummed + offset`,
    pub slope: f32,
    pub offset: f32,
    /// give or take this scale of a logistic distribution.
    pub spread: f32,
}

impl Axis {
    pub fn project(&self, vector: &[u8; DIMS]) -> i32 {
        self.weights.iter().zip(vector).map(|(&weight, &value)| i32::from(weight) * i32::from(value)).sum()
    }

    /// The most bits that the axis gives.
    pub fn bits(&self) -> u32 {
        (self.cuts.len() + 1).ilog2()
    }
}

/// A segment shape with its hash function.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    pub shape: Shape,
    pub axes: Vec<Axis>,
    /// For each bit of the hash, from the highest, the axis that it halves.
    pub bit_axes: Vec<u8>,
}

/// A table's hash function, laid out for hashing many vectors.
pub(crate) struct Hasher<'a> {
    axes: &'a [Axis],
    /// For each axis and each of its intervals, the bits that it sets.
    codes: Vec<Vec<u32>>,
}

impl<'a> Hasher<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self {
            axes: &table.axes,
            codes: (0..table.axes.len()).map(|axis| table.codes(axis, u32::BITS)).collect(),
        }
    }

    pub fn hash(&self, vector: &[u8; DIMS]) -> u32 {
        self.axes.iter().zip(&self.codes).fold(0, |hash, (axis, codes)| {
            let projection = axis.project(vector);
            hash | codes[axis.cuts.iter().filter(|&&cut| cut <= projection).count()]
        })
    }
}

impl Table {
    /// The hash bits of each interval that `axis` has within the first `depth` bits.
    pub fn codes(&self, axis: usize, depth: u32) -> Vec<u32> {
        let mut codes = vec![0];
        for (bit, _) in (0..depth).zip(&self.bit_axes).filter(|&(_, &halved)| usize::from(halved) == axis) {
            codes = codes.iter().flat_map(|&code| [code, code | 1 << (31 - bit)]).collect();
        }
        codes
    }
}
