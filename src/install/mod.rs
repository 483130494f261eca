//! Installs the libraries inside the pinned wheels.
//!
//! pip fetches them, so the user's mirrors, proxies and certificates apply. Nothing in a wheel is
//! run, and playing needs no Python.

mod wheels;

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use wheels::{Wheel, check_cuda, wheels};

use crate::net::onnxruntime::Card;
use crate::net::onnxruntime::folders::{
    Flavour, RUNTIME_VERSION, installed_folder, is_library, runtime_in,
};

/// The Python that the pinned wheels are labelled for. Their libraries do not depend on it.
const WHEEL_PYTHON: &str = "3.12";

/// Installs a flavour unless it is there already, and gives its folder. The wheels come from
/// `source` if that is given. A failure leaves nothing half installed.
pub fn install(flavour: Flavour, source: Option<&Path>) -> Result<PathBuf> {
    let folder = installed_folder(flavour)?;
    if runtime_in(&folder).is_none() {
        let wheels = wheels(flavour, OS, ARCH);
        ensure!(
            !wheels.is_empty(),
            "there is no such build for {OS} on {ARCH}; set ORT_DYLIB_PATH to a library of your own"
        );
        // With no card here, the files may be meant for another machine.
        if let (Flavour::Cuda, None, Ok(card)) = (flavour, source, Card::find()) {
            let advice =
                || format!("the {} cannot use CUDA; try `hnefi setup --webgpu`", card.name);
            check_cuda(card.capability, card.cuda, OS).with_context(advice)?;
        }
        install_wheels(&wheels, source, &folder)?;
    }
    Ok(folder)
}

fn install_wheels(wheels: &[Wheel], source: Option<&Path>, folder: &Path) -> Result<()> {
    let parent = folder.parent().context("the data folder has no parent")?;
    let work = std::fs::create_dir_all(parent)
        .and_then(|()| tempfile::Builder::new().prefix("partial-").tempdir_in(parent))
        .with_context(|| format!("cannot write to {}", parent.display()))?;
    let staged = work.path().join("libraries");
    std::fs::create_dir(&staged)?;
    if source.is_none() {
        download(wheels, work.path())?;
    }
    for wheel in wheels {
        let path = find(wheel, source.unwrap_or(work.path()))?;
        unpack(wheel, &path, &staged)
            .with_context(|| format!("cannot install {}", path.display()))?;
    }
    // Another `hnefi setup` may have finished meanwhile.
    if runtime_in(folder).is_none() {
        let _ = std::fs::remove_dir_all(folder);
        std::fs::rename(&staged, folder).with_context(|| folder.display().to_string())?;
    }
    Ok(())
}

fn describe(wheel: &Wheel) -> String {
    let python = if wheel.version == RUNTIME_VERSION { "cp312, " } else { "" };
    format!("{} {} ({python}{})", wheel.package, wheel.version, wheel.platform)
}

fn download(wheels: &[Wheel], folder: &Path) -> Result<()> {
    let pip = |python: &str| {
        let mut command = Command::new(python);
        command.args(["-m", "pip"]).stdin(Stdio::null());
        command
    };
    let by_hand = || {
        let list: Vec<String> = wheels.iter().map(describe).collect();
        format!("download from PyPI {}, and give their folder to --from", list.join(", "))
    };
    let works =
        |python: &&str| pip(python).arg("--version").output().is_ok_and(|o| o.status.success());
    let python = ["python3", "python", "py"].into_iter().find(works);
    let python = python
        .with_context(|| format!("Python's pip was not found; install it, or {}", by_hand()))?;
    for wheel in wheels {
        log::info!("downloading {}", describe(wheel));
        let status = pip(python)
            .args(["download", "--quiet", "--disable-pip-version-check", "--no-deps"])
            .args(["--only-binary=:all:", "--implementation=cp", "--python-version", WHEEL_PYTHON])
            .args(["--platform", wheel.platform, &format!("{}=={}", wheel.package, wheel.version)])
            .arg("--dest")
            .arg(folder)
            .status()?;
        ensure!(
            status.success(),
            "pip could not fetch {}; try again, or {}",
            wheel.package,
            by_hand()
        );
    }
    Ok(())
}

/// The file in `folder` that is this wheel, byte for byte.
fn find(wheel: &Wheel, folder: &Path) -> Result<PathBuf> {
    let prefix = format!("{}-{}-", wheel.package.replace('-', "_"), wheel.version);
    let mut problem = format!("{} has no wheel of {}", folder.display(), describe(wheel));
    for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
        let path = entry?.path();
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix)) {
            let mut digest = digest_io::IoWrapper(Sha256::new());
            std::io::copy(&mut File::open(&path)?, &mut digest)?;
            if hex::encode(digest.0.finalize()) == wheel.sha256 {
                return Ok(path);
            }
            problem =
                format!("the checksum of {} is not that of {}", path.display(), describe(wheel));
        }
    }
    Err(anyhow::Error::msg(problem))
}

/// Copies a wheel's libraries and licences into one flat folder.
fn unpack(wheel: &Wheel, path: &Path, folder: &Path) -> Result<()> {
    let mut archive = zip::ZipArchive::new(File::open(path)?)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let inner = entry.enclosed_name().unwrap_or_default();
        let name = inner.file_name().unwrap_or_default().to_string_lossy();
        let is_unused = ["pybind", "nvblas", ".alt."].iter().any(|part| name.contains(part));
        let lower = name.to_lowercase();
        let target = if is_library(&name) && !is_unused {
            name.into_owned()
        } else if entry.is_file() && (lower.starts_with("license") || lower.contains("notices")) {
            format!("{}-{name}", wheel.package)
        } else {
            continue;
        };
        let mut file = File::create(folder.join(target))?;
        std::io::copy(&mut entry, &mut file)?;
        file.sync_all()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    use std::io::Write;

    use super::*;

    fn write_wheel(folder: &Path) -> Wheel {
        let path = folder.join("onnxruntime-1.0-any.whl");
        let mut archive = zip::ZipWriter::new(File::create(&path).unwrap());
        let library = format!("onnxruntime/capi/{DLL_PREFIX}onnxruntime{DLL_SUFFIX}");
        for name in [&library, "onnxruntime/LICENSE", "onnxruntime/__init__.py"] {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(b"contents").unwrap();
        }
        archive.finish().unwrap();
        let sha256 = hex::encode(Sha256::digest(std::fs::read(path).unwrap())).leak();
        Wheel { package: "onnxruntime", version: "1.0", platform: "any", sha256 }
    }

    #[test]
    fn only_the_libraries_and_licences_are_installed() {
        let (source, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let folder = home.path().join("runtime");
        install_wheels(&[write_wheel(source.path())], Some(source.path()), &folder).unwrap();
        assert_eq!(std::fs::read(runtime_in(&folder).unwrap()).unwrap(), b"contents");
        assert!(folder.join("onnxruntime-LICENSE").exists());
        assert_eq!(folder.read_dir().unwrap().count(), 2);
    }

    #[test]
    fn a_wrong_checksum_installs_nothing() {
        let (source, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let good = write_wheel(source.path());
        let wheels = [good, Wheel { sha256: "0", ..good }];
        let error = install_wheels(&wheels, Some(source.path()), &home.path().join("runtime"));
        assert!(error.unwrap_err().to_string().contains("checksum"));
        assert_eq!(home.path().read_dir().unwrap().count(), 0);
    }
}
