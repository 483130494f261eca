//! Networks that cost the processor almost nothing, for measuring and testing the search alone.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use foldhash::quality::FixedState;
use parking_lot::Mutex;

use crate::net::device::{Device, Lane, Rows};
use crate::net::planes::PlaneSet;
use crate::net::{Evaluator, Query};

const PLANES: &str = "base,last2,rep_dst,king12,ply,cap,mob";
const NOISE: usize = 4096;
/// What the simulated device takes for each batch, and for each row of it.
const DELAYS: [Duration; 2] = [Duration::from_micros(300), Duration::from_micros(4)];
const DEVICE_SIZES: [usize; 4] = [32, 128, 256, 512];

/// Packs each query and reads its rows as if for a device, but the rows are noise that depends on
/// the position alone.
pub struct StandIn {
    rows: Rows,
    batch_size: usize,
    input: Vec<u8>,
    output: Vec<f32>,
    logits: Vec<f32>,
}

impl StandIn {
    pub fn planes() -> PlaneSet {
        PlaneSet::parse(PLANES).expect("these planes exist")
    }

    pub fn new(size: usize, batch_size: usize) -> StandIn {
        let rows = Rows::new(&StandIn::planes(), size);
        // The power leaves a few moves well ahead of the rest, as a trained policy does.
        let logits = (0..rows.moves + NOISE).map(|n| 7.0 * unit(hash(n as u64)).powi(4));
        StandIn {
            rows,
            batch_size,
            input: Vec::new(),
            output: Vec::new(),
            logits: logits.collect(),
        }
    }

    pub fn evaluators(size: usize, batch_size: usize, threads: usize) -> Vec<Box<dyn Evaluator>> {
        (0..threads).map(|_| Box::new(StandIn::new(size, batch_size)) as _).collect()
    }

    /// Answers the first `count` rows of the input.
    fn run(&mut self, count: usize) {
        self.output.clear();
        for row in self.input.chunks(self.rows.input_bytes()).take(count) {
            let noise = hash(&row[..self.rows.plane_bytes]);
            self.output.extend(&self.logits[(noise >> 32) as usize % NOISE..][..self.rows.moves]);
            self.output.extend([0.4 * unit(noise) - 0.2, unit(noise >> 16)]);
        }
    }

    /// A device with a GPU's delays, which runs one batch at a time.
    pub fn device(size: usize) -> Result<Arc<Device>> {
        let (rows, free_at) = (StandIn::new(size, 0).rows, Arc::new(Mutex::new(Instant::now())));
        Device::start(rows, &DEVICE_SIZES, move || {
            let input = vec![0; DEVICE_SIZES[DEVICE_SIZES.len() - 1] * rows.input_bytes()];
            let network = StandIn { input, ..StandIn::new(size, 0) };
            Ok(Simulated { network, free_at: free_at.clone() })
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
        for query in queries {
            self.input.clear();
            self.rows.pack(query, std::hint::black_box(&mut self.input));
            self.run(usize::MAX);
            self.rows.read(&mut self.output.chunks_exact(self.rows.output_floats()), query);
        }
        Ok(())
    }
}

struct Simulated {
    network: StandIn,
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
        self.network.run(size);
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
        Ok(&self.network.output)
    }
}
