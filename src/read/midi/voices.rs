//! From a part, which may hold chords and an accompaniment, to single voices.

use crate::melody::{Note, median};

/// Notes that begin within this time are one chord.
const CHORD_S: f64 = 0.035;
/// A part is one voice if fewer of its notes than this share begin under or with another.
const STRAY_OVERLAPS: f32 = 0.08;
/// The notes on either side of a note that tell the tune's register there.
const NEIGHBOURS: usize = 6;
/// Semitones below that register where a note is taken for accompaniment.
const ACCOMPANIMENT_BELOW: f32 = 10.0;

/// One note at a time.
#[derive(Debug, Clone)]
pub(super) struct Voice {
    pub notes: Vec<Note>,
    pub mean_velocity: f32,
    /// The share of the part's notes that are neither in this voice nor its octave doublings.
    pub left_out: f32,
}

/// The top voice of `notes`, then any other that may be the tune.
pub(super) fn split(notes: &[(Note, u8)]) -> Vec<Voice> {
    let chords = chords(notes);
    let doublings: usize = chords.iter().map(|chord| octave_doublings(chord)).sum();
    let voice = |kept: Vec<(Note, u8)>| Voice {
        mean_velocity: kept.iter().map(|note| f32::from(note.1)).sum::<f32>() / kept.len() as f32,
        left_out: 1.0 - kept.len() as f32 / (notes.len() - doublings) as f32,
        notes: one_at_a_time(kept.into_iter().map(|note| note.0).collect()),
    };
    let overlaps = notes.windows(2).filter(|pair| covers(&pair[0].0, &pair[1].0)).count();
    if overlaps.max(notes.len() - chords.len()) as f32 <= STRAY_OVERLAPS * notes.len() as f32 {
        return vec![voice(chords.iter().map(|chord| highest(chord)).collect())];
    }
    let mut voices = vec![voice(top_voice(&chords))];
    voices.extend(loud_notes(notes).map(|loud| voice(top_voice(&self::chords(&loud)))));
    // In a duet of thirds or sixths, the harmony is as often above the tune as below it.
    let is_duet = |chord: &&&[(Note, u8)]| matches!(chord, [one, other] if (3.0..=9.0).contains(&(one.0.pitch - other.0.pitch).abs()));
    if 3 * chords.iter().filter(is_duet).count() > chords.len() {
        voices.push(voice(chords.iter().map(|chord| extreme(chord, -1.0)).collect()));
    }
    voices
}

/// Ends each note where the next begins.
pub(super) fn one_at_a_time(mut notes: Vec<Note>) -> Vec<Note> {
    for next in 1..notes.len() {
        notes[next - 1].end_s = notes[next - 1].end_s.min(notes[next].start_s);
    }
    notes
}

fn chords(mut notes: &[(Note, u8)]) -> Vec<&[(Note, u8)]> {
    let mut chords = Vec::with_capacity(notes.len());
    while let Some((first, _)) = notes.first() {
        // The notes of a fast run do not sound together.
        let together = |(note, _): &&(Note, u8)| {
            note.start_s <= first.start_s || note.start_s < (first.start_s + CHORD_S).min(first.end_s)
        };
        let (chord, rest) = notes.split_at(notes.iter().take_while(together).count());
        chords.push(chord);
        notes = rest;
    }
    chords
}

fn highest(chord: &[(Note, u8)]) -> (Note, u8) {
    extreme(chord, 1.0)
}

fn extreme(chord: &[(Note, u8)], direction: f32) -> (Note, u8) {
    let further = |best: (Note, u8), note: &(Note, u8)| {
        if (note.0.pitch - best.0.pitch) * direction > 0.0 { *note } else { best }
    };
    chord[1..].iter().fold(chord[0], further)
}

fn octave_doublings(chord: &[(Note, u8)]) -> usize {
    let top = highest(chord).0.pitch as u8;
    chord.iter().filter(|note| (top - note.0.pitch as u8).is_multiple_of(12)).count() - 1
}

/// Whether `held` sounds on well into `next`, as opposed to the overlap of legato playing.
fn covers(held: &Note, next: &Note) -> bool {
    held.end_s - next.start_s > (0.6 * (next.end_s - next.start_s)).clamp(0.05, 0.25)
}

/// The highest notes, without the accompaniment that shows when the tune holds a note or rests.
fn top_voice(chords: &[&[(Note, u8)]]) -> Vec<(Note, u8)> {
    let mut tops: Vec<(Note, u8)> = Vec::new();
    for top in chords.iter().map(|chord| highest(chord)) {
        // A step down from a held note is the tune moving on under the pedal.
        if !tops.last().is_some_and(|(held, _)| held.pitch > top.0.pitch + 2.0 && covers(held, &top.0)) {
            tops.push(top);
        }
    }
    let in_register = |&(at, (note, _)): &(usize, &(Note, u8))| {
        let around = &tops[at.saturating_sub(NEIGHBOURS)..tops.len().min(at + NEIGHBOURS + 1)];
        let mut pitches: Vec<f32> = around.iter().map(|near| near.0.pitch).collect();
        pitches.sort_unstable_by(f32::total_cmp);
        note.pitch > pitches[pitches.len() * 2 / 3] - ACCOMPANIMENT_BELOW
    };
    tops.iter().enumerate().filter(in_register).map(|(_, top)| *top).collect()
}

/// The notes that the player brings out, if some stand out: the upper class of Otsu's split.
fn loud_notes(notes: &[(Note, u8)]) -> Option<Vec<(Note, u8)>> {
    let mut velocities: Vec<f32> = notes.iter().map(|note| note.1.into()).collect();
    let middle = median(&mut velocities)?;
    let mut counts = [0.0_f64; 128];
    notes.iter().for_each(|note| counts[usize::from(note.1)] += 1.0);
    let total: f64 = notes.iter().map(|note| f64::from(note.1)).sum();
    let (mut loud, mut loud_sum, mut best) = (0.0, 0.0, None::<(f64, u8)>);
    for bar in (middle as u8 + 1..128).rev().filter(|&bar| counts[usize::from(bar)] > 0.0) {
        loud += counts[usize::from(bar)];
        loud_sum += counts[usize::from(bar)] * f64::from(bar);
        let soft = notes.len() as f64 - loud;
        let contrast = loud_sum / loud - (total - loud_sum) / soft;
        let separation = loud * soft * contrast * contrast;
        if contrast >= 10.0
            && 10.0 * loud >= notes.len() as f64
            && best.is_none_or(|best| separation > best.0)
        {
            best = Some((separation, bar));
        }
    }
    best.map(|(_, bar)| notes.iter().filter(|note| note.1 >= bar).copied().collect())
}
