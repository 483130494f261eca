//! Network files and backends.

use std::path::Path;

use crate::onnx::{Design, SMALL};
use crate::process::{Process, command, value_after};

fn with_net(path: &Path, backend: &str) -> Process {
    Process::start(&["--net", path.to_str().unwrap(), "--backend", backend, "--threads", "1"])
}

/// The one line of standard error from an engine that must fail before it answers anything.
fn refusal(engine: Process) -> String {
    let (status, output, log) = engine.finish();
    assert!(
        status.code() == Some(1) && output.is_empty() && log.lines().count() == 1,
        "{status}: {log}"
    );
    log
}

/// An engine on a machine with no ONNX Runtime.
fn bare(args: &[&str], home: &Path) -> std::process::Command {
    let mut command = command(args);
    command.env("HNEFI_HOME", home).env_remove("ORT_DYLIB_PATH");
    command
}

#[test]
fn a_large_fp16_network_with_further_heads_plays_alike_on_both_runtimes() {
    let folder = tempfile::tempdir().unwrap();
    let path = Design { blocks: 10, channels: 128, outputs: 5, ..SMALL }
        .write(folder.path(), "large.onnx");
    let [fast, slow] = ["cpu", "builtin"].map(|backend| {
        let mut engine = with_net(&path, backend);
        assert!(engine.ok("get_device").contains("fp16"));
        engine.ok("set_param nodes 8");
        engine.ok("play b d1-d3");
        let answer = engine.ok("raw_net");
        assert!(engine.ok("genmove w").contains('-'));
        ["value", "e5-e2", "f8-i8"].map(|key| value_after(&answer, key).parse::<f64>().unwrap())
    });
    assert!(
        fast.iter().zip(slow).all(|(a, b)| b != 0.0 && (a / b - 1.0).abs() < 0.05),
        "{fast:?} {slow:?}"
    );
}

#[test]
fn files_that_vary_within_the_contract_all_play() {
    let folder = tempfile::tempdir().unwrap();
    for design in [
        Design { planes: 11, plane_names: None, outputs: 2, ..SMALL },
        Design { planes: 17, plane_names: Some("base,-rep,-stm,last4,ones"), ..SMALL },
        Design { batch: Some(1), ..SMALL },
        Design { batch: Some(6), ..SMALL },
    ] {
        for backend in ["cpu", "builtin"] {
            let mut engine = with_net(&design.write(folder.path(), "net.onnx"), backend);
            engine.ok("set_param nodes 100");
            engine.ok("genmove b");
            assert_eq!(engine.stat("nodes"), 100.0);
        }
    }
}

#[test]
fn a_bad_file_gets_one_error_that_names_it_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let whole = std::fs::read("models/starter-10x32.onnx").unwrap();
    let file = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name)
    };
    let huge = file("huge.onnx", b"");
    std::fs::File::options().write(true).open(&huge).unwrap().set_len((1 << 30) + 1).unwrap();
    let design = |name, design: Design| design.write(folder.path(), name);
    for (path, cause) in [
        (folder.path().join("missing.onnx"), "os error 2"),
        (folder.path().to_owned(), "not a file"),
        (huge, "limit of 1024 MB"),
        (file("empty.onnx", b""), "not an ONNX file"),
        (file("half.onnx", &whole[..whole.len() / 2]), "truncated"),
        (file("pointer.onnx", b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
        (design("planes.onnx", Design { planes: 20, ..SMALL }), "has 20 planes"),
        (design("names.onnx", Design { plane_names: Some("base,camps"), ..SMALL }), "'camps'"),
        (design("policy.onnx", Design { policy_channels: 4, ..SMALL }), "484 numbers, not 4840"),
        (design("outputs.onnx", Design { outputs: 1, ..SMALL }), "two outputs"),
        (design("size.onnx", Design { size: 8, ..SMALL }), "8x8"),
    ] {
        let error = refusal(with_net(&path, "auto"));
        assert!(error.contains(path.to_str().unwrap()) && error.contains(cause), "{error}");
    }
}

#[test]
fn a_network_plays_only_on_its_own_size_of_board() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine = with_net(
        &Design { size: 9, policy_channels: 32, ..SMALL }.write(folder.path(), "nine.onnx"),
        "cpu",
    );
    engine.ok("set_param nodes 50");
    for search in ["genmove b", "analyze", "raw_net"] {
        assert!(engine.ask(search).contains("is for 9x9 boards, but copenhagen11x11 is 11x11"));
    }
    engine.ok("set_rules tablut9x9");
    assert!(engine.ok("genmove b").contains('-'));
}

#[test]
fn infinite_outputs_are_reported_and_kept_out_of_the_tree() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine =
        with_net(&Design { has_nan: true, ..SMALL }.write(folder.path(), "nan.onnx"), "cpu");
    engine.ok("set_param nodes 100");
    engine.ok("play b d1-d3");
    assert!(engine.ask("raw_net").contains("NaN or infinity"));
    let analysis = engine.ok("genmove_analyze w");
    assert!(analysis.contains("winrate 0.500000") && !analysis.contains("NaN"), "{analysis}");
    assert!(engine.finish().2.contains("3aaaaa3 - a 0 0 moves d1-d3\n"));
}

#[test]
fn with_no_library_it_plays_at_full_speed_and_says_what_other_networks_need() {
    let home = tempfile::tempdir().unwrap();
    for (args, is_slow) in [(&[][..], false), (&["--net", "models/plain-10x32.onnx"], true)] {
        let mut engine = Process::spawn(&mut bare(args, home.path()));
        engine.ok("set_param nodes 10");
        let device = engine.ok("get_device");
        assert!(engine.ok("genmove b").contains('-') && device.starts_with("builtin"));
        assert_eq!(device.contains("rten"), is_slow);
        assert_eq!(engine.finish().2.matches("`hnefi setup`").count(), usize::from(is_slow));
    }
    for args in [["--net", "models/starter-10x32.int8.onnx"], ["--backend", "cpu"]] {
        assert!(refusal(Process::spawn(&mut bare(&args, home.path()))).contains("`hnefi setup`"));
    }
    assert_eq!(home.path().read_dir().unwrap().count(), 0, "only setup installs anything");
}

#[test]
fn a_damaged_file_never_reaches_our_kernels() {
    let home = tempfile::tempdir().unwrap();
    let (mut bytes, path) =
        (std::fs::read("models/hnefi.int8.onnx").unwrap(), home.path().join("n"));
    let name = bytes.windows(14).rposition(|name| name == b"policy.weightJ").unwrap();
    bytes[name + 100] ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert!(with_net(&path, "auto").ok("get_device").contains("ONNX Runtime"));
    let error = refusal(Process::spawn(&mut bare(&["--net", path.to_str().unwrap()], home.path())));
    assert!(error.contains("damaged or edited") && error.contains("`hnefi setup`"), "{error}");
}

#[test]
fn the_first_releases_network_plays_in_each_precision() {
    let values = ["onnx", "fp16.onnx", "int8.onnx"].map(|ending| {
        let mut engine = with_net(Path::new(&format!("models/plain-10x32.{ending}")), "cpu");
        value_after(&engine.ok("raw_net"), "value").parse::<f64>().unwrap()
    });
    assert!(
        values.iter().all(|value| *value != 0.0 && (value - values[0]).abs() < 0.1),
        "{values:?}"
    );
}

#[test]
fn a_library_that_cannot_be_loaded_is_named() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("junk.so"), "not a library").unwrap();
    for name in ["junk.so", "absent.so"] {
        let start = |backend| {
            Process::spawn(
                bare(&["--backend", backend], home.path())
                    .env("ORT_DYLIB_PATH", home.path().join(name)),
            )
        };
        assert!(refusal(start("cpu")).contains(name));
        let (status, _, log) = start("auto").finish();
        assert!(status.success() && log.contains(name) && log.contains("on builtin"), "{log}");
    }
}

#[test]
fn a_gpu_that_was_asked_for_is_never_replaced_by_the_cpu() {
    for backend in ["cuda", "tensorrt"] {
        let error = refusal(Process::spawn(
            command(&["--backend", backend]).env("CUDA_VISIBLE_DEVICES", "-1"),
        ));
        assert!(error.contains("setup --cuda") || error.contains("NVIDIA driver"), "{error}");
    }
}

#[test]
fn doctor_checks_each_backend_and_fails_a_broken_network() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("report.json");
    let (status, report, _) =
        Process::start(&["doctor", "--report", file.to_str().unwrap()]).finish();
    assert!(
        status.success() && report.contains("cpu       ok") && report.contains("builtin   ok"),
        "{report}"
    );
    let figures: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let builtin = &figures["backends"]["builtin"];
    assert!(figures["version"] == 1 && builtin["value_error"].as_f64().unwrap() < 0.02);
    assert!(builtin["search"]["simulations_per_second"].as_f64().unwrap() > 0.0, "{figures}");
    let broken = Design { has_nan: true, ..SMALL }.write(folder.path(), "nan.onnx");
    let (status, report, _) =
        Process::start(&["doctor", "--net", broken.to_str().unwrap()]).finish();
    assert!(!status.success() && report.contains("WRONG"), "{report}");
}

#[test]
fn the_embedded_network_judges_a_position_alike_however_long_the_game_has_lasted() {
    let mut engine = Process::start(&["--threads", "1"]);
    engine.ok("play b d1-d3");
    let position = engine.ok("get_position");
    let rows = position.split(' ').next().unwrap();
    let [early, late] = [1, 301].map(|plies| {
        engine.ok(&format!("set_position {rows} d3 d 1 {plies}"));
        engine.ok("raw_net")
    });
    assert_eq!(early, late);
}
