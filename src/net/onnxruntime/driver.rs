//! Asks NVIDIA's driver what it has, so that a failure can be put in plain words.

use std::ffi::{CStr, c_char, c_int, c_uint};

use anyhow::{Context, Result, ensure};

const DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The first GPU that CUDA shows; `CUDA_VISIBLE_DEVICES` chooses among several.
pub struct Card {
    pub name: String,
    /// The newest CUDA that the driver supports, such as "13.0".
    pub cuda: String,
}

impl Card {
    pub fn find() -> Result<Card> {
        // SAFETY: this is the system's CUDA driver, which is made to be loaded like this.
        let driver = unsafe { libloading::Library::new(DRIVER) }
            .ok()
            .with_context(|| format!("there is no NVIDIA driver ({DRIVER} cannot be loaded)"))?;
        // Unloading a driver that has been initialised is not safe.
        let driver = std::mem::ManuallyDrop::new(driver);
        let (mut version, mut device, mut name) = (0, 0, [0u8; 256]);
        // SAFETY: the signatures are those of the CUDA driver API, each pointer is to a live
        // local, and the length given for `name` leaves room for its final zero.
        let status = unsafe {
            let init = driver.get::<unsafe extern "system" fn(c_uint) -> c_int>("cuInit")?;
            let get_version = driver
                .get::<unsafe extern "system" fn(*mut c_int) -> c_int>("cuDriverGetVersion")?;
            let get_device = driver
                .get::<unsafe extern "system" fn(*mut c_int, c_int) -> c_int>("cuDeviceGet")?;
            let get_name = driver
                .get::<unsafe extern "system" fn(*mut c_char, c_int, c_int) -> c_int>(
                    "cuDeviceGetName",
                )?;
            [
                init(0),
                get_version(&mut version),
                get_device(&mut device, 0),
                get_name(name.as_mut_ptr().cast(), 255, device),
            ]
        };
        let error = status.into_iter().find(|&code| code != 0).unwrap_or(0);
        ensure!(error == 0, "the NVIDIA driver finds no usable GPU (CUDA error {error})");
        Ok(Card {
            name: CStr::from_bytes_until_nul(&name)?.to_string_lossy().into_owned(),
            cuda: format!("{}.{}", version / 1000, version % 1000 / 10),
        })
    }
}
