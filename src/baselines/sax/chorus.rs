//! Where a chorus may begin. The paper does not say how it knows, so these are the passages whose
//! chroma comes again most exactly.

use std::ops::Range;

/// Steps in a passage: ten seconds.
const PASSAGE: usize = 83;
/// How many steps later a passage is looked for: up to two minutes.
const LAGS: Range<usize> = PASSAGE..1000;
/// One passage in this many is marked.
const RARITY: usize = 4;

/// For each of `steps`, 1 if a chorus may begin there. `chroma` holds one bin's series after another.
pub(super) fn starts(chroma: &[u8], steps: usize) -> Vec<u8> {
    let mut nearest = vec![u32::MAX; steps];
    for lag in LAGS.take_while(|lag| lag + PASSAGE <= steps) {
        let mut differences = vec![0_u16; steps - lag];
        for bin in chroma.chunks(steps) {
            for ((sum, now), &later) in differences.iter_mut().zip(bin).zip(&bin[lag..]) {
                *sum += u16::from(now.abs_diff(later));
            }
        }
        let mut distance: u32 = differences[..PASSAGE - 1].iter().copied().map(u32::from).sum();
        for (start, passage) in differences.windows(PASSAGE).enumerate() {
            distance += u32::from(passage[PASSAGE - 1]);
            for step in [start, start + lag] {
                nearest[step] = nearest[step].min(distance);
            }
            distance -= u32::from(passage[0]);
        }
    }
    let mut sorted = nearest.clone();
    sorted.sort_unstable();
    nearest.iter().map(|&distance| u8::from(distance < sorted[steps / RARITY])).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    #[test]
    fn a_passage_that_comes_again_is_marked() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut bin: Vec<u8> = (0..900).map(|_| rng.random()).collect();
        bin.copy_within(200..350, 600);
        let starts = super::starts(&bin, bin.len());
        assert_eq!([30, 200, 450, 600, 800].map(|step| starts[step]), [0, 1, 0, 1, 0]);
    }
}
