//! Tracking and voicing: the likeliest path through each frame's candidates, or through a rest.

use super::partials::moving_mean;
use super::salience::{CANDIDATES, Candidates};

/// Frames on each side that set the level which a candidate's salience is measured against.
const LEVEL_FRAMES: f32 = 200.0;
/// The share of that level that comes from the whole passage, so that a pause does not become loud.
const OVERALL_SHARE: f32 = 0.3;
const FRAME_SHARE: f32 = 0.2;
const SOFT: f32 = 0.15;
/// A rest is as likely as a candidate with this share of the level.
const REST_SALIENCE: f32 = 0.6;
const REST_COST: f32 = 0.7;
/// A pitch moves this far in a frame at no cost.
const GLIDE_SEMITONES: f32 = 0.3;
const COST_PER_SEMITONE: f32 = 1.0;
const JUMP_COST: f32 = 2.0;
const LEAP_COST_PER_SEMITONE: f32 = 0.1;
/// Frames on each side that tell the register the melody is in.
const REGISTER_FRAMES: f32 = 400.0;
const REGISTER_SEMITONES: f32 = 7.0;
const STRAY_COST_PER_SEMITONE: f32 = 0.05;
const LOW_PITCH: f32 = 50.0;
const LOW_COST: f32 = 0.03;

const REST: usize = CANDIDATES;

/// The melody's pitch in each frame, or 0. A first pass finds the register that the second keeps to.
pub(super) fn track(frames: &[Candidates]) -> Vec<f32> {
    let levels = levels(frames);
    let rough = best_path(frames, &levels, None);
    best_path(frames, &levels, Some(&register(&rough, REGISTER_FRAMES as usize)))
}

/// The mean pitch of the voiced frames within `reach` of each frame.
pub(super) fn register(pitch: &[f32], reach: usize) -> Vec<f32> {
    let voiced: Vec<f32> = pitch.iter().map(|&pitch| f32::from(pitch > 0.0)).collect();
    let means = moving_mean(pitch, reach).into_iter().zip(moving_mean(&voiced, reach));
    means.map(|(pitch, voiced)| pitch / voiced.max(f32::MIN_POSITIVE)).collect()
}

fn levels(frames: &[Candidates]) -> Vec<f32> {
    let best: Vec<f32> = frames.iter().map(|frame| frame[0].salience).collect();
    let overall = best.iter().sum::<f32>() / best.len() as f32;
    let nearby = moving_mean(&best, LEVEL_FRAMES as usize);
    nearby
        .iter()
        .zip(frames)
        .map(|(nearby, frame)| {
            (1.0 - OVERALL_SHARE) * nearby
                + OVERALL_SHARE * overall
                + FRAME_SHARE * frame[CANDIDATES - 1].salience
        })
        .collect()
}

fn best_path(frames: &[Candidates], levels: &[f32], register: Option<&[f32]>) -> Vec<f32> {
    let mut costs = [0.0; CANDIDATES + 1];
    let mut before = Candidates::default();
    let mut origins = Vec::with_capacity(frames.len());
    for (now, (frame, level)) in frames.iter().zip(levels).enumerate() {
        let steps: [(usize, f32); CANDIDATES + 1] = std::array::from_fn(|to| {
            let step = |from: usize| match (before.get(from), frame.get(to)) {
                (Some(from), Some(to)) => move_cost((to.pitch - from.pitch).abs()),
                (None, None) => 0.0,
                _ => REST_COST,
            };
            let (origin, cost) = cheapest((0..=REST).map(|from| costs[from] + step(from)));
            let own = frame.get(to).map_or(0.0, |candidate| {
                if candidate.salience <= 0.0 {
                    return f32::INFINITY;
                }
                let stray = register.map_or(0.0, |register| (candidate.pitch - register[now]).abs());
                STRAY_COST_PER_SEMITONE * (stray - REGISTER_SEMITONES).max(0.0)
                    + LOW_COST * (LOW_PITCH - candidate.pitch).max(0.0)
                    - ((candidate.salience / level + SOFT) / (REST_SALIENCE + SOFT)).ln()
            });
            (origin, cost + own)
        });
        costs = steps.map(|step| step.1 - steps[REST].1);
        origins.push(steps.map(|step| step.0 as u8));
        before = *frame;
    }
    let mut state = cheapest(costs.into_iter()).0;
    let mut pitch = vec![0.0; frames.len()];
    for ((pitch, frame), origins) in pitch.iter_mut().zip(frames).zip(origins).rev() {
        *pitch = frame.get(state).map_or(0.0, |candidate| candidate.pitch);
        state = origins[state].into();
    }
    pitch
}

fn move_cost(semitones: f32) -> f32 {
    let glide = COST_PER_SEMITONE * (semitones - GLIDE_SEMITONES).max(0.0);
    glide.min(JUMP_COST + LEAP_COST_PER_SEMITONE * semitones)
}

fn cheapest(costs: impl Iterator<Item = f32>) -> (usize, f32) {
    costs.enumerate().fold((REST, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}
