//! The smoothest way through the frames' candidates, and through rests.

use super::periods::{CANDIDATES, Candidate};

/// The cost of calling a loud frame unvoiced, to compare with a candidate's.
const REST_COST: f32 = 0.5;
/// From this many dB below the loudest, a rest gets cheaper.
const QUIET_DB: f32 = 18.0;
/// Over this many further dB, it becomes free.
const FADE_DB: f32 = 16.0;
/// The cost of starting or ending a rest.
const SWITCH_COST: f32 = 0.45;
/// The cost of each semitone between one frame and the next.
const JUMP_COST: f32 = 0.07;

const REST: usize = CANDIDATES;

/// A MIDI pitch for each frame, or 0 in a rest.
pub(super) fn smoothest(frames: &[[Candidate; CANDIDATES]], below_db: &[f32]) -> Vec<f32> {
    let mut costs = [0.0; CANDIDATES + 1];
    let mut came_from = Vec::with_capacity(frames.len());
    for (frame, candidates) in frames.iter().enumerate() {
        let earlier = &frames[frame.saturating_sub(1)];
        let step_cost = |from: usize, to: usize| match (earlier.get(from), candidates.get(to)) {
            (Some(from), Some(to)) => JUMP_COST * (from.pitch - to.pitch).abs(),
            (None, None) => 0.0,
            _ => SWITCH_COST,
        };
        let steps: [(usize, f32); CANDIDATES + 1] =
            std::array::from_fn(|to| cheapest(std::array::from_fn(|from| costs[from] + step_cost(from, to))));
        let rest_cost = REST_COST * (1.0 - (below_db[frame] - QUIET_DB) / FADE_DB).clamp(-0.2, 1.0);
        let floor = steps[REST].1;
        costs = std::array::from_fn(|to| {
            steps[to].1 - floor + candidates.get(to).map_or(rest_cost, |to| to.cost)
        });
        came_from.push(steps.map(|step| step.0));
    }

    let mut state = cheapest(costs).0;
    let mut pitches = vec![0.0; frames.len()];
    for frame in (0..frames.len()).rev() {
        pitches[frame] = frames[frame].get(state).map_or(0.0, |candidate| candidate.pitch);
        state = came_from[frame][state];
    }
    pitches
}

fn cheapest(costs: [f32; CANDIDATES + 1]) -> (usize, f32) {
    costs
        .into_iter()
        .enumerate()
        .fold((REST, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}
