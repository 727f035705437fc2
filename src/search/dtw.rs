//! Dynamic time warping of one phrase against many stretches of song, one in each vector lane.
//!
//! Each step of the phrase stays on a column of the song, moves to the next or skips one. A path
//! carries its own running estimate of the key, so one pass serves any key and follows a drift.
//! Pitch classes fill 16 bits, so a difference wraps around the octave by itself.

use fearless_simd::{Level, dispatch, i16x32, prelude::*, u16x32};
use fearless_simd_macros::simd;

use super::phrase::Phrase;
use crate::contour::{Contour, ONSET, VOICED};

pub(super) const LANES: usize = 32;

/// A step's pitch error costs at most this many levels, times its weight.
const WORST_ERROR: u16 = 56;
/// An error within this many levels is free.
const FREE_ERROR: u16 = 0;
/// The weights of a step in a glide, in a steady note and in a rest.
const GLIDE_WEIGHT: f32 = 1.0;
const STEADY_WEIGHT: f32 = 4.0;
const REST_WEIGHT: u16 = 1;
/// The cost of leaving the diagonal while the hum sounds, and while it rests.
const STAY_COST: u16 = 40;
const SKIP_COST: u16 = 40;
const REST_WARP_COST: u16 = 16;
/// The cost of a sure onset of the hum for each column between it and the song's nearest,
const ONSET_COST: f32 = 25.0;
/// up to this many.
const ONSET_REACH: u16 = 3;
/// The cost, for each column, of a first step that is away from an onset of the song.
const START_COST: u16 = 40;
/// The key follows an error of at most this many levels,
const WORST_DRIFT: i16 = 24;
/// and moves by one part in two to this power of it.
const DRIFT_SHIFT: u32 = 4;
const SURE_KEY: f32 = 8.0;

type Lanes = [u16; LANES];
/// Columns before the song's first, which no path can be in.
const WALL: usize = 2;

/// One column of every lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column {
    class: Lanes,
    onset_distance: Lanes,
    cost: Lanes,
    key: Lanes,
}

const BLANK: Column = Column {
    class: [0; LANES],
    onset_distance: [ONSET_REACH; LANES],
    cost: [u16::MAX; LANES],
    key: [0; LANES],
};

/// What one step of the phrase brings to the alignment.
struct Row {
    class: u16,
    weight: u16,
    onset_cost: u16,
    stay_cost: u16,
    skip_cost: u16,
    /// `None` where the step says nothing of the key.
    drift_shift: Option<u32>,
}

/// The columns that a path may be in.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// Step `i` may be in `i..i + width`, and each lane was given its key.
    Band { width: usize },
    /// Any step may be in any of this many columns, in any key.
    Anywhere { columns: usize },
}

/// A phrase ready to be aligned, with the buffers of one pass.
pub(super) struct Warper {
    rows: Vec<Row>,
    reach: Reach,
    columns: Vec<Column>,
    /// For each row and column, the lanes that stayed and the lanes that skipped.
    moves: Vec<[u32; 2]>,
}

impl Warper {
    pub fn new(phrase: &Phrase, reach: Reach) -> Self {
        let (width, columns, mut evidence) = match reach {
            Reach::Band { width } => (width, phrase.len() + width, SURE_KEY),
            Reach::Anywhere { columns } => (columns, columns, 1.0),
        };
        let rows = phrase.steps().iter().zip(&phrase.classes).zip(&phrase.steadiness).enumerate();
        let rows = rows.map(|(at, ((step, &class), &steadiness))| {
            evidence += steadiness;
            let weight = (GLIDE_WEIGHT + (STEADY_WEIGHT - GLIDE_WEIGHT) * steadiness).round() as u16;
            Row {
                class: u16::from(class) << 8,
                weight: if step.voiced { weight } else { REST_WEIGHT },
                onset_cost: if at == 0 { START_COST } else { (ONSET_COST * step.onset * step.onset) as u16 },
                stay_cost: if step.voiced { STAY_COST } else { REST_WARP_COST },
                skip_cost: if step.voiced { SKIP_COST } else { REST_WARP_COST },
                drift_shift: (steadiness > 0.3).then(|| (evidence.log2() as u32).min(DRIFT_SHIFT)),
            }
        });
        Self {
            rows: rows.collect(),
            reach,
            columns: vec![BLANK; WALL + columns],
            moves: vec![[0; 2]; phrase.len() * width],
        }
    }

    /// The number of columns in each lane.
    pub fn columns(&self) -> usize {
        self.columns.len() - WALL
    }

    /// Fills `columns` of a lane, each with the step of `contour` that `step_of` gives for it.
    pub fn load(
        &mut self,
        lane: usize,
        columns: std::ops::Range<usize>,
        contour: Contour<'_>,
        key: u8,
        step_of: impl Fn(usize) -> usize,
    ) {
        let (classes, marks) = (contour.classes(), contour.marks());
        let mut last_step = step_of(columns.start).saturating_sub(1);
        let mut distance = ONSET_REACH;
        let first_class = self.rows[0].class;
        let given_key = matches!(self.reach, Reach::Band { .. }).then_some(u16::from(key) << 8);
        let loaded = &mut self.columns[WALL + columns.start..WALL + columns.end];
        for (at, column) in columns.zip(&mut *loaded) {
            let step = step_of(at);
            let passed = marks[last_step + 1..=step.max(last_step)].iter().fold(0, |all, marks| all | marks);
            distance = if passed & ONSET != 0 { 0 } else { ONSET_REACH.min(distance + 1) };
            last_step = step;
            column.class[lane] = u16::from(classes[step]) << 8;
            column.onset_distance[lane] = distance;
            column.key[lane] = given_key.unwrap_or(first_class.wrapping_sub(column.class[lane]));
        }
        let _ = VOICED;
    }

    /// Aligns the phrase with every lane.
    pub fn run(&mut self) {
        dispatch!(Level::new(), simd => warp(simd, &self.rows, self.reach, &mut self.columns, &mut self.moves));
    }

    /// The cost and column of the cheapest path of `lane` that ends in `columns`.
    pub fn best_end(&self, lane: usize, columns: std::ops::Range<usize>) -> (u16, usize) {
        let (first, width) = self.reach.of_row(self.rows.len() - 1);
        let ends = columns.start.max(first)..columns.end.min(first + width);
        ends.map(|column| (self.columns[WALL + column].cost[lane], column)).min().unwrap_or((u16::MAX, first))
    }

    /// The column of each step on the path of `lane` that ends in `column`.
    pub fn path(&self, lane: usize, mut column: usize) -> Vec<usize> {
        let mut path = vec![0; self.rows.len()];
        for (row, on_path) in path.iter_mut().enumerate().rev() {
            let (first, width) = self.reach.of_row(row);
            column = column.clamp(first, first + width - 1);
            *on_path = column;
            let [stayed, skipped] =
                self.moves[row * width + column - first].map(|lanes| lanes >> lane & 1 == 1);
            column = column.saturating_sub(if skipped { 2 } else { usize::from(!stayed) });
        }
        path
    }
}

impl Reach {
    /// The first column of `row`, and the number of its columns.
    fn of_row(self, row: usize) -> (usize, usize) {
        match self {
            Self::Band { width } => (row, width),
            Self::Anywhere { columns } => (0, columns),
        }
    }
}

#[simd]
fn warp<S: Simd>(simd: S, rows: &[Row], reach: Reach, columns: &mut [Column], moves: &mut [[u32; 2]]) {
    let load = |lanes: &Lanes| u16x32::load_array_ref(simd, lanes);
    let width = reach.of_row(0).1;

    // The song's onsets were measured from behind only; a hum's onset may also come early.
    let mut ahead = u16x32::splat(simd, ONSET_REACH);
    for (at, column) in columns.iter_mut().enumerate().rev() {
        ahead = (ahead + 1).min(load(&column.onset_distance));
        ahead.store_array(&mut column.onset_distance);
        column.cost = [if (WALL..WALL + width).contains(&at) { 0 } else { u16::MAX }; LANES];
    }

    for (number, (row, moves)) in rows.iter().zip(moves.chunks_exact_mut(width)).enumerate() {
        let first = reach.of_row(number).0;
        let columns = &mut columns[first..first + WALL + width];
        let state = |column: &Column| (load(&column.cost), load(&column.key));
        let (mut two_back, mut one_back) = (state(&columns[0]), state(&columns[1]));
        columns[1].cost = [u16::MAX; LANES];
        let (worst_drift, drift_shift) = row
            .drift_shift
            .map_or((0, 0), |shift| (if shift < 3 { 96 << 8 } else { WORST_DRIFT << 8 }, shift));
        // The first row has no row before it, so every path stays where it starts.
        let (stay_cost, advance_cost, skip_cost) =
            if number == 0 { (0, 1, 1) } else { (row.stay_cost, 0, row.skip_cost) };
        for (column, moves) in columns[WALL..].iter_mut().zip(moves) {
            let here = state(column);
            let (stay, advance, skip) = (
                here.0.saturating_add(stay_cost),
                one_back.0.saturating_add(advance_cost),
                two_back.0.saturating_add(skip_cost),
            );
            let stayed = stay.simd_lt(advance);
            let cheaper = stay.min(advance);
            let skipped = skip.simd_lt(cheaper);
            let key = skipped.select(two_back.1, stayed.select(here.1, one_back.1));
            *moves = [stayed.to_bitmask() as u32, skipped.to_bitmask() as u32];

            let error: i16x32<S> = (u16x32::splat(simd, row.class) - load(&column.class) - key).cast_signed();
            let pitch_cost =
                (error.unsigned_abs() >> 8).saturating_sub(FREE_ERROR).min(WORST_ERROR) * row.weight;
            let step_cost = pitch_cost + load(&column.onset_distance) * row.onset_cost;
            skip.min(cheaper).saturating_add(step_cost).store_array(&mut column.cost);
            let drift = error.max(-worst_drift).min(worst_drift) >> drift_shift;
            (key + drift.cast_unsigned()).store_array(&mut column.key);
            (two_back, one_back) = (one_back, here);
        }
    }
}
