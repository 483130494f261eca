//! `hnefi connect`: a bot for a hnefatafl.org server.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::flags::{EngineFlags, within};
use crate::engine::Engine;
use crate::notation::{parse_side, site, text};
use crate::protocol::lobby::{self, Account, Password, Plan, Wish};
use crate::rules::Side;

const PASSWORD_VARIABLE: &str = "HNEFI_PASSWORD";

#[derive(clap::Args)]
pub struct Args {
    /// The server's name or address
    host: String,
    #[arg(long, value_name = "N", default_value_t = 49152)]
    port: u16,
    /// The account's name
    #[arg(long, value_name = "NAME")]
    user: String,
    /// A file that holds the password [default: the variable HNEFI_PASSWORD]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// Create the account
    #[arg(long)]
    create_account: bool,
    /// Accept the offer with this number, instead of offering games
    #[arg(long, value_name = "ID", conflicts_with_all = ["side", "size", "minutes", "increment", "rated", "games"])]
    join: Option<u64>,
    /// How long to wait for the maker of that offer to agree
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    wait: u64,
    /// The side that we take in the games that we offer
    #[arg(long, default_value = "attackers", value_parser = parse_side)]
    side: Side,
    /// Their board
    #[arg(long, default_value = "11", value_parser = ["7", "11", "13"])]
    size: String,
    /// Each side's time at the start
    #[arg(long, default_value_t = 15.0, value_parser = within(0.01..=100_000.0))]
    minutes: f64,
    /// Seconds added for each move
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    increment: u32,
    /// Offer rated games
    #[arg(long)]
    rated: bool,
    /// Leave after this many games [default: never]
    #[arg(long, value_name = "N", value_parser = within(1..=u64::MAX))]
    games: Option<u64>,
    /// Attempts in a row to connect again after a drop
    #[arg(long, value_name = "N", default_value_t = 20)]
    retries: u32,
    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(args: Args) -> Result<()> {
    let is_one_word =
        !args.user.is_empty() && !args.user.contains(|c: char| c <= ' ' || c.is_whitespace());
    ensure!(is_one_word, "the user's name must be one word");
    let password = match &args.password_file {
        Some(path) => text::read(path)?,
        None => std::env::var(PASSWORD_VARIABLE).ok().with_context(|| {
            format!("give the password in {PASSWORD_VARIABLE} or --password-file")
        })?,
    };
    let (size, password) = (args.size.parse()?, Password::new(&password)?);
    let Args { side, increment, rated: is_rated, .. } = args;
    let offer = Wish::Offer { side, size, main: 60.0 * args.minutes, increment, is_rated };
    let patience = Duration::from_secs(args.wait);
    let plan = Plan {
        account: Account { host: args.host, port: args.port, user: args.user, password },
        is_new_account: args.create_account,
        wish: args.join.map_or(offer, |id| Wish::Join { id, patience }),
        games: args.join.map(|_| 1).or(args.games).unwrap_or(u64::MAX),
        retries: args.retries,
    };
    let engine = Engine::new(args.engine.options(), site::rules(size)?)?;
    engine.network().announce(engine.rules());
    lobby::play(engine, &plan, &mut |id, result| {
        let _ = writeln!(std::io::stdout(), "game {id} {result}");
    })
}
