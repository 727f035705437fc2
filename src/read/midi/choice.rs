//! Which voices of an arrangement are indexed.

use super::Arrangement;
use super::likeness::{self, active_s};
use super::voices::{self, Voice};
use crate::melody::Note;

const MOST_LINES: usize = 4;
/// Only this many of the best voices are compared with each other.
const SHORTLIST: usize = 16;
/// A voice that scores within this of the best may be the tune.
const DOUBT: f32 = 1.8;
/// A voice whose likeness is within this of the best one's may have the tune while that one rests.
const RELIEF_DOUBT: f32 = 2.0;
/// The share of the song for which it must then play alone.
const RELIEF_SHARE: f64 = 0.15;
/// Notes of two voices that begin within this time are struck together.
const TOGETHER_S: f64 = 0.05;

struct Candidate {
    notes: Vec<Note>,
    /// How much it is like a tune, however little it plays.
    likeness: f32,
    /// How likely it is to be this song's tune.
    score: f32,
}

impl Arrangement {
    /// The lines that may carry the tune, the likeliest first: one if the choice is clear.
    pub fn lines(&self) -> Vec<Vec<Note>> {
        let parts = self.parts.iter().filter(|part| !part.notes.is_empty());
        let mut voices: Vec<(Voice, &super::Part)> = parts
            .flat_map(|part| voices::split(&part.notes).into_iter().map(move |voice| (voice, part)))
            .collect();
        if voices.len() < 2 {
            return Vec::from_iter(voices.pop().map(|(voice, _)| voice.notes));
        }
        let notes = || voices.iter().flat_map(|(voice, _)| &voice.notes);
        let first_s = notes().map(|note| note.start_s).fold(f64::MAX, f64::min);
        let song_s = notes().map(|note| note.end_s).fold(0.0, f64::max) - first_s + 0.1;
        let loudest = voices.iter().map(|(voice, _)| voice.mean_velocity).fold(0.0, f32::max);

        let mut candidates: Vec<Candidate> = Vec::new();
        for (voice, part) in voices {
            let softness = ((loudest - voice.mean_velocity) / 30.0).min(1.0);
            let likeness = likeness::of_notes(&voice) + likeness::of_labels(part) - softness;
            let presence = (active_s(&voice.notes) / song_s).clamp(0.01, 0.5).ln() as f32;
            let sung = likeness::sung_share(&voice.notes, &self.syllables_s);
            // Of two equal voices, listeners follow the upper one.
            let height = voice.notes.iter().map(|note| note.pitch).sum::<f32>() / voice.notes.len() as f32;
            let score = likeness + 1.5 * presence + 8.0 * sung * sung + 0.005 * height;
            candidates.push(Candidate { notes: voice.notes, likeness, score });
        }
        candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
        candidates.truncate(SHORTLIST);
        choose(candidates, song_s)
    }
}

/// `candidates` are in order of score.
fn choose(mut candidates: Vec<Candidate>, song_s: f64) -> Vec<Vec<Note>> {
    let mut best = candidates.remove(0);
    // A tune that passes from one instrument to another is one line.
    candidates.retain(|other| {
        let takes_turns = other.likeness > best.likeness - 1.0
            && 5 * other.notes.len() > best.notes.len()
            && overlap_s(&other.notes, &best.notes) < 0.02 * active_s(&other.notes);
        if takes_turns {
            best.notes = merged(&best.notes, &other.notes);
        }
        !takes_turns
    });

    let mut sounding = best.notes.clone();
    let mut lines = vec![best.notes];
    for other in candidates {
        let alone = in_rests(&other.notes, &sounding);
        let relieves =
            other.likeness > best.likeness - RELIEF_DOUBT && active_s(&alone) > RELIEF_SHARE * song_s;
        let is_new = !lines.iter().any(|line| doubles(&other.notes, line));
        if (other.score > best.score - DOUBT || relieves) && is_new && lines.len() < MOST_LINES {
            sounding = merged(&sounding, &alone);
            lines.push(other.notes);
        }
    }
    lines
}

fn merged(one: &[Note], other: &[Note]) -> Vec<Note> {
    let mut notes = [one, other].concat();
    notes.sort_by(|one, other| one.start_s.total_cmp(&other.start_s));
    voices::one_at_a_time(notes)
}

/// The notes of `line` that sound at some time from `start_s` to `end_s`.
fn during(line: &[Note], start_s: f64, end_s: f64) -> &[Note] {
    let line = &line[line.partition_point(|note| note.end_s <= start_s)..];
    &line[..line.partition_point(|note| note.start_s < end_s)]
}

/// How long two voices sound together.
fn overlap_s(one: &[Note], other: &[Note]) -> f64 {
    let shared_s = |note: &Note| -> f64 {
        let met = during(other, note.start_s, note.end_s).iter();
        met.map(|met| met.end_s.min(note.end_s) - met.start_s.max(note.start_s)).sum()
    };
    one.iter().map(shared_s).sum()
}

/// The `notes` that lie well inside the rests of `line`.
fn in_rests(notes: &[Note], line: &[Note]) -> Vec<Note> {
    let margin_s = likeness::BREATH_S / 2.0;
    notes
        .iter()
        .filter(|note| during(line, note.start_s - margin_s, note.end_s + margin_s).is_empty())
        .copied()
        .collect()
}

/// Whether `notes` and `line` are one tune, in any octave, or `notes` is a stretch of it.
fn doubles(notes: &[Note], line: &[Note]) -> bool {
    let is_doubled = |note: &&Note| {
        let near = &line[line.partition_point(|near| near.start_s < note.start_s - TOGETHER_S)..];
        let mut near = near.iter().take(3).take_while(|near| near.start_s < note.start_s + TOGETHER_S);
        near.any(|near| (near.pitch - note.pitch) % 12.0 == 0.0)
    };
    // A line that has other notes in between does not sound like `notes`.
    let phrases = notes.chunk_by(|note, next| next.start_s - note.start_s < likeness::BREATH_S);
    let met: usize =
        phrases.map(|phrase| during(line, phrase[0].start_s, phrase[phrase.len() - 1].end_s).len()).sum();
    10 * notes.iter().filter(is_doubled).count() >= 9 * notes.len().max(met)
}

/// `notes`, with those of `other` that fall in its rests.
pub(in crate::read) fn fill_rests(notes: &[Note], other: &[Note]) -> Vec<Note> {
    let free = |note: &&Note| during(notes, note.start_s, note.end_s).is_empty();
    merged(notes, &other.iter().filter(free).copied().collect::<Vec<_>>())
}
