//! Feeding a device that answers later, such as a GPU.
//!
//! Search threads pack their queries into [`Rows`], put them on one queue and go on gathering. Each
//! [`Lane`] has a thread, which takes a batch from the queue, whoever's rows they are, and only
//! copies and launches.

mod queue;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
pub use queue::Traffic;
use queue::{Queue, Request};
pub use rows::Rows;

use super::{Evaluator, Query};

/// While one lane copies, the other keeps the device busy.
const LANES: usize = 2;
/// The preferred batch is the smallest that reaches this share of the device's best rate.
const ENOUGH: f64 = 0.8;
/// A device has hung if a batch takes this long, and a hundred times as long as it did at first.
const PATIENCE: Duration = Duration::from_secs(2);

/// One way onto a device, with buffers of its own. It never leaves the thread that made it.
pub trait Lane {
    /// Room for the rows of the largest batch. Rows that are not written keep their contents.
    fn input(&mut self) -> &mut [u8];

    /// Runs the first `size` rows, which is one of the sizes that it was made for.
    fn run(&mut self, size: usize) -> Result<&[f32]>;
}

/// What a batch of one size took at start-up.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Timing {
    pub size: usize,
    pub seconds: f64,
}

impl Timing {
    /// Real positions a second, if so many rows are waiting.
    fn rate(&self, rows: usize) -> f64 {
        rows.min(self.size) as f64 / self.seconds
    }

    fn measure(lane: &mut impl Lane, size: usize) -> Result<Timing> {
        let mut seconds = f64::INFINITY;
        for _ in 0..3 {
            let start = Instant::now();
            lane.run(size)?;
            seconds = seconds.min(start.elapsed().as_secs_f64());
        }
        Ok(Timing { size, seconds })
    }
}

pub struct Device {
    rows: Rows,
    queue: Arc<Queue>,
    /// In order of size.
    timings: Vec<Timing>,
    threads: Vec<JoinHandle<()>>,
}

impl Device {
    /// Makes, warms and times the lanes one after another, since capturing a CUDA graph fails if
    /// anything else uses the card meanwhile. `sizes` rise.
    pub fn start<L: Lane>(
        rows: Rows,
        sizes: &[usize],
        new_lane: impl Fn() -> Result<L> + Clone + Send + 'static,
    ) -> Result<Arc<Device>> {
        let mut device =
            Device { rows, queue: Arc::default(), timings: Vec::new(), threads: Vec::new() };
        for _ in 0..LANES {
            let (new_lane, sizes, queue) = (new_lane.clone(), sizes.to_vec(), device.queue.clone());
            let (announce, started) = channel();
            let serve = move || {
                let ready = new_lane().and_then(|mut lane| {
                    let timings = sizes.iter().map(|&size| Timing::measure(&mut lane, size));
                    Ok((timings.collect::<Result<Vec<_>>>()?, lane))
                });
                match ready {
                    Err(error) => drop(announce.send(Err(error))),
                    Ok((timings, mut lane)) => {
                        let _ = announce.send(Ok(timings.clone()));
                        queue.serve(&mut lane, rows, &timings);
                    }
                }
            };
            device.threads.push(std::thread::Builder::new().name("device".into()).spawn(serve)?);
            device.timings = started.recv().context("the device's thread failed to start")??;
        }
        Ok(Arc::new(device))
    }

    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }

    pub fn traffic(&self) -> Traffic {
        self.queue.traffic()
    }

    /// One for each of `threads`. Between them they fill a preferred batch for each lane, and
    /// gather one more.
    pub fn evaluators(self: &Arc<Self>, threads: usize) -> Vec<Box<dyn Evaluator>> {
        let rate = |timing: &Timing| timing.rate(usize::MAX);
        let best = self.timings.iter().map(rate).fold(0.0, f64::max);
        let preferred = self.timings.iter().find(|timing| rate(timing) >= ENOUGH * best);
        let batch_size = preferred.map_or(1, |timing| timing.size).div_ceil(threads);
        let client = |_| Box::new(Client { device: self.clone(), batch_size, out: [].into() }) as _;
        (0..threads).map(client).collect()
    }

    fn patience(&self) -> Duration {
        let slowest = self.timings.iter().map(|timing| timing.seconds).fold(0.0, f64::max);
        PATIENCE.max(Duration::from_secs_f64(100.0 * slowest))
    }
}

/// The lanes go before the runtime does. One that may have hung is left behind.
impl Drop for Device {
    fn drop(&mut self) {
        if self.queue.close() {
            self.threads.drain(..).for_each(|thread| drop(thread.join()));
        }
    }
}

/// One search thread's side of a device.
struct Client {
    device: Arc<Device>,
    batch_size: usize,
    /// Oldest first.
    out: VecDeque<Arc<Request>>,
}

impl Evaluator for Client {
    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn depth(&self) -> usize {
        LANES + 1
    }

    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()> {
        self.submit(queries)?;
        self.collect(queries)
    }

    fn submit(&mut self, queries: &mut [Query]) -> Result<()> {
        let rows = self.device.rows;
        let mut input = Vec::with_capacity(queries.len() * rows.input_bytes());
        queries.iter().for_each(|query| rows.pack(query, &mut input));
        self.out.push_back(self.device.queue.push(input, rows)?);
        Ok(())
    }

    fn collect(&mut self, queries: &mut [Query]) -> Result<()> {
        let request = self.out.pop_front().expect("a batch is out");
        let output = self.device.queue.wait(&request, self.device.patience())?;
        let mut rows = output.chunks_exact(self.device.rows.output_floats());
        queries.iter_mut().for_each(|query| self.device.rows.read(&mut rows, query));
        Ok(())
    }
}
