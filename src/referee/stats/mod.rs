//! Statistics over pairs of games. The two games of a pair share an opening, so the pair is the
//! independent sample.

mod ratings;
mod sprt;

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};
use statrs::statistics::{Data, Median};

pub use ratings::ratings;
pub use sprt::{Hypothesis, Sprt, SprtState};

/// The share of chance beyond each end of a 95% interval, and the normal quantile that leaves it.
const TAIL: f64 = 0.025;
const Z: f64 = 1.959_963_984_540_054;
/// A pair's score, from 0 to 1, for each index of [`PairCounts`].
const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// The Elo difference that predicts a score; `None` where it is unbounded.
pub fn elo(score: f64) -> Option<f64> {
    (score > 0.0 && score < 1.0).then(|| 400.0 * (score / (1.0 - score)).log10())
}

pub fn median(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| Data::new(values).median())
}

/// How many pairs gave an engine 0, ½, 1, 1½ and 2 points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct PairCounts(pub [u64; 5]);

impl PairCounts {
    pub fn pairs(self) -> u64 {
        self.0.iter().sum()
    }

    pub fn won(self) -> u64 {
        self.0[3] + self.0[4]
    }

    pub fn tied(self) -> u64 {
        self.0[2]
    }

    pub fn lost(self) -> u64 {
        self.0[0] + self.0[1]
    }

    fn sum(self, term: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().zip(SCORES).map(|(&count, score)| count as f64 * term(score)).sum()
    }

    pub fn score(self) -> Option<f64> {
        (self.pairs() > 0).then(|| self.sum(|score| score) / self.pairs() as f64)
    }

    /// A 95% interval for the score. Its ends may lie outside 0 to 1.
    pub fn interval(self) -> Option<(f64, f64)> {
        let (mean, pairs) = (self.score()?, self.pairs() as f64);
        if self.0.contains(&self.pairs()) {
            // Pairs that all score alike have no variance, yet prove no certainty. Other results
            // could have this much chance and still have stayed unseen, and be of any kind.
            let unseen = 1.0 - TAIL.powf(1.0 / pairs);
            return Some((mean - unseen * mean, mean + unseen * (1.0 - mean)));
        }
        let variance = self.sum(|score| (score - mean).powi(2)) / (pairs - 1.0);
        let reach = Z * (variance / pairs).sqrt();
        Some((mean - reach, mean + reach))
    }

    /// The two-sided sign test over pairs won and lost.
    pub fn p_value(self) -> f64 {
        let binomial = Binomial::new(0.5, self.won() + self.lost()).expect("a half is a chance");
        (2.0 * binomial.cdf(self.won().min(self.lost()))).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Score, Elo, its bounds and p, to the digits that matches are published with.
    fn published(counts: [u64; 5]) -> String {
        let counts = PairCounts(counts);
        let (score, (low, high)) = (counts.score().unwrap(), counts.interval().unwrap());
        let [elo, low, high] = [score, low, high]
            .map(|score| elo(score).map_or("-".into(), |elo| format!("{elo:+.0}")));
        format!("{score:.2} {elo} {low} {high} {:.3}", counts.p_value())
    }

    #[test]
    fn two_published_matches_are_reproduced() {
        assert_eq!(published([0, 0, 0, 2, 6]), "0.94 +470 +311 - 0.008");
        assert_eq!(published([0, 0, 1, 3, 4]), "0.84 +293 +160 +620 0.016");
    }

    #[test]
    fn pairs_that_all_score_alike_claim_no_certainty() {
        assert_eq!(published([0, 0, 0, 0, 8]), "1.00 - +93 - 0.008");
        assert_eq!(published([8, 0, 0, 0, 0]), "0.00 - - -93 0.008");
        assert_eq!(published([0, 0, 8, 0, 0]), "0.50 +0 -135 +135 1.000");
    }

    proptest! {
        #[test]
        fn the_two_views_mirror_each_other_and_are_finite(counts in any::<[u8; 5]>(), shift in 0..8) {
            let counts = PairCounts(counts.map(|count| u64::from(count) >> shift));
            let mut other = counts;
            other.0.reverse();
            prop_assert!((0.0..=1.0).contains(&counts.p_value()));
            prop_assert_eq!(counts.p_value(), other.p_value());
            if let (Some((low, high)), Some((_, mirror))) = (counts.interval(), other.interval()) {
                prop_assert!(low < high && (low + mirror - 1.0).abs() < 1e-9);
            }
        }
    }
}
