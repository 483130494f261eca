//! The command line: one file a subcommand.

mod matches;
mod train_data;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Referee a match or a round robin between engines
    Match(Box<matches::Args>),
    /// The trainer's access to games and planes; not a stable interface
    #[command(hide = true)]
    TrainData(train_data::Args),
}

pub fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().filter_or("HNEFI_LOG", "info"));
    let result = match Cli::parse().command {
        Command::Match(args) => matches::run(*args),
        Command::TrainData(args) => train_data::run(args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("hnefi: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
