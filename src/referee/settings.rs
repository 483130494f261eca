//! Everything that decides how games are played and scored, and so must not change on resuming.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::openings::Source;
use super::{EngineSpec, Sprt};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub rules: String,
    pub engines: Vec<EngineSpec>,
    pub openings: Source,
    pub max_plies: usize,
    /// How often a game may be played before the speed rule gives up on it.
    pub tries: u32,
    pub watch_gpu: bool,
    pub sprt: Option<Sprt>,
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        let count = self.engines.len();
        ensure!(count >= 2, "a match needs --engine at least twice");
        ensure!(self.sprt.is_none() || count == 2, "--sprt needs two engines, not {count}");
        for (first, second) in self.pairings() {
            let name = &self.engines[first].name;
            ensure!(*name != self.engines[second].name, "two engines are called {name}: use name=");
        }
        self.sprt.as_ref().map_or(Ok(()), Sprt::check)
    }

    /// Every two engines, by index, the earlier one first.
    pub fn pairings(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let count = self.engines.len();
        (0..count).flat_map(move |first| (first + 1..count).map(move |second| (first, second)))
    }
}

/// Fails, naming the first field that differs, unless `now` is what was `recorded`.
pub fn ensure_same<T: Serialize>(name: &str, recorded: &T, now: &T) -> Result<()> {
    compare(name, &serde_json::to_value(recorded)?, &serde_json::to_value(now)?)
}

fn compare(path: &str, recorded: &Value, now: &Value) -> Result<()> {
    match (recorded, now) {
        (Value::Object(old), Value::Object(new)) if old.keys().eq(new.keys()) => {
            old.iter().try_for_each(|(key, old)| compare(&format!("{path}.{key}"), old, &new[key]))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (0..old.len())
            .try_for_each(|index| compare(&format!("{path}[{index}]"), &old[index], &new[index])),
        _ if recorded == now || same_fraction(recorded, now) => Ok(()),
        _ => bail!("{path} was {recorded} and is now {now}"),
    }
}

/// A fraction can come back from JSON with its last bit changed.
fn same_fraction(old: &Value, new: &Value) -> bool {
    let fraction = |value: &Value| value.as_f64().filter(|_| value.is_f64());
    fraction(old)
        .zip(fraction(new))
        .is_some_and(|(old, new)| (old - new).abs() <= old.abs() * 1e-12)
}
