//! `hnefi setup`: installs ONNX Runtime.

use std::path::PathBuf;

use anyhow::Result;

use crate::install::install;
use crate::net::onnxruntime::folders::Flavour;
use crate::net::onnxruntime::{Card, Library};

#[derive(clap::Args)]
pub struct Args {
    /// Install the build for NVIDIA GPUs, with CUDA and cuDNN
    #[arg(long)]
    cuda: bool,
    /// Install the plugin for any GPU with Vulkan, Direct3D 12 or Metal
    #[arg(long, conflicts_with = "cuda")]
    webgpu: bool,
    /// Take the wheels from this folder instead of downloading them with pip
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let flavour = match (args.cuda, args.webgpu) {
        (true, _) => Flavour::Cuda,
        (_, true) => Flavour::WebGpu,
        _ => Flavour::Cpu,
    };
    let folder = install(flavour, args.from.as_deref())?;
    log::info!("ONNX Runtime is installed in {}", folder.display());
    let library = Library::get()?;
    if !library.path.starts_with(&folder) {
        log::warn!("but {} comes first: it is {}", library.path.display(), library.origin);
    }
    match (Card::find(), library.has_cuda()) {
        (Ok(card), false) => log::info!("`hnefi setup --cuda` would put the {} to work", card.name),
        (Err(why), true) => log::warn!("the engine will use the CPU for now: {why:#}"),
        _ => {}
    }
    Ok(())
}
