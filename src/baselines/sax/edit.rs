//! The edit distance from a query to the passage that ends at each symbol of a song.
//!
//! A row of the table is worked out for 32 symbols at once. Skips along the row are found by doubling,
//! up to 31 in succession.

use fearless_simd::{Level, dispatch, prelude::*, u16x32};
use fearless_simd_macros::simd;

use super::symbols::{Strand, Text};

const LANES: usize = 32;
type Lanes = [u16; LANES];

/// The cost of an insertion or a deletion, and of the worst substitution.
const GAP: u16 = 512;
/// The longest query whose costs fit in a lane.
pub(super) const LONGEST_QUERY: usize = (u16::MAX / GAP) as usize;

/// For each symbol of `song`, the least distance of any of `queries`, from 0 to 1.
pub(super) fn distances(queries: &[Text], song: &Text, continuous: bool) -> Vec<f32> {
    let costs = Costs::new(song, continuous);
    let mut blocks = vec![[0; LANES]; song.len().div_ceil(LANES) * song.strands.len()];
    for (number, (strand, step)) in song.strands.iter().zip(&costs.steps).enumerate() {
        for (block, symbols) in
            blocks.iter_mut().skip(number).step_by(song.strands.len()).zip(strand.symbols.chunks(LANES))
        {
            block.iter_mut().zip(symbols).for_each(|(lane, &symbol)| *lane = u16::from(symbol) * step);
        }
    }
    let mut least = vec![u16::MAX; song.len()];
    for query in queries {
        let row = dispatch!(Level::new(), simd => last_row(simd, query, &blocks, &costs));
        least.iter_mut().zip(row.as_flattened()).for_each(|(least, &cost)| *least = cost.min(*least));
    }
    least.into_iter().map(|cost| f32::from(cost) / (f32::from(GAP) * queries[0].len() as f32)).collect()
}

struct Costs {
    /// For each strand, the cost from one symbol to the next,
    steps: Vec<u16>,
    /// and the most that a substitution costs.
    caps: Vec<Lanes>,
}

impl Costs {
    fn new(text: &Text, continuous: bool) -> Self {
        let reach = |strand: &Strand| if continuous { u16::from(strand.alphabet) - 1 } else { 1 };
        let step = |strand: &Strand| {
            ((f32::from(GAP) * strand.weight / f32::from(reach(strand))).round() as u16).max(1)
        };
        Self {
            steps: text.strands.iter().map(step).collect(),
            caps: text.strands.iter().map(|strand| [step(strand) * reach(strand); LANES]).collect(),
        }
    }
}

/// `blocks` holds, for each 32 symbols of the song, each strand's symbols times its step.
#[simd]
fn last_row<S: Simd>(simd: S, query: &Text, blocks: &[Lanes], costs: &Costs) -> Vec<Lanes> {
    let load = |lanes: &Lanes| u16x32::load_array_ref(simd, lanes);
    let mut row = vec![[0; LANES]; blocks.len() / query.strands.len()];
    let mut wanted = vec![[0; LANES]; query.strands.len()];
    for at in 0..query.len() {
        for ((wanted, strand), step) in wanted.iter_mut().zip(&query.strands).zip(&costs.steps) {
            *wanted = [u16::from(strand.symbols[at]) * step; LANES];
        }
        let mut above_left = u16x32::splat(simd, at as u16 * GAP);
        // The block to the left, as it was before each doubling.
        let mut left = [u16x32::splat(simd, u16::MAX); 5];
        for (cells, block) in row.iter_mut().zip(blocks.chunks_exact(wanted.len())) {
            let mut substitution = u16x32::splat(simd, 0);
            for ((symbols, wanted), cap) in block.iter().zip(&wanted).zip(&costs.caps) {
                substitution += (load(symbols) - load(wanted)).cast_signed().unsigned_abs().min(load(cap));
            }
            let above = load(cells);
            let one =
                above_left.slide::<31>(above).saturating_add(substitution).min(above.saturating_add(GAP));
            let two = one.min(left[0].slide::<31>(one).saturating_add(GAP));
            let four = two.min(left[1].slide::<30>(two).saturating_add(2 * GAP));
            let eight = four.min(left[2].slide::<28>(four).saturating_add(4 * GAP));
            let sixteen = eight.min(left[3].slide::<24>(eight).saturating_add(8 * GAP));
            sixteen.min(left[4].slide::<16>(sixteen).saturating_add(16 * GAP)).store_array(cells);
            (above_left, left) = (above, [one, two, four, eight, sixteen]);
        }
    }
    row
}

#[cfg(test)]
mod tests {
    use super::super::symbols::tests::random_text;
    use super::*;

    fn plain(query: &Text, song: &Text, continuous: bool) -> Vec<f32> {
        let steps = Costs::new(song, continuous).steps;
        let mut row = vec![0; song.len() + 1];
        for at in 0..query.len() {
            let above = row.clone();
            row[0] += GAP;
            for end in 0..song.len() {
                let apart = query
                    .strands
                    .iter()
                    .zip(&song.strands)
                    .map(|(query, song)| query.symbols[at].abs_diff(song.symbols[end]));
                let cost = |(apart, step): (u8, &u16)| {
                    step * u16::from(if continuous { apart } else { apart.min(1) })
                };
                let substitution: u16 = apart.zip(&steps).map(cost).sum();
                row[end + 1] = (above[end] + substitution).min(above[end + 1] + GAP).min(row[end] + GAP);
            }
        }
        row[1..].iter().map(|&cost| f32::from(cost) / (f32::from(GAP) * query.len() as f32)).collect()
    }

    #[test]
    fn the_lanes_agree_with_the_definition() {
        for seed in 0..40 {
            let song = random_text(seed, 1 + 7 * seed as usize);
            // A query from the song has cheap paths with long skips.
            let copied = song.clone().part(song.len() / 2..song.len().min(song.len() / 2 + 30));
            for (query, continuous) in [(random_text(seed + 100, 25), seed % 2 == 0), (copied, seed % 2 == 1)]
            {
                assert_eq!(
                    distances(std::slice::from_ref(&query), &song, continuous),
                    plain(&query, &song, continuous)
                );
            }
        }
    }
}
