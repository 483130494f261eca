//! A lane on an NVIDIA card: one copy in, one launch and one copy out, on a stream of its own.

use anyhow::Result;
use ort::ep::{self, ExecutionProviderDispatch};
use ort::memory::{AllocationDevice, Allocator, AllocatorType, MemoryInfo, MemoryType};
use ort::session::{IoBinding, Session};
use ort::value::Tensor;

use super::driver::{Card, Pinned, Stream};
use super::folders::data_folder;
use super::library::Library;
use super::packed;
use super::session::{builder, explain};
use crate::net::Model;
use crate::net::device::{Lane, Rows};

#[derive(Clone, Copy, Debug)]
pub struct Provider {
    pub tensorrt: bool,
    /// Whether to save launches: by a CUDA graph, and by convolutions that keep their channels last.
    pub graphs: bool,
}

impl Provider {
    /// The stream must outlive the session that gets these.
    fn on(
        self,
        stream: &Stream,
        library: &Library,
        model: &Model,
        batch: usize,
    ) -> Result<Vec<ExecutionProviderDispatch>> {
        // An exhaustive search starts later for no more speed, and fused biases start far later.
        let cuda = ep::CUDA::default()
            .with_conv_algorithm_search(ep::cuda::ConvAlgorithmSearch::Heuristic)
            .with_conv_max_workspace(true)
            .with_tf32(true)
            .with_prefer_nhwc(self.graphs)
            .with_cuda_graph(self.graphs && !self.tensorrt);
        // SAFETY: a lane drops its stream after its sessions.
        let cuda = unsafe { cuda.with_compute_stream(stream.handle()) }.build();
        if !self.tensorrt {
            return Ok(vec![cuda]);
        }
        // An engine suits one network, batch size and runtime; TensorRT adds the GPU. Its timings
        // serve every network.
        let folder = data_folder()?.join("tensorrt");
        let name = format!("{}-rows-{batch}-{}", model.fingerprint(), library.title());
        let engines = folder.join(name.replace(' ', "-"));
        std::fs::create_dir_all(&engines)?;
        let tensorrt = ep::TensorRT::default()
            .with_fp16(true)
            .with_cuda_graph(self.graphs)
            .with_engine_cache(true)
            .with_engine_cache_path(engines.display())
            .with_timing_cache(true)
            .with_timing_cache_path(folder.display());
        // SAFETY: as above.
        Ok(vec![unsafe { tensorrt.with_compute_stream(stream.handle()) }.build(), cuda])
    }
}

/// A session for one batch size, since cuDNN plans its work afresh whenever a shape changes. A
/// graph replays the addresses that it captured, so the buffers are bound once.
struct Bound {
    // Fields are dropped in order: the buffers before what allocated them.
    binding: IoBinding,
    input: Tensor<u8>,
    output: Tensor<f32>,
    _allocator: Allocator,
    session: Session,
}

impl Bound {
    fn new(session: Session, rows: Rows, batch: usize) -> ort::Result<Bound> {
        let memory =
            MemoryInfo::new(AllocationDevice::CUDA, 0, AllocatorType::Device, MemoryType::Default)?;
        let allocator = Allocator::new(&session, memory)?;
        let input = Tensor::new(&allocator, [batch, rows.input_bytes()])?;
        let mut output = Tensor::new(&allocator, [batch, rows.output_floats()])?;
        let mut binding = session.create_binding()?;
        binding.bind_input(packed::INPUT, &input)?;
        binding.bind_output(packed::OUTPUT, &mut output)?;
        Ok(Bound { binding, input, output, _allocator: allocator, session })
    }
}

pub struct CudaLane {
    sessions: Vec<(usize, Bound)>,
    rows: Rows,
    input: Pinned,
    output: Pinned,
    stream: Stream,
}

impl CudaLane {
    pub fn new(
        library: &Library,
        model: &Model,
        sizes: &[usize],
        provider: Provider,
    ) -> Result<CudaLane> {
        let (rows, stream) = (Rows::new(&model.planes, model.size), Stream::new(&Card::find()?)?);
        let largest = sizes.iter().copied().max().unwrap_or(1);
        let input = Pinned::new(largest * rows.input_bytes())?;
        let output = Pinned::new(largest * rows.output_floats() * size_of::<f32>())?;
        let mut lane = CudaLane { sessions: Vec::new(), rows, input, output, stream };
        for &size in sizes {
            let providers = provider.on(&lane.stream, library, model, size)?;
            let graph = packed::wrap(model, rows, size)?;
            let bind =
                || Bound::new(builder(library, providers)?.commit_from_memory(&graph)?, rows, size);
            lane.sessions.push((size, bind().map_err(explain)?));
            // The runtime makes two plain passes before it captures a graph.
            (0..3).try_for_each(|_| lane.run(size).map(drop))?;
        }
        Ok(lane)
    }
}

impl Lane for CudaLane {
    fn input(&mut self) -> &mut [u8] {
        self.input.bytes()
    }

    fn run(&mut self, size: usize) -> Result<&[f32]> {
        let found = self.sessions.iter_mut().find(|session| session.0 == size);
        let (_, bound) = found.expect("it has a session of each size");
        let floats = size * self.rows.output_floats();
        let input = &self.input.bytes()[..size * self.rows.input_bytes()];
        let output = &mut self.output.bytes()[..floats * size_of::<f32>()];
        // SAFETY: the tensors have the sizes of these slices, and nothing else touches any of them
        // before the wait, which is made even after an error.
        let mut launch = || unsafe {
            self.stream.copy(bound.input.data_ptr_mut(), input.as_ptr().cast(), input.len())?;
            bound.session.run_binding(&bound.binding).map_err(explain)?;
            self.stream.copy(output.as_mut_ptr().cast(), bound.output.data_ptr(), output.len())
        };
        launch().and(self.stream.wait())?;
        Ok(&self.output.floats()[..floats])
    }
}
