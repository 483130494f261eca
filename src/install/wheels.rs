//! The wheels that `hnefi setup` installs: Microsoft's and NVIDIA's own, pinned by checksum.

use anyhow::{Result, ensure};

use crate::net::onnxruntime::Version;
use crate::net::onnxruntime::folders::{Flavour, RUNTIME_VERSION};

#[derive(Clone, Copy)]
pub(super) struct Wheel {
    pub package: &'static str,
    pub version: &'static str,
    /// The platform tag in the wheel's file name.
    pub platform: &'static str,
    pub sha256: &'static str,
}

/// The wheels for a system, named as in `std::env::consts`. Empty if there are none.
pub(super) fn wheels(flavour: Flavour, os: &str, arch: &str) -> Vec<Wheel> {
    let system = format!("{os} {arch}");
    let tables: &[&[Row]] = match flavour {
        Flavour::Cpu => &[CPU],
        Flavour::Cuda => &[CUDA],
        Flavour::WebGpu => &[CPU, WEBGPU],
    };
    let rows = tables.iter().copied().flatten().filter(|row| row.0 == system);
    rows.map(|&(_, package, version, platform, sha256)| Wheel {
        package,
        version,
        platform,
        sha256,
    })
    .collect()
}

/// Fails unless the CUDA wheels can run on such a card and driver. Code for one compute capability
/// also runs on the later ones of its major version.
pub(super) fn check_cuda(capability: Version, driver: Version, os: &str) -> Result<()> {
    ensure!(driver.0 >= 13, "its driver supports CUDA {driver}, and 13 is needed; update it");
    let has_code = match capability {
        Version(7, 5) | Version(8 | 12, _) => true,
        Version(9, _) => os != "windows",
        _ => false,
    };
    ensure!(has_code, "ONNX Runtime has no code for its compute capability, {capability}");
    Ok(())
}

type Row = (&'static str, &'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const CPU: &[Row] = &[
    ("linux x86_64", "onnxruntime", RUNTIME_VERSION, "manylinux_2_28_x86_64", "99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8"),
    ("linux aarch64", "onnxruntime", RUNTIME_VERSION, "manylinux_2_28_aarch64", "e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054"),
    ("macos aarch64", "onnxruntime", RUNTIME_VERSION, "macosx_14_0_arm64", "d52510bbbcc880c13b826f7d75cdf33ac5cf0bb864d960000fc29ce73f0cb83e"),
    ("windows x86_64", "onnxruntime", RUNTIME_VERSION, "win_amd64", "efe7456952c243a05a53d5b8732953625144642c2f3989094277f6217f0c0c40"),
    ("windows aarch64", "onnxruntime", RUNTIME_VERSION, "win_arm64", "64d394c69d561af3efd4d4f49dcac8f11d0ce135a20701c16d53b74056cd4cf8"),
];

/// NVIDIA's are of CUDA 13.0, which the runtime was built for: an early driver for CUDA 13 cannot
/// load the PTX that a later NVRTC writes.
#[rustfmt::skip]
const CUDA: &[Row] = &[
    ("linux x86_64", "onnxruntime-gpu", RUNTIME_VERSION, "manylinux_2_28_x86_64", "09637f3e38a1addc308dec5ef825a36eeb786e9615f45ec76aa29909df5cdd36"),
    ("linux x86_64", "nvidia-cuda-runtime", "13.0.96", "manylinux_2_17_x86_64", "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548"),
    ("linux x86_64", "nvidia-cuda-nvrtc", "13.0.88", "manylinux_2_12_x86_64", "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575"),
    ("linux x86_64", "nvidia-cublas", "13.1.1.3", "manylinux_2_27_x86_64", "37936a16db8fe4ac1f065c2139360608a543a09275cb1a1af612e08cfa065436"),
    ("linux x86_64", "nvidia-curand", "10.4.0.35", "manylinux_2_27_x86_64", "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc"),
    ("linux x86_64", "nvidia-cudnn-cu13", "9.19.0.56", "manylinux_2_27_x86_64", "d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf"),
    ("windows x86_64", "onnxruntime-gpu", RUNTIME_VERSION, "win_amd64", "d8bc5d7668872889d605c1e7253581e021db7dea41a142ad2ab78d6d96f3f289"),
    ("windows x86_64", "nvidia-cuda-runtime", "13.0.96", "win_amd64", "f79298c8a098cec150a597c8eba58ecdab96e3bdc4b9bc4f9983635031740492"),
    ("windows x86_64", "nvidia-cuda-nvrtc", "13.0.88", "win_amd64", "6bcd4e7f8e205cbe644f5a98f2f799bef9556fefc89dd786e79a16312ce49872"),
    ("windows x86_64", "nvidia-cublas", "13.1.1.3", "win_amd64", "b6cdce694e47ff6aadf0a69df1cab6628d696f5ff56e8d16af50309d855fa20f"),
    ("windows x86_64", "nvidia-curand", "10.4.0.35", "win_amd64", "65b1710aa6961d326b411e314b374290904c5ddf41dc3f766ebc3f1d7d4ca69f"),
    ("windows x86_64", "nvidia-cudnn-cu13", "9.19.0.56", "win_amd64", "40d8c375005bcb01495f8edf375230b203a411a0c05fb6dc92a3781edcb23eac"),
];

#[rustfmt::skip]
const WEBGPU: &[Row] = &[
    ("linux x86_64", "onnxruntime-ep-webgpu", "0.5.0", "manylinux_2_28_x86_64", "b6baa3e223d9a679023388b1179e5597b6bc0d282ba72f2afe38d46ef37deeb4"),
    ("linux aarch64", "onnxruntime-ep-webgpu", "0.5.0", "manylinux_2_28_aarch64", "d39e0769f8b2ff7a4b04a492ef882510474d52cf722408d393569b36558b2829"),
    ("macos aarch64", "onnxruntime-ep-webgpu", "0.5.0", "macosx_14_0_universal2", "c9a757c7afaf114fde86993420810ff616e2d3046d42ae419bb0c8b9ebcf57fb"),
    ("windows x86_64", "onnxruntime-ep-webgpu", "0.5.0", "win_amd64", "713b94e7b4ce5979a356e19b926ecba2c0d4ba24f857ef4bbb11c75c37cc5b61"),
    ("windows aarch64", "onnxruntime-ep-webgpu", "0.5.0", "win_arm64", "928b3849a52403b5ccee3264a721a104c0fa3ebebb1e725d486e9dc6611f848e"),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_needs_a_new_driver_and_code_for_its_capability() {
        let fits = |major, minor, cuda, os| {
            check_cuda(Version(major, minor), Version(cuda, 0), os).is_ok()
        };
        assert!(fits(7, 5, 13, "linux") && fits(8, 7, 14, "windows") && fits(9, 0, 13, "linux"));
        assert!(!fits(7, 0, 13, "linux") && !fits(10, 0, 13, "linux"));
        assert!(!fits(8, 9, 12, "linux") && !fits(9, 0, 13, "windows"));
    }
}
