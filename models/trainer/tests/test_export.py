import re
import subprocess
from collections import Counter

import onnx
import onnxruntime
import pytest
from conftest import ROOT, SEPARABLE, STARTER, TINY, lively

from hnefi_trainer import separable_writer
from hnefi_trainer.checkpoint import SUFFIX, Checkpoint
from hnefi_trainer.data import Server
from hnefi_trainer.export import LIMITS, SUFFIXES, Strayed, check, export, publish
from hnefi_trainer.origin import begin

BLOCKS = ["plain", "se", "pool", "sight"]


@pytest.mark.parametrize("block", [*BLOCKS, "separable"])
@pytest.mark.parametrize("precision", SUFFIXES)
def test_an_export_follows_the_contract(engine, server, block, precision):
    model = onnx.load_model_from_string(
        export(lively(engine, block=block), precision, server, 64)[0]
    )
    onnx.checker.check_model(model)
    assert [output.name for output in model.graph.output][:3] == ["policy", "value", "moves_left"]
    assert model.graph.output[0].type.tensor_type.shape.dim[1].dim_value == 121 * 40
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert bool(metadata.pop("kernels", "")) == ((block, precision) == ("separable", "int8"))
    assert metadata == {"planes": TINY.planes, "rules": "copenhagen11x11"}


@pytest.mark.parametrize("block", BLOCKS)
def test_an_int8_tower_stays_in_integers_and_in_one_layout(engine, server, block, tmp_path):
    model = export(lively(engine, block=block), "int8", server, 64)[0]
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "as-run.onnx")
    onnxruntime.InferenceSession(model, options)
    kinds = Counter(node.op_type for node in onnx.load(tmp_path / "as-run.onnx").graph.node)
    # Sight takes in a table for the ranks and one for the files, and turns the board for the files.
    has_sight = block == "sight"
    assert (kinds["QuantizeLinear"], kinds["Conv"]) == (1 + 2 * has_sight, 0)
    assert kinds["Transpose"] <= 2 + 3 * has_sight
    constants = onnx.load_model_from_string(model).graph.initializer
    weights = [onnx.numpy_helper.to_array(t) for t in constants if t.data_type == t.INT8]
    assert max(abs(array).max() for array in weights) == 63


@pytest.mark.parametrize("name", ["hnefi", "narrow", "family", "ashton"])
def test_a_file_for_gpus_has_no_grouped_convolution_for_cudnn_to_compile(name):
    stem = ROOT / "models" / name
    written = separable_writer.write(Checkpoint.load(stem.with_suffix(SUFFIX)).network, "fp16")
    assert written == stem.with_suffix(SUFFIXES["fp16"]).read_bytes()
    nodes = [n for n in onnx.load_model_from_string(written).graph.node if n.op_type == "Conv"]
    assert len(nodes) == 10
    assert not any(setting.name == "group" for node in nodes for setting in node.attribute)


def test_the_starter_survives_quantisation(engine, server):
    drift = export(begin(engine, STARTER, TINY, {})[0].network, "int8", server, 128)[1]
    assert drift.policy < 0.02


@pytest.mark.parametrize("head", ["policy", "wdl", "moves_left"])
def test_an_export_that_strays_is_refused(engine, server, head):
    network = lively(engine)
    model = export(network, "int8", server, 64)[0]
    getattr(network, head).bias.data[0] += 5
    with pytest.raises(Strayed, match="strays"):
        check(model, "int8", network, server.batch(32, 3))


def test_nothing_is_published_unless_every_precision_passes(engine, server, tmp_path, monkeypatch):
    monkeypatch.setitem(LIMITS, "int8", LIMITS["float32"])
    with pytest.raises(Strayed, match="int8"):
        publish(Checkpoint(lively(engine)), server, tmp_path / "net", 64)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("block", "head", "rules"),
    [("se", "origin", "copenhagen"), ("pool", "ends", "tablut"), ("sight", "ends", "brandubh")],
)
def test_the_engine_reads_an_export_as_the_trainer_does(engine, block, head, rules, tmp_path):
    network = lively(engine, block=block, head=head, rules=rules)
    with Server(engine, rules, TINY.planes) as server:
        server.add_random(4)
        publish(Checkpoint(network), server, tmp_path / "net", 64)
        planes = server.batch(2048, 0).planes
    # Only the first position has no last move, and it looks the same from every side.
    first = planes[planes[:, 11].sum((1, 2)) == 0][:1]
    value = network(first).value.item()
    for backend, suffix in (("builtin", ".onnx"), ("cpu", ".fp16.onnx"), ("cpu", ".int8.onnx")):
        command = [engine, "--net", tmp_path / f"net{suffix}", "--backend", backend]
        reply = subprocess.check_output([*command, "--rules", rules], input="raw_net\n", text=True)
        tolerance = 0.03 if "int8" in suffix else 2e-3
        assert float(reply.split()[2]) == pytest.approx(value, abs=tolerance)


@pytest.mark.parametrize(
    ("rules", "channels", "inner"), [("brandubh", 8, 72), ("tablut", 64, 32), ("alea", 40, 8)]
)
def test_the_kernels_compute_what_the_graph_does(engine, rules, channels, inner, tmp_path):
    network = lively(engine, **SEPARABLE, rules=rules, channels=channels, inner=inner)
    with Server(engine, rules, network.design.planes) as server:
        server.add_random(4)
        (tmp_path / "net.onnx").write_bytes(export(network, "int8", server, 64)[0])
    report = subprocess.check_output([engine, "doctor", "--net", tmp_path / "net.onnx"], text=True)
    found = re.search(r"builtin +ok.* error (\S+) in value and (\S+) in policy.*\((\S+),", report)
    assert found[3] != "rten" and float(found[1]) < 0.005 and 0 < float(found[2]) < 0.02, report
