//! Measures how well a phrase fits along an alignment, step by step and note by note.
//!
//! Every measure describes the match. None describes the song alone, except how its line was
//! obtained, which says how close a right match can be.

use super::align::Alignment;
use super::phrase::Phrase;
use super::recursive;
use crate::contour::{CHANGE, Contour, LEVELS_PER_SEMITONE, MARGIN, ONSET, VOICED};
use crate::melody::{Origin, median};

/// The names of the measures, in their order.
pub const MEASURES: [&str; 30] = [
    "dtw",
    "step_error",
    "stretched",
    "recursive_1",
    "recursive_3",
    "note_error",
    "note_error_squared",
    "wrong_notes",
    "interval_error",
    "wrong_intervals",
    "wrong_directions",
    "unexplained",
    "drift",
    "rhythm_error",
    "wrong_lengths",
    "wander",
    "unmatched_hum_onsets",
    "unmatched_song_onsets",
    "unmatched_hum_changes",
    "unmatched_song_changes",
    "unsung_notes",
    "rests_inside_notes",
    "sung_in_rests",
    "tempo_gap",
    "outside",
    "start_gap",
    "notes",
    "tracked",
    "second_line",
    "steps",
];

/// A value for each of [`MEASURES`].
pub type Evidence = [f32; MEASURES.len()];

/// Errors count for at most this many semitones.
const WORST_ERROR: f32 = 3.0;
/// A note or an interval is wrong from about this many semitones off.
const WRONG: f32 = 1.1;

/// A note of the song, with what was hummed over it.
struct SungNote {
    first_row: usize,
    first_step: usize,
    pitch: f32,
    /// Semitones by which the hum was sharp.
    error: f32,
    /// The summed steadiness of the hum over the note.
    weight: f32,
}

pub(super) fn measure(phrase: &Phrase, contour: Contour<'_>, alignment: &Alignment) -> Evidence {
    let Alignment { passage, path } = alignment;
    let rows = path.len() as f32;
    let span = path[0]..path[path.len() - 1] + 1;
    let in_key: Vec<u8> = phrase.classes.iter().map(|class| class.wrapping_sub(passage.key)).collect();
    let errors: Vec<f32> = in_key
        .iter()
        .zip(path)
        .map(|(class, &step)| {
            f32::from(class.wrapping_sub(contour.classes()[step]) as i8) / LEVELS_PER_SEMITONE
        })
        .collect();
    let notes = sung_notes(phrase, contour, path, &errors);
    let stretch = recursive::errors(&in_key, &contour.classes()[span.clone()], 0.0..span.len() as f32)
        .map(|levels| levels / LEVELS_PER_SEMITONE);
    let (drift, residuals) = without_drift(&notes, rows);
    let note_mean = |value: &dyn Fn(f32) -> f32| {
        mean(notes.iter().zip(&residuals).map(|(note, &error)| (value(error.abs()), note.weight.min(3.0))))
    };
    let pairs = || {
        notes
            .array_windows()
            .map(|[a, b]| (b.pitch - a.pitch, b.error - a.error, a.weight.min(b.weight).min(2.0)))
    };
    let lengths = length_errors(&notes, passage.pace);

    let song_has = |row: usize, mark: u8| {
        (path[row.saturating_sub(2)]..=path[(row + 1).min(path.len() - 1)]).any(|step| contour.is(step, mark))
    };
    let around = |row: usize| row.saturating_sub(1)..(row + 2).min(path.len());
    let hum_onset = |row: usize| around(row).map(|row| phrase.steps()[row].onset).fold(0.0, f32::max);
    let hum_changes = |row: usize| phrase.changes.iter().any(|change| change.abs_diff(row) <= 2);
    let steps = || phrase.steps().iter().enumerate();
    let song_onsets = span.clone().skip(1).filter(|&step| contour.is(step, ONSET)).count() as f32 + 1.0;
    let row_of = |step: usize| path.partition_point(|&on_path| on_path < step);
    let marked = |mark: u8| span.clone().skip(1).filter(move |&step| contour.is(step, mark)).map(row_of);
    let rest_ends = steps().skip(1).filter(|&(row, step)| step.voiced && !phrase.steps()[row - 1].voiced);
    let rest_length =
        |end: usize| phrase.steps()[..end].iter().rev().take_while(|step| !step.voiced).count() as f32;

    [
        ln(passage.cost as f32 / rows / 64.0),
        ln(mean(
            errors
                .iter()
                .zip(&phrase.steadiness)
                .map(|(error, &weight)| (error.abs().min(WORST_ERROR), weight)),
        )),
        ln(stretch[0]),
        ln(stretch[1]),
        ln(stretch[recursive::DEPTH]),
        ln(note_mean(&|error| error.min(WORST_ERROR))),
        ln(note_mean(&|error| error.min(WORST_ERROR).powi(2)).sqrt()),
        note_mean(&wrongness),
        ln(mean(pairs().map(|(_, error, weight)| (error.abs().min(WORST_ERROR), weight)))),
        mean(pairs().map(|(interval, error, weight)| {
            (wrongness(error.abs() / (1.0 + 0.08 * interval.abs())), weight)
        })),
        mean(pairs().map(|(interval, error, weight)| {
            ((direction(interval) - direction(interval + error)).abs(), weight)
        })),
        ln(unexplained(&notes, &residuals)),
        drift.abs().min(WORST_ERROR),
        ln(mean(lengths.iter().map(|&error| (error.min(0.8), 1.0)))),
        mean(lengths.iter().map(|&error| (wrongness(error * 2.5), 1.0))),
        ln(mean(
            path.iter()
                .enumerate()
                .map(|(row, &step)| ((step as f32 - passage.at(row as f32)).abs() / passage.pace / 4.0, 1.0)),
        )),
        mean(
            steps()
                .skip(1)
                .filter(|(_, step)| step.onset > 0.3)
                .map(|(row, step)| (f32::from(!song_has(row, ONSET)), step.onset)),
        ),
        marked(ONSET).filter(|&row| !hum_changes(row)).map(|row| 1.0 - hum_onset(row)).sum::<f32>()
            / song_onsets,
        mean(phrase.changes[1..].iter().map(|&row| (f32::from(!song_has(row, CHANGE)), 1.0))),
        mean(marked(CHANGE).map(|row| (f32::from(!hum_changes(row)), 1.0))),
        (song_onsets - notes.iter().map(|note| note.weight.min(1.0)).sum::<f32>()).max(0.0) / song_onsets,
        rest_ends
            .filter(|&(row, _)| !song_has(row, ONSET))
            .map(|(row, _)| rest_length(row).min(4.0))
            .sum::<f32>()
            / rows,
        mean(steps().map(|(row, step)| (f32::from(step.voiced && !contour.is(path[row], VOICED)), 1.0))),
        passage.pace.ln().powi(2),
        mean(
            path.iter().map(|step| (f32::from(!(MARGIN..contour.steps() - MARGIN / 2).contains(step)), 1.0)),
        ),
        f32::from(!(path[0].saturating_sub(1)..=path[1]).any(|step| contour.is(step, ONSET))),
        (song_onsets / (phrase.changes.len() as f32)).ln().abs(),
        f32::from(contour.origin() == Origin::Tracked),
        f32::from(contour.rank() > 0),
        (rows / 125.0).ln(),
    ]
}

/// The logarithm of an error, with a floor below which singers cannot be told apart.
fn ln(error: f32) -> f32 {
    (error + 0.05).ln()
}

fn mean(weighted: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (sum, weights) =
        weighted.fold((0.0, 0.0), |(sum, weights), (value, weight)| (sum + value * weight, weights + weight));
    sum / (weights + 1e-3)
}

/// Rises from 0 to 1 as an error passes [`WRONG`].
fn wrongness(semitones: f32) -> f32 {
    (semitones / WRONG - 0.5).clamp(0.0, 1.0)
}

/// From -1 for down to 1 for up.
fn direction(interval: f32) -> f32 {
    interval.clamp(-1.0, 1.0)
}

fn sung_notes(phrase: &Phrase, contour: Contour<'_>, path: &[usize], errors: &[f32]) -> Vec<SungNote> {
    let onset_at = |row: usize| (path[row - 1] + 1..=path[row]).rfind(|&step| contour.is(step, ONSET));
    let mut starts = vec![(0, path[0])];
    starts.extend((1..path.len()).filter_map(|row| Some((row, onset_at(row)?))));
    starts.push((path.len(), 0));
    let mut steady = Vec::new();
    let notes = starts.array_windows().filter_map(|&[(first_row, first_step), (end, _)]| {
        let steadiness = &phrase.steadiness[first_row..end];
        let steadiest = steadiness.iter().copied().fold(0.0, f32::max);
        steady.clear();
        steady.extend(
            errors[first_row..end]
                .iter()
                .zip(steadiness)
                .filter(|(_, weight)| **weight > 0.5 * steadiest)
                .map(|(error, _)| *error),
        );
        let pitch = contour.pitch(path[(first_row + end) / 2]);
        Some(SungNote {
            first_row,
            first_step,
            pitch,
            error: median(&mut steady)?,
            weight: steadiness.iter().sum(),
        })
    });
    notes.collect()
}

/// The slope and intercept of the weighted least-squares line through `(x, y, weight)`, held back by `caution`.
fn line_fit(points: impl Iterator<Item = (f32, f32, f32)> + Clone, caution: f32) -> (f32, f32) {
    let mean_x = mean(points.clone().map(|(x, _, weight)| (x, weight)));
    let mean_y = mean(points.clone().map(|(_, y, weight)| (y, weight)));
    let variance = mean(points.clone().map(|(x, _, weight)| ((x - mean_x).powi(2), weight)));
    let slope =
        mean(points.map(|(x, y, weight)| ((x - mean_x) * (y - mean_y), weight))) / (variance + caution);
    (slope, mean_y - slope * mean_x)
}

/// The semitones by which the key drifts over the phrase, and each note's error without that.
fn without_drift(notes: &[SungNote], rows: f32) -> (f32, Vec<f32>) {
    let time = |note: &SungNote| note.first_row as f32 / rows;
    let (drift, level) = line_fit(
        notes.iter().map(|note| (time(note), note.error.clamp(-2.0, 2.0), note.weight.min(3.0))),
        0.02,
    );
    (drift, notes.iter().map(|note| note.error - level - drift * time(note)).collect())
}

/// The error left once all intervals may be sung too narrow or wide, against the tune's own spread.
fn unexplained(notes: &[SungNote], residuals: &[f32]) -> f32 {
    let points = || {
        notes
            .iter()
            .zip(residuals)
            .map(|(note, &error)| (note.pitch, error.clamp(-WORST_ERROR, WORST_ERROR), note.weight.min(3.0)))
    };
    let (slope, level) = line_fit(points(), 1.0);
    mean(points().map(|(pitch, error, weight)| ((error - level - slope * pitch).abs(), weight)))
}

/// For each note but the ends, how far its hummed length is from the written one, as a log ratio.
fn length_errors(notes: &[SungNote], pace: f32) -> Vec<f32> {
    let ratio = |[a, b]: &[SungNote; 2]| {
        ((b.first_row - a.first_row) as f32 + 1.0) / ((b.first_step - a.first_step) as f32 / pace + 1.0)
    };
    notes.array_windows().map(|pair| ratio(pair).ln().abs()).collect()
}

/// The measure called `name`, which is one of [`MEASURES`].
pub(super) fn named(evidence: &Evidence, name: &str) -> f32 {
    evidence[MEASURES.iter().position(|&measure| measure == name).expect("the measure exists")]
}
