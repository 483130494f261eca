//! One evaluator on a thread of its own, shared by all search threads.
//!
//! A CUDA graph belongs to the thread that captured it. While that thread runs one search
//! thread's batch, the others gather theirs.

use std::sync::mpsc::{Sender, channel};

use anyhow::{Context, Result};

use super::{Evaluator, Query};

type Reply = (Vec<Query>, Result<()>);

#[derive(Clone)]
pub(super) struct Remote {
    batches: Sender<(Vec<Query>, Sender<Reply>)>,
    batch_size: usize,
    /// Takes the caller's queries across and back without copying their planes.
    carrier: Vec<Query>,
}

impl Remote {
    /// Runs `create` on a new thread, which lives as long as any clone of the result.
    pub fn spawn<E: Evaluator>(
        create: impl FnOnce() -> Result<E> + Send + 'static,
    ) -> Result<Remote> {
        let (batches, inbox) = channel::<(Vec<Query>, Sender<Reply>)>();
        let (announce, started) = channel();
        std::thread::Builder::new().name("device".into()).spawn(move || match create() {
            Err(error) => drop(announce.send(Err(error))),
            Ok(mut evaluator) => {
                let _ = announce.send(Ok(evaluator.batch_size()));
                for (mut queries, reply) in inbox {
                    let result = evaluator.evaluate(&mut queries);
                    let _ = reply.send((queries, result));
                }
            }
        })?;
        let batch_size = started.recv().context("the device's thread failed to start")??;
        Ok(Remote { batches, batch_size, carrier: Vec::new() })
    }
}

impl Evaluator for Remote {
    fn batch_size(&self) -> usize {
        self.batch_size
    }

    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()> {
        let mut carrier = std::mem::take(&mut self.carrier);
        carrier.resize_with(queries.len(), Query::default);
        carrier.swap_with_slice(queries);
        let (reply, replies) = channel();
        let _ = self.batches.send((carrier, reply));
        let (mut carrier, result) = replies.recv().context("the device's thread has stopped")?;
        carrier.swap_with_slice(queries);
        self.carrier = carrier;
        result
    }
}
