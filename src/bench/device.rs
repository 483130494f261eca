//! How well play and self-play feed a simulated GPU.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::net::device::{Device, Traffic};
use crate::net::{Network, NetworkOptions, StandIn};
use crate::rules::Game;
use crate::selfplay::{self, Plan, Settings};

const THREADS: usize = 2;

pub struct Feed {
    /// Real positions a second.
    pub rate: f64,
    /// The share of the device's rows that only filled a batch up.
    pub padding: f64,
}

fn measure(size: usize, work: impl FnOnce(&dyn Fn() -> Network) -> Result<()>) -> Result<Feed> {
    let (device, start) = (StandIn::device(size)?, Instant::now());
    work(&|| Network::stand_in(size, Device::evaluators(&device, THREADS)))?;
    let Traffic { rows, padding, .. } = device.traffic();
    let rate = rows as f64 / start.elapsed().as_secs_f64();
    Ok(Feed { rate, padding: padding as f64 / (rows + padding).max(1) as f64 })
}

/// Searches each game's position for `time`.
pub fn in_play(games: &[Game], time: Duration) -> Result<Feed> {
    measure(games[0].rules().size(), |network| {
        let mut searcher = super::searcher(network());
        games.iter().try_for_each(|game| {
            super::search(&mut searcher, game, super::for_time(time)).map(drop)
        })
    })
}

/// With the searches of the trainer's `gpu` preset.
pub fn in_self_play(fresh: Game, time: Duration) -> Result<Feed> {
    let (size, folder) = (fresh.rules().size(), tempfile::tempdir()?);
    let plan = Plan {
        settings: Settings {
            full_simulations: 160,
            quick_simulations: 40,
            full_share: 0.25,
            considered: 16,
            max_plies: 400,
            evened_share: 0.0,
            restart_share: 0.0,
            fort_restarts: 0,
            seed: 0,
        },
        network: NetworkOptions::default(),
        fresh,
        starts: Vec::new(),
        folder: folder.path().into(),
        games: u64::MAX,
        parallel: None,
        games_per_file: 256,
    };
    let stop = AtomicBool::new(false);
    measure(size, |network| {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(time);
                stop.store(true, Ordering::Relaxed);
            });
            selfplay::run(&plan, || Ok(network()), &stop, |_| {})
        })
    })
}
