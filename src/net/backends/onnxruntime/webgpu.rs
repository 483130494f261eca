//! A lane on any GPU with Vulkan, Direct3D 12 or Metal, through Microsoft's WebGPU plugin.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use ort::device::Device;
use ort::memory::DeviceType;
use ort::session::Session;
use ort::value::TensorRef;
use parking_lot::Mutex;

use super::library::Library;
use super::packed;
use super::session::{builder, explain};
use crate::net::Model;
use crate::net::device::{Lane, Rows};

/// All sessions share the plugin's one queue of commands.
static IN_USE: Mutex<()> = Mutex::new(());

/// The first adapter that the plugin offers, a real GPU before one in software.
pub struct Adapter {
    device: Device<'static>,
    pub name: String,
    /// The plugin offers one only if `ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER` is 1.
    pub is_software: bool,
}

impl Adapter {
    pub fn find(library: &'static Library) -> Result<Adapter> {
        static REGISTERED: OnceLock<Result<(), String>> = OnceLock::new();
        let plugin = library.webgpu_plugin().context("`hnefi setup --webgpu` installs it")?;
        let register = || library.environment.register_ep_library("webgpu", &plugin);
        let registered = REGISTERED.get_or_init(|| register().map_err(|e| explain(e).to_string()));
        registered.clone().map_err(|why| anyhow!("cannot load {}: {why}", plugin.display()))?;
        let is_software = |device: &Device| device.hardware_device().ty() != DeviceType::GPU;
        let is_offered = |device: &Device| device.ep().is_ok_and(|ep| ep.starts_with("WebGpu"));
        let device = library.environment.devices().filter(is_offered).min_by_key(is_software);
        let device = device.context("WebGPU finds no GPU")?;
        let is_software = is_software(&device);
        let vendor = device.hardware_device().vendor().unwrap_or_default();
        let name = match (is_software, vendor) {
            (true, _) => "a software adapter".into(),
            (false, "") => "a GPU".into(),
            (false, vendor) => format!("{vendor} GPU"),
        };
        Ok(Adapter { device, name, is_software })
    }
}

pub struct WebGpuLane {
    sessions: Vec<(usize, Session)>,
    rows: Rows,
    input: Vec<u8>,
    output: Vec<f32>,
}

impl WebGpuLane {
    pub fn new(library: &'static Library, model: &Model, sizes: &[usize]) -> Result<WebGpuLane> {
        let (rows, _alone) = (Rows::new(&model.planes, model.size), IN_USE.lock());
        let session = |&size: &usize| {
            let (adapter, graph) = (Adapter::find(library)?, packed::wrap(model, rows, size)?);
            let open = || {
                builder(library, Vec::new())?
                    .with_devices([adapter.device], None)?
                    .commit_from_memory(&graph)
            };
            Ok((size, open().map_err(explain)?))
        };
        Ok(WebGpuLane {
            sessions: sizes.iter().map(session).collect::<Result<_>>()?,
            rows,
            input: vec![0; sizes.iter().max().unwrap_or(&1) * rows.input_bytes()],
            output: Vec::new(),
        })
    }
}

impl Lane for WebGpuLane {
    fn input(&mut self) -> &mut [u8] {
        &mut self.input
    }

    fn run(&mut self, size: usize) -> Result<&[f32]> {
        let found = self.sessions.iter_mut().find(|session| session.0 == size);
        let (_, session) = found.expect("it has a session of each size");
        let shape = [size, self.rows.input_bytes()];
        let mut run = || {
            let input = TensorRef::from_array_view((shape, &self.input[..size * shape[1]]))?;
            let _alone = IN_USE.lock();
            let outputs = session.run(ort::inputs![input])?;
            outputs[0].try_extract_tensor()?.1.clone_into(&mut self.output);
            Ok(())
        };
        run().map_err(explain)?;
        Ok(&self.output)
    }
}

impl Drop for WebGpuLane {
    fn drop(&mut self) {
        let _alone = IN_USE.lock();
        self.sessions.clear();
    }
}
