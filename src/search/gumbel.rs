//! The root of a self-play search: Danihelka and others, "Policy improvement by planning with
//! Gumbel" (ICLR 2022). It improves the policy with far fewer simulations than PUCT needs.
//!
//! Values here run from 0 to 1, as in the paper.

/// The paper's `c_visit`.
const VISIT_OFFSET: f32 = 50.0;

/// Turns a uniform sample from 0 to 1 into one of standard Gumbel noise.
pub fn noise(uniform: f32) -> f32 {
    -(-uniform.max(f32::MIN_POSITIVE).ln()).ln()
}

/// One of the root's moves.
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub prior: f32,
    /// A sample of Gumbel noise, or zero.
    pub noise: f32,
    pub visits: u32,
    /// Meaningless before the first visit.
    pub value: f32,
    /// Proven lost, so never chosen.
    pub is_lost: bool,
}

/// The root's moves with the network's own value, and the paper's `c_scale`.
pub struct Root {
    pub arms: Vec<Arm>,
    pub network_value: f32,
    pub scale: f32,
}

impl Root {
    fn open_arms(&self) -> impl Iterator<Item = &Arm> + Clone {
        self.arms.iter().filter(|arm| !arm.is_lost)
    }

    /// The value given to moves with no visit: the network's, mixed with the visited moves' values
    /// weighted by their priors (the paper's appendix D).
    pub fn mixed_value(&self) -> f32 {
        let visited = self.open_arms().filter(|arm| arm.visits > 0);
        let visits: f32 = visited.clone().map(|arm| arm.visits as f32).sum();
        let prior: f32 = visited.clone().map(|arm| arm.prior).sum();
        let weighted: f32 = visited.map(|arm| arm.prior * arm.value).sum();
        (self.network_value + visits * weighted / prior.max(f32::MIN_POSITIVE)) / (1.0 + visits)
    }

    /// Each move's logit plus sigma of its completed value.
    fn improved_logits(&self) -> impl Iterator<Item = f32> {
        let most = self.open_arms().map(|arm| arm.visits).max().unwrap_or(0);
        let (slope, unvisited) = ((VISIT_OFFSET + most as f32) * self.scale, self.mixed_value());
        self.arms.iter().map(move |arm| {
            let value = if arm.visits > 0 { arm.value } else { unvisited };
            let logit = arm.prior.max(f32::MIN_POSITIVE).ln() + slope * value;
            if arm.is_lost { f32::NEG_INFINITY } else { logit }
        })
    }

    /// The training target. At least one move must be open.
    pub fn improved_policy(&self) -> Vec<f32> {
        let logits: Vec<f32> = self.improved_logits().collect();
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let total: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
        logits.iter().map(|logit| (logit - top).exp() / total).collect()
    }

    /// The best `count` open moves among `choices`, best first, by improved logit plus noise.
    pub fn best(&self, choices: impl IntoIterator<Item = usize>, count: usize) -> Vec<usize> {
        let scores: Vec<f32> =
            self.improved_logits().zip(&self.arms).map(|(l, arm)| l + arm.noise).collect();
        let mut best: Vec<usize> =
            choices.into_iter().filter(|&arm| !self.arms[arm].is_lost).collect();
        best.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        best.truncate(count);
        best
    }
}

/// Sequential halving: rounds of equal cost, each among the better half of the last one's moves.
pub struct Halving {
    contenders: Vec<usize>,
    /// Simulations for each round, and in all.
    round_budget: usize,
    budget: usize,
    has_begun: bool,
}

impl Halving {
    pub fn new(contenders: Vec<usize>, budget: usize) -> Halving {
        let rounds = contenders.len().next_power_of_two().ilog2().max(1) as usize;
        Halving { contenders, round_budget: budget / rounds, budget, has_begun: false }
    }

    /// The moves to visit next, in order. Empty when the budget is spent.
    pub fn next_round(&mut self, root: &Root) -> Vec<usize> {
        let halved = if self.has_begun { (self.contenders.len() / 2).max(2) } else { usize::MAX };
        self.contenders = root.best(self.contenders.drain(..), halved);
        self.has_begun = true;
        if self.contenders.is_empty() {
            // All were refuted, so others get their turn.
            self.contenders = root.best(0..root.arms.len(), 2);
        }
        let count = self.contenders.len();
        let length = ((self.round_budget / count.max(1)).max(1) * count).min(self.budget);
        self.budget -= length;
        self.contenders.iter().copied().cycle().take(length).collect()
    }

    /// The move to play, unless all are lost.
    pub fn winner(&self, root: &Root) -> Option<usize> {
        let best = root.best(self.contenders.iter().copied(), 1).pop();
        best.or_else(|| root.best(0..root.arms.len(), 1).pop())
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn root(priors: &[f32]) -> Root {
        let arm = |&prior| Arm { prior, noise: 0.0, visits: 0, value: 0.0, is_lost: false };
        Root { arms: priors.iter().map(arm).collect(), network_value: 0.5, scale: 1.0 }
    }

    /// Searches arms whose values are known, and gives the winner.
    fn search(root: &mut Root, values: &[f32], considered: usize, budget: usize) -> usize {
        let mut halving = Halving::new(root.best(0..values.len(), considered), budget);
        while let round @ [_, ..] = &halving.next_round(root)[..] {
            for &arm in round {
                root.arms[arm].visits += 1;
                root.arms[arm].value = values[arm];
            }
        }
        halving.winner(root).unwrap()
    }

    #[test]
    fn sixteen_moves_share_200_simulations_as_in_the_papers_figure() {
        let values: Vec<f32> = (0..16).map(|arm| 1.0 - arm as f32 / 16.0).collect();
        let mut root = root(&[1.0 / 16.0; 16]);
        assert_eq!(search(&mut root, &values, 16, 200), 0);
        let visits: Vec<u32> = root.arms.iter().map(|arm| arm.visits).collect();
        // Rounds of 3, 6, 12 and 25 visits each, and the six left over go to the last two.
        assert_eq!(visits, [49, 49, 21, 21, 9, 9, 9, 9, 3, 3, 3, 3, 3, 3, 3, 3]);
    }

    #[test]
    fn the_target_matches_a_case_worked_by_hand() {
        let mut root = Root { scale: 0.1, ..root(&[0.5, 0.3, 0.2]) };
        (root.arms[0].visits, root.arms[0].value) = (2, 0.4);
        (root.arms[1].visits, root.arms[1].value) = (1, 0.8);
        // (0.5 + 3 * (0.5 * 0.4 + 0.3 * 0.8) / 0.8) / 4
        assert!((root.mixed_value() - 0.5375).abs() < 1e-6);
        // Each prior times exp(5.2 * value): 4.0022, 19.2215 and 3.2725.
        for (got, wanted) in root.improved_policy().into_iter().zip([0.15105, 0.72544, 0.12351]) {
            assert!((got - wanted).abs() < 1e-4, "{got}");
        }
    }

    /// The paper's first example: searching the two likeliest moves never finds the only good one,
    /// and so does worse than the policy's 0.2. Sampling two finds it with probability
    /// 0.2 + 0.5 * 0.2 / 0.5 + 0.3 * 0.2 / 0.7.
    #[test]
    fn two_simulations_improve_on_the_policy() {
        let (priors, values) = ([0.5, 0.3, 0.2], [0.0, 0.0, 1.0]);
        assert_ne!(search(&mut root(&priors), &values, 2, 2), 2);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let finds_it = |_: &usize| {
            let mut root = root(&priors);
            root.arms.iter_mut().for_each(|arm| arm.noise = noise(rng.random()));
            search(&mut root, &values, 2, 2) == 2
        };
        let share = (0..20_000).filter(finds_it).count() as f32 / 20_000.0;
        assert!((share - 0.4857).abs() < 0.012, "{share}");
    }

    #[test]
    fn a_refuted_move_gets_no_probability_and_is_not_played() {
        let mut root = root(&[0.7, 0.2, 0.1]);
        let halving = Halving::new(root.best(0..3, 2), 8);
        (root.arms[0].is_lost, root.arms[1].is_lost) = (true, true);
        assert_eq!(root.improved_policy(), [0.0, 0.0, 1.0]);
        assert_eq!(halving.winner(&root), Some(2));
    }
}
