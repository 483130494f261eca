//! A network that costs almost nothing, for measuring and testing the search alone.

use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::quality::FixedState;

use super::planes::{PlaneSet, policy_size};
use super::{Evaluator, Network, Precision, Query};

const PLANES: &str = "base,last2,rep_dst,king12,ply,cap,mob";
const NOISE: usize = 4096;

/// Unpacks the planes and reads a policy exactly as a real evaluator does, but its outputs are
/// noise that depends on the position alone.
pub struct StandIn {
    planes: PlaneSet,
    size: usize,
    batch_size: usize,
    input: Vec<f32>,
    logits: Vec<f32>,
}

impl StandIn {
    pub fn new(size: usize, batch_size: usize) -> StandIn {
        let planes = PlaneSet::parse(PLANES).expect("these planes exist");
        // The power leaves a few moves well ahead of the rest, as a trained policy does.
        let logits = (0..policy_size(size) + NOISE).map(|n| 7.0 * unit(hash(n as u64)).powi(4));
        let input = vec![0.0; batch_size * planes.count() * size * size];
        StandIn { planes, size, batch_size, input, logits: logits.collect() }
    }

    pub fn network(size: usize, batch_size: usize, threads: usize) -> Network {
        Network {
            name: "stand-in".into(),
            fingerprint: String::new(),
            device: "none".into(),
            planes: StandIn::new(size, 1).planes,
            size,
            precision: Precision::Float32,
            rules: None,
            evaluators: (0..threads)
                .map(|_| Box::new(StandIn::new(size, batch_size)) as _)
                .collect(),
        }
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// From 0 to 1.
fn unit(bits: u64) -> f32 {
    f32::from(bits as u16) / f32::from(u16::MAX)
}

impl Evaluator for StandIn {
    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()> {
        let rows = self.input.chunks_exact_mut(self.planes.count() * self.size * self.size);
        for (query, row) in queries.iter_mut().zip(rows) {
            self.planes.unpack(&query.planes, self.size, std::hint::black_box(row));
            let noise = hash(&query.planes);
            let policy = &self.logits[(noise >> 32) as usize % NOISE..];
            query.read(self.size, policy, 0.4 * unit(noise) - 0.2, unit(noise >> 16));
        }
        Ok(())
    }
}
