//! Rows on their way to a device. Requests are split and merged to fill its batches.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::{Condvar, Mutex};

use super::{Lane, Rows, Timing};

/// What a device has been given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub batches: u64,
    pub rows: u64,
    /// Further rows, which only filled a batch up.
    pub padding: u64,
}

/// One search thread's rows.
pub(super) struct Request {
    input: Vec<u8>,
    answer: Mutex<Answer>,
    answered: Condvar,
}

struct Answer {
    output: Vec<f32>,
    rows_left: usize,
}

/// Some of a request's rows.
type Piece = (Arc<Request>, Range<usize>);

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    filled: Condvar,
    /// Why the device has been given up. It is never trusted again.
    failure: OnceLock<String>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Piece>,
    traffic: Traffic,
    is_closed: bool,
}

impl Queue {
    pub fn push(&self, input: Vec<u8>, rows: Rows) -> Result<Arc<Request>> {
        self.check()?;
        let count = input.len() / rows.input_bytes();
        let answer = Answer { output: vec![0.0; count * rows.output_floats()], rows_left: count };
        let request = Arc::new(Request { input, answer: answer.into(), answered: Condvar::new() });
        if count > 0 {
            self.state.lock().waiting.push_back((request.clone(), 0..count));
            self.filled.notify_one();
        }
        Ok(request)
    }

    pub fn wait(&self, request: &Request, patience: Duration) -> Result<Vec<f32>> {
        // Waiting in steps, a process that was suspended does not take the device to have hung.
        const STEPS: u32 = 8;
        let (mut answer, mut idle_steps, mut batches) = (request.answer.lock(), 0, 0);
        while answer.rows_left > 0 {
            self.check()?;
            if request.answered.wait_for(&mut answer, patience / STEPS).timed_out() {
                let before = std::mem::replace(&mut batches, self.traffic().batches);
                idle_steps = if batches == before { idle_steps + 1 } else { 0 };
                if idle_steps == STEPS {
                    let _ = self.failure.set("it has stopped answering".into());
                }
            }
        }
        self.check()?;
        Ok(std::mem::take(&mut answer.output))
    }

    fn check(&self) -> Result<()> {
        match self.failure.get() {
            Some(cause) => bail!("the device has failed: {cause}"),
            None => Ok(()),
        }
    }

    pub fn traffic(&self) -> Traffic {
        self.state.lock().traffic
    }

    /// Tells the lanes to finish, and says whether they can be trusted to.
    pub fn close(&self) -> bool {
        self.state.lock().is_closed = true;
        self.filled.notify_all();
        self.failure.get().is_none()
    }

    /// Waits for rows, and takes a batch of the size that answers the most of them a second.
    fn take(&self, timings: &[Timing]) -> Option<(usize, Vec<Piece>)> {
        let mut state = self.state.lock();
        self.filled.wait_while(&mut state, |state| state.waiting.is_empty() && !state.is_closed);
        let waiting = state.waiting.iter().map(|(_, rows)| rows.len()).sum();
        let best = timings.iter().max_by(|a, b| a.rate(waiting).total_cmp(&b.rate(waiting)));
        let size = best.filter(|_| !state.is_closed)?.size;
        let (mut pieces, mut room) = (Vec::new(), size);
        while room > 0
            && let Some((request, rows)) = state.waiting.pop_front()
        {
            let end = rows.end.min(rows.start + room);
            if end < rows.end {
                state.waiting.push_front((request.clone(), end..rows.end));
            }
            room -= end - rows.start;
            pieces.push((request, rows.start..end));
        }
        state.traffic.batches += 1;
        state.traffic.rows += (size - room) as u64;
        state.traffic.padding += room as u64;
        if !state.waiting.is_empty() {
            self.filled.notify_one();
        }
        Some((size, pieces))
    }

    /// Runs batches on a lane until the queue is closed.
    pub fn serve(&self, lane: &mut impl Lane, rows: Rows, timings: &[Timing]) {
        let scaled = |range: &Range<usize>, by: usize| range.start * by..range.end * by;
        while let Some((size, pieces)) = self.take(timings) {
            let mut room = lane.input();
            for (request, range) in &pieces {
                let input = &request.input[scaled(range, rows.input_bytes())];
                room.split_off_mut(..input.len()).expect("they fit").copy_from_slice(input);
            }
            let mut output = lane.run(size).inspect_err(|error| {
                let _ = self.failure.set(format!("{error:#}"));
            });
            for (request, range) in &pieces {
                let mut answer = request.answer.lock();
                if let Ok(output) = &mut output {
                    let place = &mut answer.output[scaled(range, rows.output_floats())];
                    place.copy_from_slice(output.split_off(..place.len()).expect("they fit"));
                }
                answer.rows_left -= range.len();
                request.answered.notify_one();
            }
        }
    }
}
