//! Networks that cost the processor almost nothing, for measuring and testing the search alone.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use foldhash::quality::FixedState;
use parking_lot::Mutex;

use crate::net::device::{Device, Lane, Rows};
use crate::net::planes::{PlaneSet, policy_size};
use crate::net::{Evaluator, Query};

const PLANES: &str = "base,last2,rep_dst,king12,ply,cap,mob";
const NOISE: usize = 4096;
/// What the simulated device takes for each batch, and for each row of it.
const DELAYS: [Duration; 2] = [Duration::from_micros(300), Duration::from_micros(4)];
const DEVICE_SIZES: [usize; 4] = [32, 128, 256, 512];

/// Packs each query as if for a device, but its outputs are noise that depends on the position
/// alone.
pub struct StandIn {
    rows: Rows,
    batch_size: usize,
    input: Vec<u8>,
    logits: Vec<f32>,
}

impl StandIn {
    pub fn planes() -> PlaneSet {
        PlaneSet::parse(PLANES).expect("these planes exist")
    }

    pub fn new(size: usize, batch_size: usize) -> StandIn {
        // The power leaves a few moves well ahead of the rest, as a trained policy does.
        let logits = (0..policy_size(size) + NOISE).map(|n| 7.0 * unit(hash(n as u64)).powi(4));
        let rows = Rows::new(&StandIn::planes(), size);
        StandIn { rows, batch_size, input: Vec::new(), logits: logits.collect() }
    }

    pub fn evaluators(size: usize, batch_size: usize, threads: usize) -> Vec<Box<dyn Evaluator>> {
        (0..threads).map(|_| Box::new(StandIn::new(size, batch_size)) as _).collect()
    }

    /// A policy, a value and the moves left.
    fn outputs(&self, noise: u64) -> (&[f32], f32, f32) {
        (&self.logits[(noise >> 32) as usize % NOISE..], 0.4 * unit(noise) - 0.2, unit(noise >> 16))
    }

    /// A device with a GPU's delays, which runs one batch at a time.
    pub fn device(size: usize) -> Result<Arc<Device>> {
        let (rows, free_at) = (StandIn::new(size, 0).rows, Arc::new(Mutex::new(Instant::now())));
        Device::start(rows, &DEVICE_SIZES, move || {
            let input = vec![0; DEVICE_SIZES[DEVICE_SIZES.len() - 1] * rows.input_bytes()];
            let network = StandIn { input, ..StandIn::new(size, 0) };
            Ok(Simulated { network, output: Vec::new(), free_at: free_at.clone() })
        })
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
        self.input.clear();
        for query in queries {
            self.rows.pack(query, std::hint::black_box(&mut self.input));
            let (policy, value, moves_left) = self.outputs(hash(&query.planes));
            query.read(self.rows.size, policy, value, moves_left);
        }
        Ok(())
    }
}

struct Simulated {
    network: StandIn,
    output: Vec<f32>,
    /// When the device will have finished all that it has been given.
    free_at: Arc<Mutex<Instant>>,
}

impl Lane for Simulated {
    fn input(&mut self) -> &mut [u8] {
        &mut self.network.input
    }

    fn run(&mut self, size: usize) -> Result<&[f32]> {
        let mut free_at = self.free_at.lock();
        let end = free_at.max(Instant::now()) + DELAYS[0] + DELAYS[1] * size as u32;
        *free_at = end;
        drop(free_at);
        let rows = self.network.rows;
        self.output.clear();
        for row in self.network.input.chunks(rows.input_bytes()).take(size) {
            let (policy, value, moves_left) = self.network.outputs(hash(&row[..rows.plane_bytes]));
            self.output.extend_from_slice(&policy[..rows.moves]);
            self.output.extend([value, moves_left]);
        }
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
        Ok(&self.output)
    }
}
