//! The few calls that we make to NVIDIA's driver: what card it has, and copies on a stream.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
const NON_BLOCKING: c_uint = 1;

type Handle = *mut c_void;

/// Never unloaded, which is not safe once it has been initialised.
fn driver() -> Result<&'static libloading::Library> {
    static LOADED: OnceLock<Option<libloading::Library>> = OnceLock::new();
    // SAFETY: this is the system's CUDA driver, which is made to be loaded like this.
    let loaded = LOADED.get_or_init(|| unsafe { libloading::Library::new(DRIVER) }.ok());
    loaded
        .as_ref()
        .with_context(|| format!("there is no NVIDIA driver ({DRIVER} cannot be loaded)"))
}

/// Calls a function of the driver API, whose signature the arguments' types must give.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {
        driver().and_then(|driver| {
            let name = stringify!($name);
            let status = driver.get::<unsafe extern "system" fn($($type),*) -> c_int>(name)?($($argument),*);
            ensure!(status == 0, "CUDA error {status} in {name}");
            Ok(())
        })
    };
}

/// A GPU that CUDA shows; `CUDA_VISIBLE_DEVICES` chooses among several.
pub struct Card {
    pub name: String,
    /// As `nvidia-smi` writes it. That numbers cards by bus and CUDA by speed, but both know this.
    pub uuid: String,
    /// The newest CUDA that the driver supports.
    pub cuda: Version,
    pub capability: Version,
    device: c_int,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(pub c_int, pub c_int);

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl Card {
    /// The first, which is the one that the engine uses.
    pub fn find() -> Result<Card> {
        driver()?;
        Card::numbered(0).context("the NVIDIA driver finds no usable GPU")
    }

    pub fn all() -> impl Iterator<Item = Card> {
        (0..).map_while(|number| Card::numbered(number).ok())
    }

    fn numbered(number: c_int) -> Result<Card> {
        const CAPABILITY: [c_int; 2] = [75, 76];
        let (mut version, mut device, mut capability) = (0, 0, [0; 2]);
        let (mut name, mut uuid) = ([0u8; 256], [0u8; 16]);
        // SAFETY: each pointer is to a live local of the size that is written, and the length given
        // for `name` leaves room for its final zero.
        unsafe {
            call!(cuInit(0 => c_uint))?;
            call!(cuDriverGetVersion(&mut version => *mut c_int))?;
            call!(cuDeviceGet(&mut device => *mut c_int, number => c_int))?;
            call!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, device => c_int))?;
            call!(cuDeviceGetUuid(uuid.as_mut_ptr() => *mut u8, device => c_int))?;
            for (part, key) in capability.iter_mut().zip(CAPABILITY) {
                call!(cuDeviceGetAttribute(part => *mut c_int, key => c_int, device => c_int))?;
            }
        }
        let hex = format!("{:032x}", u128::from_be_bytes(uuid));
        let groups = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]];
        Ok(Card {
            name: CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned(),
            uuid: format!("GPU-{}", groups.join("-")),
            cuda: Version(version / 1000, version % 1000 / 10),
            capability: Version(capability[0], capability[1]),
            device,
        })
    }
}

/// A queue of work on the card, for the thread that made it.
pub struct Stream(Handle);

impl Stream {
    pub fn new(card: &Card) -> Result<Stream> {
        let (mut context, mut stream) = (null_mut(), null_mut());
        // SAFETY: each pointer is to a live local. The primary context is the one that ONNX Runtime
        // uses too, and is kept for as long as the process lives.
        unsafe {
            call!(cuDevicePrimaryCtxRetain(&mut context => *mut Handle, card.device => c_int))?;
            call!(cuCtxSetCurrent(context => Handle))?;
            call!(cuStreamCreate(&mut stream => *mut Handle, NON_BLOCKING => c_uint))?;
        }
        Ok(Stream(stream))
    }

    pub fn handle(&self) -> *mut () {
        self.0.cast()
    }

    /// Queues a copy between any two kinds of memory.
    ///
    /// # Safety
    /// Both must hold `bytes`, and be left alone until [`Stream::wait`] has returned.
    pub unsafe fn copy(&self, to: *mut c_void, from: *const c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe {
            call!(cuMemcpyAsync(to as u64 => u64, from as u64 => u64, bytes => usize, self.0 => Handle))
        }
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.0 => Handle)) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is alive, and is not used again.
        let _ = unsafe { call!(cuStreamDestroy_v2(self.0 => Handle)) };
    }
}

/// Host memory that the card can copy without the processor's help.
pub struct Pinned(Handle, usize);

impl Pinned {
    /// Zeros. The thread must have made a [`Stream`].
    pub fn new(bytes: usize) -> Result<Pinned> {
        let mut start = null_mut();
        // SAFETY: the pointer is to a live local, and only what was allocated is written.
        unsafe {
            call!(cuMemAllocHost_v2(&mut start => *mut Handle, bytes => usize))?;
            start.write_bytes(0, bytes);
        }
        Ok(Pinned(start, bytes))
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the memory is ours and initialised.
        unsafe { std::slice::from_raw_parts_mut(self.0.cast(), self.1) }
    }

    pub fn floats(&self) -> &[f32] {
        // SAFETY: as for `bytes`; the driver aligns it for any type, and any bits are a float.
        unsafe { std::slice::from_raw_parts(self.0.cast(), self.1 / size_of::<f32>()) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, and it is not used again.
        let _ = unsafe { call!(cuMemFreeHost(self.0 => Handle)) };
    }
}
