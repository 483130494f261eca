//! What the benchmarks that drive the real program share.

#[path = "../../tests/engine/process.rs"]
#[allow(dead_code)]
mod process;

pub use process::Process;

/// What `docs/performance.md` allows beyond `--memory`, for the embedded network on two threads.
pub const FIXED_MB: f64 = 100.0;

/// Whether the command line names this part of a benchmark, or names none.
pub fn is_asked_for(part: &str) -> bool {
    let mut names = std::env::args().skip(1).filter(|word| !word.starts_with('-')).peekable();
    names.peek().is_none() || names.any(|name| name == part)
}
