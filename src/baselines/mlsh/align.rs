//! The distance between two pitch vectors: the best shift, transposition and scale, then recursive
//! alignment, which gives each half of the query a scale and a small shift of its own.
//!
//! A query is a few runs of one note, so its product with a song takes one step for each run, given the
//! song's running sums. The shifts lie in vector lanes.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::vectors::VECTOR_FRAMES;

/// The most frames by which a query is shifted, either way.
const WIDEST_SHIFT: usize = 25;
/// The most semitones by which it is transposed, once both means are out.
const WIDEST_TRANSPOSITION: f32 = 5.0;
/// The song's frames to one of the query's.
const SCALES: [f32; 8] = [0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4];
/// The paper's r: how many times the query is halved.
const DEPTH: usize = 2;
/// The most frames by which a half is shifted.
const HALF_SHIFT: usize = 7;

const LANES: usize = 16;
/// How far an alignment may read past a song's last note.
const OVERHANG: usize = 3 * VECTOR_FRAMES;

/// The running sums of a song's notes and of their squares, with its first and last notes held.
/// They may wrap, since only differences are used.
pub(super) struct Sums {
    notes: Vec<i32>,
    squares: Vec<i32>,
}

impl Sums {
    pub fn new(notes: &[u8]) -> Self {
        let held = |note: Option<&u8>, frames| vec![note.copied().unwrap_or(0); frames];
        let padded = [&held(notes.first(), WIDEST_SHIFT), notes, &held(notes.last(), OVERHANG)].concat();
        let mut sums = Self { notes: vec![0; padded.len()], squares: vec![0; padded.len()] };
        let mut so_far = (0_i32, 0_i32);
        for ((sum, square), note) in
            sums.notes.iter_mut().zip(&mut sums.squares).zip(padded.into_iter().map(i32::from))
        {
            (*sum, *square) = so_far;
            so_far = (sum.wrapping_add(note), square.wrapping_add(note * note));
        }
        sums
    }
}

/// A part of the query at one scale.
struct Stretch {
    /// Its frames in the song.
    len: usize,
    /// The query's frames to one of those.
    weight: f32,
    /// Each frame where the note changes, and by how much it falls. The notes around the part are 0.
    falls: Vec<(usize, i32)>,
    sum: i32,
    squares: i32,
}

impl Stretch {
    fn new(notes: &[u8], scale: f32) -> Self {
        let len = ((notes.len() as f32 * scale).round() as usize).max(1);
        let note = |frame: usize| {
            notes.get((2 * frame + 1) * notes.len() / (2 * len)).map_or(0, |&note| i32::from(note))
        };
        let fall = |frame: usize| (frame, frame.checked_sub(1).map_or(0, note) - note(frame));
        Self {
            len,
            weight: notes.len() as f32 / len as f32,
            falls: (0..=len).map(fall).filter(|fall| fall.1 != 0).collect(),
            sum: (0..len).map(note).sum(),
            squares: (0..len).map(|frame| note(frame).pow(2)).sum(),
        }
    }

    /// For a place in each lane, from `at`: the squared error, and the key in `keys` that makes it least.
    #[inline(always)]
    fn errors<S: Simd>(&self, simd: S, song: &Sums, at: usize, keys: [f32; 2]) -> [f32x16<S>; 2] {
        let [notes, squares] =
            [&song.notes[at..][..self.len + LANES], &song.squares[at..][..self.len + LANES]];
        let mut product = i32x16::splat(simd, 0);
        for &(frame, fall) in &self.falls {
            product += lanes(simd, notes, frame) * fall;
        }
        let gap: f32x16<S> = (lanes(simd, notes, self.len) - lanes(simd, notes, 0) - self.sum).to_float();
        let error: f32x16<S> = (lanes(simd, squares, self.len) - lanes(simd, squares, 0) - product - product
            + self.squares)
            .to_float();
        let len = self.len as f32;
        let key = (gap * len.recip()).max(keys[0]).min(keys[1]);
        [(error - key * (gap + gap - key * len)) * self.weight, key]
    }
}

#[inline(always)]
fn lanes<S: Simd>(simd: S, sums: &[i32], first: usize) -> i32x16<S> {
    i32x16::from_slice(simd, &sums[first..first + LANES])
}

/// A part of the query at every scale, with its halves.
struct Part {
    stretches: [Stretch; SCALES.len()],
    halves: Option<Box<[Part; 2]>>,
}

impl Part {
    fn new(notes: &[u8], depth: usize) -> Self {
        let (front, back) = notes.split_at(notes.len() / 2);
        let halves = (depth > 0).then(|| Box::new([front, back].map(|half| Self::new(half, depth - 1))));
        Self { stretches: SCALES.map(|scale| Stretch::new(notes, scale)), halves }
    }

    /// The least error over every scale, every key in `keys` and every start in `starts`.
    #[inline(always)]
    fn best_fit<S: Simd>(&self, simd: S, song: &Sums, starts: Range<usize>, keys: [f32; 2]) -> Fit {
        let mut best = Fit { error: f32::INFINITY, frames: 0..0, key: 0.0 };
        for first in starts.clone().step_by(LANES) {
            let [mut least, mut best_keys] = [f32x16::splat(simd, f32::INFINITY); 2];
            let mut lens = i32x16::splat(simd, 0);
            for stretch in &self.stretches {
                let [errors, keys] = stretch.errors(simd, song, first, keys);
                let is_closer = errors.simd_lt(least);
                least = is_closer.select(errors, least);
                best_keys = is_closer.select(keys, best_keys);
                lens = is_closer.select(i32x16::splat(simd, stretch.len as i32), lens);
            }
            let is_wanted = i32x16::from_fn(simd, |lane| lane as i32).simd_lt((starts.end - first) as i32);
            let least = is_wanted.select(least, f32x16::splat(simd, f32::INFINITY));
            let error = least.reduce_min();
            if error < best.error {
                let lane = least.simd_eq(error).to_bitmask().trailing_zeros() as usize;
                best = Fit {
                    error,
                    frames: first + lane..first + lane + lens[lane] as usize,
                    key: best_keys[lane],
                };
            }
        }
        best
    }
}

/// Where a part of the query lies in the song, and its squared error there.
struct Fit {
    error: f32,
    frames: Range<usize>,
    key: f32,
}

/// A query vector, ready to be aligned with many songs.
pub(super) struct Aligner {
    whole: Part,
    frames: f32,
    mean: f32,
    spread: f32,
    level: Level,
}

impl Aligner {
    pub fn new(notes: &[u8]) -> Self {
        let frames = notes.len() as f32;
        let mean = notes.iter().copied().map(f32::from).sum::<f32>() / frames;
        let spread =
            (notes.iter().map(|&note| (f32::from(note) - mean).powi(2)).sum::<f32>() / frames).sqrt();
        Self { whole: Part::new(notes, DEPTH), frames, mean, spread, level: Level::new() }
    }

    /// The query's distance from a flat line.
    pub fn spread(&self) -> f32 {
        self.spread
    }

    /// The distance to the song's vector at `start`, and the song's notes that the query then covers.
    ///
    /// It is the Euclidean distance over the root of the query's length, so it is in semitones.
    pub fn align(&self, song: &Sums, start: usize) -> (f32, Range<usize>) {
        let vector = &song.notes[start + WIDEST_SHIFT..];
        let key = vector[VECTOR_FRAMES].wrapping_sub(vector[0]) as f32 / VECTOR_FRAMES as f32 - self.mean;
        let keys = [key - WIDEST_TRANSPOSITION, key + WIDEST_TRANSPOSITION];
        let fit = dispatch!(self.level, simd => fit(simd, &self.whole, song, start, keys));
        let unpadded = |frame: usize| frame.saturating_sub(WIDEST_SHIFT);
        ((fit.error.max(0.0) / self.frames).sqrt(), unpadded(fit.frames.start)..unpadded(fit.frames.end))
    }
}

#[simd]
fn fit<S: Simd>(simd: S, query: &Part, song: &Sums, first: usize, keys: [f32; 2]) -> Fit {
    refine(simd, query, song, query.best_fit(simd, song, first..first + 2 * WIDEST_SHIFT + 1, keys))
}

/// Improves on `whole`, the fit of `part` at one scale, by fitting one half and then the other after it.
#[simd]
fn refine<S: Simd>(simd: S, part: &Part, song: &Sums, whole: Fit) -> Fit {
    let Some([front, back]) = part.halves.as_deref() else { return whole };
    let front = fit_half(simd, front, song, whole.frames.start, whole.key);
    let back = fit_half(simd, back, song, front.frames.end, whole.key);
    let error = front.error + back.error;
    if error < whole.error {
        Fit { error, frames: front.frames.start..back.frames.end, ..whole }
    } else {
        whole
    }
}

#[simd]
fn fit_half<S: Simd>(simd: S, half: &Part, song: &Sums, at: usize, key: f32) -> Fit {
    let starts = at.saturating_sub(HALF_SHIFT)..at + HALF_SHIFT + 1;
    refine(simd, half, song, half.best_fit(simd, song, starts, [key; 2]))
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn tune(seed: u64) -> Vec<u8> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0..50).flat_map(|_| vec![rng.random_range(55..70); rng.random_range(6..14)]).collect()
    }

    fn resampled(notes: &[u8], len: usize) -> Vec<u8> {
        (0..len).map(|frame| notes[(2 * frame + 1) * notes.len() / (2 * len)]).collect()
    }

    #[test]
    fn the_lanes_hold_the_squared_error_at_each_shift() {
        for (seed, scale) in (0..).zip(SCALES) {
            let (song, query) = (tune(seed), &tune(seed + 100)[..97]);
            let stretch = Stretch::new(query, scale);
            let sums = Sums::new(&song);
            let errors = dispatch!(Level::new(), simd => stretch.errors(simd, &sums, WIDEST_SHIFT, [1.5; 2])[0].to_array());
            for (shift, error) in errors.into_iter().enumerate() {
                let pairs = resampled(query, stretch.len).into_iter().zip(&song[shift..]);
                let plain: f32 =
                    pairs.map(|(query, &song)| (f32::from(query) + 1.5 - f32::from(song)).powi(2)).sum();
                assert!((error - plain * stretch.weight).abs() < 0.1, "{error} is not {plain}");
            }
        }
    }

    #[test]
    fn shift_key_and_scale_are_undone() {
        let song = tune(1);
        let query: Vec<u8> = resampled(&song[57..201], VECTOR_FRAMES).iter().map(|note| note - 9).collect();
        let (distance, frames) = Aligner::new(&query).align(&Sums::new(&song), 40);
        assert!(distance < 1.2, "{distance}");
        assert!(frames.start.abs_diff(57) <= 2 && frames.end.abs_diff(201) <= 2, "{frames:?}");
    }

    #[test]
    fn recursive_alignment_follows_a_change_of_tempo() {
        let song = tune(2);
        let query = [resampled(&song[40..100], 60), resampled(&song[100..178], 60)].concat();
        let (aligner, sums) = (Aligner::new(&query), Sums::new(&song));
        let linear = Aligner { whole: Part::new(&query, 0), ..Aligner::new(&query) };
        assert!(aligner.align(&sums, 40).0 < 0.8 * linear.align(&sums, 40).0);
    }
}
