//! One session for one batch size, with its buffers bound once. A CPU and a GPU differ only in
//! the provider and in two copies.

use anyhow::{Result, anyhow};
use ort::ep::{self, ExecutionProviderDispatch};
use ort::memory::{AllocationDevice, Allocator, AllocatorType, MemoryInfo, MemoryType};
use ort::session::builder::{GraphOptimizationLevel, SessionBuilder};
use ort::session::{IoBinding, Session};
use ort::value::Tensor;

use super::{Library, data_folder};
use crate::net::Model;
use crate::net::evaluator::Runtime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Device {
    Cpu,
    /// The CPU treated as a GPU is: its buffers are reached only by copying.
    #[cfg(test)]
    StagedCpu,
    Cuda {
        graphs: bool,
    },
    TensorRt,
}

impl Device {
    /// Failing to register one must be an error, or the runtime would quietly use the CPU.
    fn providers(
        self,
        library: &Library,
        model: &Model,
        batch: usize,
    ) -> Result<Vec<ExecutionProviderDispatch>> {
        let cuda = |graphs: bool| {
            let provider = ep::CUDA::default()
                .with_conv_algorithm_search(ep::cuda::ConvAlgorithmSearch::Exhaustive)
                .with_conv_max_workspace(true)
                .with_tf32(true)
                .with_cuda_graph(graphs);
            provider.build().error_on_failure()
        };
        Ok(match self {
            Device::Cuda { graphs } => vec![cuda(graphs)],
            Device::TensorRt => {
                // An engine suits one network, batch size and runtime; TensorRT adds the GPU.
                let name = format!("{}-{batch}-{}", model.fingerprint(), library.title());
                let cache = data_folder()?.join("tensorrt").join(name.replace(' ', "-"));
                std::fs::create_dir_all(&cache)?;
                let provider = ep::TensorRT::default()
                    .with_fp16(true)
                    .with_engine_cache(true)
                    .with_engine_cache_path(cache.display())
                    .with_timing_cache(true)
                    .with_timing_cache_path(cache.display());
                vec![provider.build().error_on_failure(), cuda(false)]
            }
            _ => Vec::new(),
        })
    }

    fn memory(self) -> AllocationDevice<'static> {
        match self {
            Device::Cuda { .. } | Device::TensorRt => AllocationDevice::CUDA,
            _ => AllocationDevice::CPU,
        }
    }
}

/// A tensor at a fixed address on the device, and its twin on the host if they differ.
struct Buffer {
    bound: Tensor<f32>,
    host: Option<Tensor<f32>>,
}

pub(super) struct Bound {
    // Fields are dropped in order: the buffers before what allocated them.
    binding: IoBinding,
    input: Buffer,
    outputs: Vec<Buffer>,
    _allocator: Allocator,
    session: Session,
    batch: usize,
}

impl Bound {
    pub fn new(library: &Library, model: &Model, batch: usize, device: Device) -> Result<Bound> {
        let providers = device.providers(library, model, batch)?;
        Bound::bind(library, model, batch, device, providers).map_err(explain)
    }

    fn bind(
        library: &Library,
        model: &Model,
        batch: usize,
        device: Device,
        providers: Vec<ExecutionProviderDispatch>,
    ) -> ort::Result<Bound> {
        // With one thread the runtime starts no pool, so nothing spins while the engine is idle.
        let mut builder: SessionBuilder = Session::builder(&library.environment)?
            .with_optimization_level(GraphOptimizationLevel::All)?
            .with_intra_threads(1)?
            .with_inter_threads(1)?
            .with_execution_providers(providers)?;
        if let Some(name) = &model.input.dimensions()[0].name {
            builder = builder.with_dimension_override(name, batch as i64)?;
        }
        let session = builder.commit_from_memory(&model.bytes)?;

        let memory =
            MemoryInfo::new(device.memory(), 0, AllocatorType::Device, MemoryType::Default)?;
        let allocator = Allocator::new(&session, memory)?;
        let buffer = |shape: Vec<usize>| -> ort::Result<Buffer> {
            let host =
                (device != Device::Cpu).then(|| Tensor::new(&Allocator::default(), &shape[..]));
            Ok(Buffer { bound: Tensor::new(&allocator, &shape[..])?, host: host.transpose()? })
        };
        let mut binding = session.create_binding()?;
        let input = buffer(model.input_shape(batch).to_vec())?;
        binding.bind_input(&model.input.name, &input.bound)?;
        let mut outputs = Vec::new();
        for (place, declared) in model.outputs.iter().enumerate() {
            let mut output = buffer(model.output_shape(place, batch))?;
            binding.bind_output(&declared.name, &mut output.bound)?;
            outputs.push(output);
        }
        let mut bound = Bound { binding, input, outputs, _allocator: allocator, session, batch };
        if device == (Device::Cuda { graphs: true }) {
            // The runtime makes two plain passes before it captures a graph.
            (0..3).try_for_each(|_| bound.transfer_and_run())?;
        }
        Ok(bound)
    }

    fn transfer_and_run(&mut self) -> ort::Result<()> {
        if let Some(host) = &self.input.host {
            host.copy_into(&mut self.input.bound)?;
        }
        self.session.run_binding(&self.binding)?;
        for output in &mut self.outputs {
            if let Some(host) = &mut output.host {
                output.bound.copy_into(host)?;
            }
        }
        Ok(())
    }
}

/// The runtime's message on one line.
fn explain(error: ort::Error) -> anyhow::Error {
    anyhow!(crate::notation::join(error.message().split_whitespace()))
}

impl Runtime for Bound {
    fn batch_size(&self) -> usize {
        self.batch
    }

    fn input(&mut self) -> &mut [f32] {
        self.input.host.as_mut().unwrap_or(&mut self.input.bound).extract_tensor_mut().1
    }

    fn run(&mut self) -> Result<Vec<&[f32]>> {
        self.transfer_and_run().map_err(explain)?;
        let readable =
            self.outputs.iter().map(|output| output.host.as_ref().unwrap_or(&output.bound));
        Ok(readable.map(|tensor| tensor.extract_tensor().1).collect())
    }
}
