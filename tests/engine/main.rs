//! The engine as its users meet it. These tests need ONNX Runtime: run `hnefi setup` first.

mod analyze;
mod fuzz;
mod gtp;
mod lifetime;
mod lobby;
mod manuals;
mod networks;
mod onnx;
mod opentafl;
mod process;
mod review;
mod selfplay;
mod serve;
mod tablut;
mod uci;
mod variants;
mod webgpu;

use process::Process;

/// So long that a search which fails to stop shows as a hang.
const FOREVER: &str = "100000";

/// An engine that searches a few nodes, the same ones every time.
fn quick_engine() -> Process {
    let mut engine = Process::start(&["--threads", "1", "--seed", "1"]);
    engine.ok("set_param nodes 40");
    engine
}
