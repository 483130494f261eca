//! Settings that can change between searches. Each is declared once, here.

use anyhow::{Context, Result};

use crate::notation::text::{excerpt, number};

/// A setting's name and type.
pub struct Param {
    pub name: &'static str,
    pub is_switch: bool,
    get: fn(&Params) -> String,
    set: fn(&mut Params, &str) -> Result<()>,
}

macro_rules! params {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr, $low:literal ..= $high:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Params {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Default for Params {
            fn default() -> Params {
                Params { $($name: $default,)* }
            }
        }

        impl Params {
            pub const ALL: &[Param] = &[$(Param {
                name: stringify!($name),
                is_switch: matches!(stringify!($type).as_bytes(), b"bool"),
                get: |params| params.$name.to_string(),
                set: |params, text| {
                    params.$name = number(stringify!($name), text, $low..=$high)?;
                    Ok(())
                },
            },)*];
        }
    };
}

params! {
    /// New simulations in each search; 0 leaves it to the clock.
    nodes: u32 = 0, 0..=1_000_000_000;
    /// From 1, a beginner, to 10; 0 is full strength.
    level: u32 = 0, 0..=10;
    /// Seconds kept back from every move for the way to the referee.
    lag: f32 = 0.02, 0.0..=60.0;
    /// Whether to search on the opponent's time.
    ponder: bool = false, false..=true;
    /// Resign when the chance of winning is below this; 0 never resigns.
    resign: f32 = 0.0, 0.0..=0.5;
    /// Play moves in proportion to their visits to the power of 1 / this; 0 plays the best.
    temperature: f32 = 0.0, 0.0..=10.0;
    /// The weight of exploration.
    cpuct: f32 = 1.1, 0.0..=100.0;
    /// How much worse than its position a move is taken to be before its first visit.
    fpu: f32 = 0.1, 0.0..=2.0;
    /// Above 1, flattens the network's policy.
    policy_temperature: f32 = 1.3, 0.1..=10.0;
    /// The most value that is given up to win sooner or to lose later.
    moves_left: f32 = 0.3, 0.0..=1.0;
    /// The most positions in one batch; 0 leaves it to the device.
    batch: u32 = 0, 0..=4096;
}

/// The other ways to write a switch.
fn respelled(text: &str, is_switch: bool) -> String {
    match text.to_ascii_lowercase().as_str() {
        "on" | "1" if is_switch => "true".into(),
        "off" | "0" if is_switch => "false".into(),
        lower => lower.into(),
    }
}

impl Param {
    pub fn get(&self, params: &Params) -> String {
        (self.get)(params)
    }
}

impl Params {
    fn find(name: &str) -> Result<&'static Param> {
        let found = Params::ALL.iter().find(|param| param.name.eq_ignore_ascii_case(name));
        found.with_context(|| format!("unknown parameter '{}'", excerpt(name)))
    }

    pub fn get(&self, name: &str) -> Result<String> {
        Ok(Params::find(name)?.get(self))
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let param = Params::find(name)?;
        (param.set)(self, &respelled(value, param.is_switch))
    }
}
