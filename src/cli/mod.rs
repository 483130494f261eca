//! The command line: one file a subcommand.

mod analyze;
mod bench;
mod book;
mod connect;
mod doctor;
mod event;
mod fairness;
mod flags;
mod game_flags;
mod matches;
mod opentafl;
mod perft;
mod play;
mod review;
mod selfplay;
mod serve;
mod setup;
mod tablut;
mod train_data;
mod tune;

use std::io::Write;

use clap::{Parser, Subcommand};

use crate::notation::text::printable_lines;

/// With no subcommand, Hnefi speaks GTP on standard input and output, or UCI if the first line is
/// `uci`.
#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(flatten)]
    play: play::Args,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Install ONNX Runtime, for a GPU or for networks that our own kernels do not know
    Setup(setup::Args),
    /// Say what was found and why, and check and time every backend
    Doctor(doctor::Args),
    /// Measure the speed of the network, the search and the rules
    Bench(bench::Args),
    /// Count the move sequences from a position
    Perft(perft::Args),
    /// Referee a match, a gauntlet or a round robin between engines
    Match(Box<matches::Args>),
    /// Tune any engine's options, by having it play itself
    Tune(Box<tune::Args>),
    /// Make a book of distinct and even openings, for matches
    Book(book::Args),
    /// Have the engine play itself, to see which side a rule set favours
    Fairness(fairness::Args),
    /// Play games for training
    Selfplay(selfplay::Args),
    /// Answer JSON queries about positions, many at once
    Analyze(analyze::Args),
    /// Judge each move of a game, or of many
    Review(review::Args),
    /// Open a board to play and analyse on, in a browser
    Serve(serve::Args),
    /// Speak the OpenTafl Engine Protocol
    Opentafl(opentafl::Args),
    /// Play one game on a Tablut Challenge server
    Tablut(tablut::Args),
    /// Play on a hnefatafl.org server
    Connect(connect::Args),
    /// The trainer's access to games and planes; not a stable interface
    #[command(hide = true)]
    TrainData(train_data::Args),
}

/// Runs the program. Call it before any other thread has started.
pub fn main() -> ! {
    // SAFETY: no other thread exists yet to read the environment.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("HNEFI_LOG", "info"))
        .format(|out, record| {
            let kind = if record.level() == log::Level::Error { "error: " } else { "" };
            writeln!(out, "hnefi: {kind}{}", printable_lines(&record.args().to_string()))
        })
        .init();
    let cli = Cli::parse();
    let result = match cli.command {
        None => play::run(cli.play),
        Some(Command::Setup(args)) => setup::run(args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Bench(args)) => bench::run(args),
        Some(Command::Perft(args)) => perft::run(args),
        Some(Command::Match(args)) => matches::run(*args),
        Some(Command::Tune(args)) => tune::run(*args),
        Some(Command::Book(args)) => book::run(args),
        Some(Command::Fairness(args)) => fairness::run(args),
        Some(Command::Selfplay(args)) => selfplay::run(args),
        Some(Command::Analyze(args)) => analyze::run(args),
        Some(Command::Review(args)) => review::run(args),
        Some(Command::Serve(args)) => serve::run(args),
        Some(Command::Opentafl(args)) => opentafl::run(args),
        Some(Command::Tablut(args)) => tablut::run(args),
        Some(Command::Connect(args)) => connect::run(args),
        Some(Command::TrainData(args)) => train_data::run(args),
    };
    if let Err(error) = &result {
        let _ =
            writeln!(std::io::stderr(), "hnefi: error: {}", printable_lines(&format!("{error:#}")));
    }
    exit(i32::from(result.is_err()))
}

/// Ends the process without running any library's destructors. ONNX Runtime's expect every session
/// to be gone, and waiting for that would let a slow batch or a large tree delay the exit.
fn exit(status: i32) -> ! {
    let _ = std::io::stdout().flush();
    cfg_select! {
        unix => {
            // SAFETY: `_exit` has no preconditions, and all our output has been flushed.
            unsafe { libc::_exit(status) }
        }
        windows => {
            use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
            // SAFETY: the handle of the current process is always valid.
            unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
            std::process::exit(status)
        }
    }
}
