use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::ensure;

use super::*;
use crate::net::check::sample_queries;
use crate::net::planes::{PlaneSet, policy_index};

const SIZES: [usize; 3] = [4, 16, 64];

/// Gives each move its own place as its logit, and the ply as the moves left.
struct Echo<F>(Rows, Vec<u8>, Vec<f32>, F);

impl<F: Fn() -> Result<()>> Lane for Echo<F> {
    fn input(&mut self) -> &mut [u8] {
        &mut self.1
    }

    fn run(&mut self, size: usize) -> Result<&[f32]> {
        let Echo(rows, input, output, before) = self;
        before()?;
        output.clear();
        for row in input.chunks(rows.input_bytes()).take(size) {
            let (low, high) = row[rows.plane_bytes..].split_at(rows.moves + 1);
            let number = |n: usize| f32::from(u16::from_le_bytes([low[n], high[n]]));
            output.extend((0..rows.moves).map(number).chain([0.5, number(rows.moves)]));
        }
        Ok(output)
    }
}

/// Its rows hold so few moves that every position takes several.
fn echo(before: impl Fn() -> Result<()> + Clone + Send + 'static) -> (Arc<Device>, Vec<Query>) {
    let planes = PlaneSet::parse("base,ply").unwrap();
    let rows = Rows { moves: 25, ..Rows::new(&planes, 11) };
    let lane = move || Ok(Echo(rows, vec![0; 64 * rows.input_bytes()], vec![], before.clone()));
    (Device::start(rows, &SIZES, lane).unwrap(), sample_queries(&planes, 11, 120))
}

#[test]
fn every_query_gets_its_own_answer_however_requests_are_split_and_merged() {
    let (device, queries) = echo(|| Ok(()));
    std::thread::scope(|scope| {
        for (mut client, batch) in device.evaluators(4).into_iter().zip([1, 7, 30, 120]) {
            let mut queries = queries.clone();
            scope.spawn(move || {
                queries.chunks_mut(batch).for_each(|batch| client.submit(batch).unwrap());
                queries.chunks_mut(batch).for_each(|batch| client.collect(batch).unwrap());
                for Query { planes, moves, answer } in queries {
                    let places = moves.iter().map(|&mv| policy_index(mv, 11) as f32);
                    assert_eq!(answer.logits, places.collect::<Vec<_>>());
                    assert_eq!(answer.moves_left, 100.0 * f32::from(planes.ply));
                }
            });
        }
    });
    let rows: usize = queries.iter().map(|query| query.moves.len().div_ceil(25)).sum();
    assert_eq!(device.traffic().rows, 4 * rows as u64);
}

#[test]
fn handing_a_batch_over_does_not_wait_and_waiting_requests_are_merged() {
    static GATE: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let (device, mut queries) = echo(|| {
        drop(GATE.lock());
        std::thread::sleep(Duration::from_millis(5));
        Ok(())
    });
    let (mut client, shut) = (device.evaluators(1).remove(0), GATE.lock());
    queries.chunks_mut(1).for_each(|batch| client.submit(batch).unwrap());
    drop(shut);
    queries.chunks_mut(1).for_each(|batch| client.collect(batch).unwrap());
    assert!(device.traffic().batches < 60, "{:?}", device.traffic());
}

#[test]
fn a_device_that_fails_or_hangs_is_given_up_with_the_cause() {
    for (hangs, cause) in [(false, "it fell off the bus"), (true, "stopped answering")] {
        let is_broken = Arc::new(AtomicBool::new(false));
        let seen = is_broken.clone();
        let (device, mut queries) = echo(move || {
            while hangs && seen.load(Ordering::Relaxed) {
                std::thread::park();
            }
            ensure!(!seen.load(Ordering::Relaxed), "it fell off the bus");
            Ok(())
        });
        let mut client = device.evaluators(1).remove(0);
        client.evaluate(&mut queries).unwrap();
        is_broken.store(true, Ordering::Relaxed);
        assert!(client.evaluate(&mut queries).unwrap_err().to_string().contains(cause));
        is_broken.store(false, Ordering::Relaxed);
        assert!(client.evaluate(&mut queries).is_err());
    }
}

#[test]
fn the_lanes_have_ended_when_the_device_is_gone() {
    let held = Arc::new(());
    let by_lanes = held.clone();
    drop(echo(move || {
        assert!(Arc::strong_count(&by_lanes) > 1);
        Ok(())
    }));
    assert_eq!(Arc::strong_count(&held), 1);
}
