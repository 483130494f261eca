//! Commands for the clock and the search's settings.

use anyhow::{Result, bail};

use super::{Request, Session};
use crate::engine::{MAX_SECONDS, MAX_THREADS, MEMORY_RANGE_MB};
use crate::notation::{join, parse_side};
use crate::protocol::{network_file, network_name, number, split_word};
use crate::search::{Params, TimeControl};

fn seconds(text: &str) -> Result<f64> {
    number("a time", text, 0.0..=MAX_SECONDS)
}

fn count(text: &str) -> Result<u32> {
    number("a count", text, 0..=1_000_000)
}

/// GTP's three numbers, in which some zeros have meanings of their own.
fn canadian(main: &str, period: &str, stones: &str) -> Result<Option<TimeControl>> {
    let (main, period, stones) = (seconds(main)?, seconds(period)?, count(stones)?);
    Ok(match (main > 0.0, period > 0.0, stones) {
        (_, true, 0) | (false, false, _) => None,
        (true, false, _) => Some(TimeControl::fischer(main, 0.0)),
        (_, true, _) => Some(TimeControl::Canadian { main, period, stones }),
    })
}

pub(super) fn time_settings(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let text = request.text.to_lowercase();
    let control = match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["un-timed"] => None,
        ["fischer", minutes, increment] => {
            Some(TimeControl::fischer(60.0 * seconds(minutes)?, seconds(increment)?))
        }
        [main, period, stones] => canadian(main, period, stones)?,
        _ => bail!(
            "syntax error: use time_settings MAIN PERIOD STONES, un-timed, or fischer MINUTES SECONDS"
        ),
    };
    session.engine.set_time_control(control);
    Ok(String::new())
}

pub(super) fn kata_time_settings(
    session: &mut Session<'_>,
    request: &Request<'_>,
) -> Result<String> {
    // A negative limit is no limit.
    let limit = |text: &str| {
        let value = number("a limit", text, -MAX_SECONDS..=MAX_SECONDS)?;
        anyhow::Ok(if value < 0.0 { f64::INFINITY } else { value })
    };
    let text = request.text.to_lowercase();
    let control = match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["none"] => None,
        ["absolute", main] => Some(TimeControl::fischer(seconds(main)?, 0.0)),
        ["fischer", main, increment] => {
            Some(TimeControl::fischer(seconds(main)?, seconds(increment)?))
        }
        ["fischer-capped", main, increment, cap, longest] => Some(TimeControl::Fischer {
            main: seconds(main)?,
            increment: seconds(increment)?,
            cap: limit(cap)?,
            longest: limit(longest)?,
        }),
        ["byoyomi", main, period, periods] => {
            Some(match (seconds(main)?, seconds(period)?, count(periods)?) {
                (main, period, 1..) if period > 0.0 => TimeControl::Byoyomi { main, period },
                (main, ..) => TimeControl::fischer(main, 0.0),
            })
        }
        ["canadian", main, period, stones] => canadian(main, period, stones)?,
        _ => bail!(
            "syntax error: use none, absolute MAIN, fischer MAIN INCREMENT, fischer-capped MAIN \
             INCREMENT CAP LONGEST, byoyomi MAIN PERIOD COUNT or canadian MAIN PERIOD STONES"
        ),
    };
    session.engine.set_time_control(control);
    Ok(String::new())
}

pub(super) fn time_left(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let side = parse_side(request.words[0])?;
    let left = number("a time", request.words[1], -MAX_SECONDS..=MAX_SECONDS)?;
    let stones = request.words.get(2).map_or(Ok(0), |text| count(text))?;
    session.engine.set_time_left(side, left, stones);
    Ok(String::new())
}

/// The settings that load the network again, and forget the tree.
const RESOURCES: [&str; 3] = ["threads", "memory", "network"];

pub(super) fn set_param(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let ((name, value), engine) = (split_word(request.text), &mut *session.engine);
    match name.to_lowercase().as_str() {
        "threads" => {
            let threads = number(name, value, 1..=MAX_THREADS)?;
            engine.reconfigure(|options| options.network.threads = threads)?;
        }
        "memory" => {
            let megabytes = number(name, value, MEMORY_RANGE_MB)?;
            engine.reconfigure(|options| options.memory_mb = megabytes)?;
        }
        "network" => engine.reconfigure(|options| options.network.file = network_file(value))?,
        _ => engine.params.set(name, value)?,
    }
    Ok(String::new())
}

pub(super) fn get_param(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let options = session.engine.options();
    match request.text.to_lowercase().as_str() {
        "threads" => Ok(options.network.threads.to_string()),
        "memory" => Ok(options.memory_mb.to_string()),
        "network" => Ok(network_name(&options.network)),
        _ => session.engine.params.get(request.text),
    }
}

pub(super) fn list_params(_: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(join(Params::ALL.iter().map(|param| param.name).chain(RESOURCES)))
}

pub(super) fn clear_cache(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    session.engine.clear_cache();
    Ok(String::new())
}
