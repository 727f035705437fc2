//! The share of a query's n-grams that are missing from the passage of its length that ends at each
//! symbol of a song.

use super::symbols::{Strand, Text};

/// An n-gram is as long as it can be while there are at most this many kinds: 3 of 12 symbols, or 6 of 3.
const KINDS: usize = 2048;

/// For each symbol of `song`, the least distance of any of `queries`, from 0 to 1.
pub(super) fn distances(queries: &[Text], song: &Text) -> Vec<f32> {
    let heard: Vec<Vec<usize>> = song.strands.iter().map(grams).collect();
    let mut least = vec![1.0_f32; song.len()];
    for query in queries {
        let mut distances = vec![1.0; song.len()];
        for (strand, heard) in query.strands.iter().zip(&heard) {
            let wanted = grams(strand);
            let mut lacking = [0_i16; KINDS];
            wanted.iter().for_each(|&gram| lacking[gram] += 1);
            let (mut shared, worth) = (0, strand.weight / wanted.len().max(1) as f32);
            for (at, distance) in distances[song.len() - heard.len()..].iter_mut().enumerate() {
                shared += i16::from(lacking[heard[at]] > 0);
                lacking[heard[at]] -= 1;
                if let Some(passed) = at.checked_sub(wanted.len()) {
                    lacking[heard[passed]] += 1;
                    shared -= i16::from(lacking[heard[passed]] > 0);
                }
                *distance -= worth * f32::from(shared);
            }
        }
        least.iter_mut().zip(distances).for_each(|(least, distance)| *least = distance.clamp(0.0, *least));
    }
    least
}

fn grams(strand: &Strand) -> Vec<usize> {
    let alphabet = usize::from(strand.alphabet);
    let number = |gram: &[u8]| gram.iter().fold(0, |number, &symbol| number * alphabet + usize::from(symbol));
    strand.symbols.windows(KINDS.ilog(alphabet) as usize).map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::super::symbols::tests::random_text;

    #[test]
    fn only_the_passage_itself_has_every_gram() {
        let song = random_text(0, 400);
        let distances = super::distances(&[song.clone().part(100..180)], &song);
        assert!(distances[179] < 1e-6);
        assert!((0.35..0.6).contains(&distances[139]), "{}", distances[139]);
        assert!(distances[300..].iter().all(|&distance| distance > 0.8));
    }
}
