//! Turns a raw pitch track into a line that follows the tune as someone would hum it.

use super::HOP_S;
use super::tracking::register;
use crate::melody::{Line, median};

/// A step from one frame to the next that is no glide.
const JUMP_SEMITONES: f32 = 1.5;
const SHORTEST_FRAMES: f32 = 5.0;
const REGISTER_FRAMES: f32 = 150.0;
/// A stretch this far from the register around it has slipped by an octave.
const SLIP_SEMITONES: f32 = 9.0;
const BRIDGED_FRAMES: f32 = 4.0;
const TAIL_FRAMES: f32 = 1.0;

/// Mends `pitch`, which has a frame every [`HOP_S`] and 0 where nothing sounds.
pub(crate) fn line(mut pitch: Vec<f32>) -> Line {
    for stretch in stretches(&mut pitch).filter(|stretch| stretch.len() < SHORTEST_FRAMES as usize) {
        stretch.fill(0.0);
    }
    fold_octaves(&mut pitch);
    for run in pitch.chunk_by_mut(|a, b| (*a > 0.0) == (*b > 0.0)) {
        let keep = run.len().saturating_sub(TAIL_FRAMES as usize).max(run.len() / 2);
        run[keep..].fill(0.0);
    }
    bridge_gaps(&mut pitch);
    level_wobble(&mut pitch);
    let points: Vec<(f64, f32)> =
        pitch.iter().enumerate().map(|(i, &pitch)| (i as f64 * HOP_S, pitch)).collect();
    Line::from_track(&points, HOP_S)
}

/// The runs of frames with no jump in them; a rest is one too.
fn stretches(pitch: &mut [f32]) -> impl Iterator<Item = &mut [f32]> {
    pitch.chunk_by_mut(|a, b| (a - b).abs() < JUMP_SEMITONES)
}

fn fold_octaves(pitch: &mut [f32]) {
    let register = register(pitch, REGISTER_FRAMES as usize);
    let mut start = 0;
    for stretch in stretches(pitch) {
        let offset = stretch.iter().sum::<f32>() / stretch.len() as f32 - register[start + stretch.len() / 2];
        if stretch[0] > 0.0 && offset.abs() > SLIP_SEMITONES {
            stretch.iter_mut().for_each(|pitch| *pitch -= 12.0 * (offset / 12.0).round());
        }
        start += stretch.len();
    }
}

const WOBBLE_FRAMES: f32 = 5.0;
/// A running median takes out vibrato and scoops, and leaves the steps between notes.
fn level_wobble(pitch: &mut [f32]) {
    let reach = WOBBLE_FRAMES as usize;
    let mut window = Vec::new();
    for run in pitch.chunk_by_mut(|a, b| (*a > 0.0) == (*b > 0.0)) {
        let raw = run.to_vec();
        for (i, pitch) in run.iter_mut().enumerate() {
            raw[i.saturating_sub(reach)..raw.len().min(i + reach + 1)].clone_into(&mut window);
            *pitch = median(&mut window).unwrap_or(0.0);
        }
    }
}

fn bridge_gaps(pitch: &mut [f32]) {
    let mut held = 0.0;
    for run in pitch.chunk_by_mut(|a, b| (*a > 0.0) == (*b > 0.0)) {
        if run[0] == 0.0 && run.len() <= BRIDGED_FRAMES as usize {
            run.fill(held);
        }
        held = run[run.len() - 1];
    }
}
