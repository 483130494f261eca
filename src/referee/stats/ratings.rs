//! Ratings for a round robin, by the Bradley-Terry model.

use super::PairCounts;

/// The likeliest Elo of each engine, with a mean of 0; `None` for one that has no pair.
///
/// Each result is two engines and the first's counts. Every two engines that have met are given one
/// further, tied game, which keeps the rating of an unbeaten engine finite.
pub fn ratings(engines: usize, results: &[((usize, usize), PairCounts)]) -> Vec<Option<f64>> {
    // For each engine: its opponents, with the games against each and its points from them.
    let mut meetings = vec![Vec::new(); engines];
    for &((first, second), counts) in results {
        if let Some(score) = counts.score() {
            let games = 2.0 * counts.pairs() as f64;
            meetings[first].push((second, games + 1.0, games * score + 0.5));
            meetings[second].push((first, games + 1.0, games * (1.0 - score) + 0.5));
        }
    }
    let rated: Vec<usize> = (0..engines).filter(|&engine| !meetings[engine].is_empty()).collect();
    let mut strengths = vec![1.0f64; engines];
    // Zermelo's iteration, in which every step raises the likelihood.
    for _ in 0..100_000 {
        let mut change = 0f64;
        for &engine in &rated {
            let (mut points, mut expected) = (0.0, 0.0);
            for &(other, games, won) in &meetings[engine] {
                points += won;
                expected += games * strengths[engine] / (strengths[engine] + strengths[other]);
            }
            strengths[engine] *= points / expected;
            change = change.max((points / expected - 1.0).abs());
        }
        if change < 1e-10 {
            break;
        }
    }
    let elo = |engine: usize| 400.0 * strengths[engine].log10();
    let mean = rated.iter().map(|&engine| elo(engine)).sum::<f64>() / rated.len() as f64;
    (0..engines).map(|engine| rated.contains(&engine).then(|| elo(engine) - mean)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strengths_of_nine_three_and_one_are_recovered() {
        let wins = |won, lost| PairCounts([lost, 0, 0, 0, won]);
        let results =
            [((0, 1), wins(7500, 2500)), ((0, 2), wins(9000, 1000)), ((1, 2), wins(7500, 2500))];
        let step = 400.0 * 3f64.log10();
        for (rating, expected) in ratings(3, &results).into_iter().zip([step, 0.0, -step]) {
            assert!((rating.unwrap() - expected).abs() < 0.1, "{rating:?}");
        }
    }

    #[test]
    fn a_sweep_is_finite_and_an_idle_engine_is_unrated() {
        let results = [((0, 1), PairCounts([0, 0, 0, 0, 2])), ((0, 2), PairCounts::default())];
        let ratings = ratings(3, &results);
        assert!((ratings[0].unwrap() - 200.0 * 9f64.log10()).abs() < 1e-6);
        assert_eq!(ratings[2], None);
    }
}
