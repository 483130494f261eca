//! Finding and loading the ONNX Runtime library.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use ort::environment::Environment;
use ort::logging::LogLevel;

use super::folders::{Flavour, installed_folder, libraries_in, runtime_in};

pub struct Library {
    pub path: PathBuf,
    /// How it came to be chosen.
    pub origin: &'static str,
    pub(super) environment: Environment,
    minor_version: u32,
}

fn locate() -> Result<(PathBuf, &'static str)> {
    if let Some(path) = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()) {
        return Ok((std::path::absolute(path)?, "named by ORT_DYLIB_PATH"));
    }
    let beside = std::env::current_exe().ok().and_then(|exe| Some(exe.parent()?.to_owned()));
    [
        (beside, "beside the program"),
        (installed_folder(Flavour::Cuda).ok(), "installed by `hnefi setup --cuda`"),
        (installed_folder(Flavour::WebGpu).ok(), "installed by `hnefi setup --webgpu`"),
        (installed_folder(Flavour::Cpu).ok(), "installed by `hnefi setup`"),
    ]
    .into_iter()
    .find_map(|(folder, origin)| Some((runtime_in(&folder?)?, origin)))
    .context("ONNX Runtime is not installed; `hnefi setup` installs it")
}

impl Library {
    /// The process's one runtime. The first call loads it, and its verdict stands.
    pub fn get() -> Result<&'static Library> {
        static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
        let loaded = LIBRARY.get_or_init(|| Library::load().map_err(|error| format!("{error:#}")));
        loaded.as_ref().map_err(|message| anyhow!("{message}"))
    }

    /// Whether there is a library to load, sound or not.
    pub fn is_present() -> bool {
        locate().is_ok()
    }

    fn load() -> Result<Library> {
        let (path, origin) = locate()?;
        let open = || {
            ensure!(path.is_file(), "there is no such file");
            // Any other call into `ort` panics until this one has succeeded.
            let builder = ort::init_from(&path).map_err(|error| match error {
                ort::LoadDynamicError::Dlopen { error, .. } => anyhow!(error),
                ort::LoadDynamicError::BadVersion { version_str, .. } => {
                    anyhow!("version {version_str} is older than 1.{}", ort::MINOR_VERSION)
                }
                _ => anyhow!("it is not ONNX Runtime"),
            })?;
            // What goes wrong also comes back as an error, which is the one that users see.
            let logger = |_: LogLevel, _: &str, _: &str, _: &str, message: &str| {
                log::debug!("ONNX Runtime: {message}");
            };
            let environment =
                builder.with_telemetry(false).with_logger(Arc::new(logger)).build()?;
            environment.set_log_level(LogLevel::Warning);
            Ok(environment)
        };
        let environment =
            open().with_context(|| format!("cannot load {}, {origin}", path.display()))?;
        let minor_version = ort::util::probe(&path).unwrap_or(ort::MINOR_VERSION);
        Ok(Library { path, origin, environment, minor_version })
    }

    pub fn title(&self) -> String {
        format!("ONNX Runtime 1.{}", self.minor_version)
    }

    /// The libraries that lie beside this one.
    pub(super) fn neighbours(&self) -> Vec<(String, PathBuf)> {
        libraries_in(self.path.parent().unwrap_or(Path::new(".")))
    }

    /// Beside this library, or else where `setup` puts it.
    pub fn webgpu_plugin(&self) -> Option<PathBuf> {
        let installed = installed_folder(Flavour::WebGpu).map(|folder| libraries_in(&folder));
        let mut all = self.neighbours().into_iter().chain(installed.unwrap_or_default());
        all.find(|(name, _)| name.contains("onnxruntime_providers_webgpu")).map(|found| found.1)
    }

    /// Whether this is a build for NVIDIA's GPUs.
    pub fn has_cuda(&self) -> bool {
        self.neighbours().iter().any(|(name, _)| name.contains("onnxruntime_providers_cuda"))
    }
}
