//! The distance between two pitch vectors: the best shift, transposition and scale, then recursive
//! alignment, which gives each half of the query a scale of its own.
//!
//! A query is a few runs of one note, so its product with a song takes one step for each run, given the
//! song's running sums. The shifts lie in vector lanes.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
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

const LANES: usize = (2 * WIDEST_SHIFT + 1).next_power_of_two();
/// How far an alignment may read past a song's last note.
const OVERHANG: usize = LANES + 2 * VECTOR_FRAMES;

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
        let running = |power: u32| {
            let mut sum = 0_i32;
            let add = |&note: &u8| {
                let next = sum.wrapping_add(i32::from(note).pow(power));
                std::mem::replace(&mut sum, next)
            };
            padded.iter().map(add).collect()
        };
        Self { notes: running(1), squares: running(2) }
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

    /// For `N` places from `at`: the squared error, and the key in `keys` that makes it least.
    #[inline(always)]
    fn errors<const N: usize>(&self, song: &Sums, at: usize, keys: [f32; 2]) -> ([f32; N], [f32; N]) {
        let mut products = [0_i32; N];
        for &(frame, fall) in &self.falls {
            for (product, sum) in products.iter_mut().zip(&song.notes[at + frame..][..N]) {
                *product = product.wrapping_add(sum.wrapping_mul(fall));
            }
        }
        let [notes, notes_end] = [at, at + self.len].map(|frame| &song.notes[frame..][..N]);
        let [squares, squares_end] = [at, at + self.len].map(|frame| &song.squares[frame..][..N]);
        let (mut errors, mut best_keys, len) = ([0.0; N], [0.0; N], self.len as f32);
        for lane in 0..N {
            let gap = (notes_end[lane].wrapping_sub(notes[lane]) - self.sum) as f32;
            let error =
                (squares_end[lane].wrapping_sub(squares[lane]) - 2 * products[lane] + self.squares) as f32;
            let key = (gap / len).max(keys[0]).min(keys[1]);
            errors[lane] = self.weight * (error - key * (2.0 * gap - key * len));
            best_keys[lane] = key;
        }
        (errors, best_keys)
    }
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

    /// Improves on `whole`, the error and end of this part at one scale from `at`, by scaling its halves apart.
    fn refine(&self, song: &Sums, at: usize, key: f32, whole: (f32, usize)) -> (f32, usize) {
        let Some(halves) = &self.halves else { return whole };
        let halved = halves.iter().fold((0.0, at), |(total, at), half| {
            let fits = half
                .stretches
                .iter()
                .map(|stretch| (stretch.errors::<1>(song, at, [key; 2]).0[0], at + stretch.len));
            let (error, end) = half.refine(song, at, key, fits.fold((f32::INFINITY, at), closer));
            (total + error, end)
        });
        closer(whole, halved)
    }
}

fn closer<T>(one: (f32, T), other: (f32, T)) -> (f32, T) {
    if other.0 < one.0 { other } else { one }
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
        let (error, (frames, key)) =
            dispatch!(self.level, simd => best_linear(simd, &self.whole, song, start, keys));
        let (error, end) = self.whole.refine(song, frames.start, key, (error, frames.end));
        let unpadded = |frame: usize| frame.saturating_sub(WIDEST_SHIFT);
        ((error.max(0.0) / self.frames).sqrt(), unpadded(frames.start)..unpadded(end))
    }
}

/// The least error over all shifts from `first` and all scales, with its frames and key.
#[simd]
fn best_linear<S: Simd>(
    _: S,
    query: &Part,
    song: &Sums,
    first: usize,
    keys: [f32; 2],
) -> (f32, (Range<usize>, f32)) {
    let (mut least, mut lens, mut best_keys) = ([f32::INFINITY; LANES], [0_u32; LANES], [0.0; LANES]);
    for stretch in &query.stretches {
        let (errors, keys) = stretch.errors::<LANES>(song, first, keys);
        for lane in 0..LANES {
            let is_closer = errors[lane] < least[lane];
            least[lane] = if is_closer { errors[lane] } else { least[lane] };
            lens[lane] = if is_closer { stretch.len as u32 } else { lens[lane] };
            best_keys[lane] = if is_closer { keys[lane] } else { best_keys[lane] };
        }
    }
    let (error, lane) = least.into_iter().zip(0..=2 * WIDEST_SHIFT).fold((f32::INFINITY, 0), closer);
    (error, (first + lane..first + lane + lens[lane] as usize, best_keys[lane]))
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
            let (errors, _) = stretch.errors::<LANES>(&Sums::new(&song), WIDEST_SHIFT, [1.5; 2]);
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
        assert!(frames.start == 57 && frames.end.abs_diff(201) <= 2, "{frames:?}");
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
