//! Where each build of ONNX Runtime is installed, and which files are its libraries.

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const RUNTIME_VERSION: &str = "1.32.0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Cpu,
    Cuda,
    WebGpu,
}

/// Where `hnefi setup` puts what it installs.
pub fn data_folder() -> Result<PathBuf> {
    match std::env::var_os("HNEFI_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => directories::BaseDirs::new()
            .map(|folders| folders.data_local_dir().join("hnefi"))
            .context("there is no home folder; set HNEFI_HOME"),
    }
}

pub fn installed_folder(flavour: Flavour) -> Result<PathBuf> {
    let kind = format!("{flavour:?}").to_lowercase();
    Ok(data_folder()?.join(format!("onnxruntime-{RUNTIME_VERSION}-{kind}")))
}

/// The shared libraries in a folder, in order of name.
pub fn libraries_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named =
        entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let mut libraries: Vec<_> = named.filter(|(name, _)| is_library(name)).collect();
    libraries.sort();
    libraries
}

/// Versions come before the extension on macOS, and after it on Linux.
pub fn is_library(name: &str) -> bool {
    name.split('.').skip(1).any(|part| part == DLL_EXTENSION)
}

pub fn runtime_in(folder: &Path) -> Option<PathBuf> {
    let stem = format!("{DLL_PREFIX}onnxruntime.");
    libraries_in(folder).into_iter().find(|(name, _)| name.starts_with(&stem)).map(|found| found.1)
}
