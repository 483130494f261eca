"""The commands, end to end, with the engine's own self-play and referee."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import psutil
import pytest
import torch
from conftest import FIXTURES, ROOT, STARTER, TINY, steadily

from hnefi_trainer import loop, rating
from hnefi_trainer.__main__ import main
from hnefi_trainer.checkpoint import Checkpoint
from hnefi_trainer.data import Server
from hnefi_trainer.export import LIMITS, Drift, export
from hnefi_trainer.learner import Learner
from hnefi_trainer.origin import begin
from hnefi_trainer.run import Run

SMALL = {
    **{"blocks": 1, "channels": 8, "cores": 2, "parallel": 4, "games_per_file": 2},
    **{"full_simulations": 8, "quick_simulations": 2, "considered": 4, "max_plies": 30},
    **{"min_window": 100, "batch": 16, "export_samples": 64, "reuse": 1},
    **{"rating_pairs": 1, "rating_nodes": 2},
}


def options(**settings):
    return [f"--set={name}={value}" for name, value in settings.items()]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextmanager
def running(run, *arguments):
    """A trainer, and a way to wait for something that fails at once if the trainer does."""
    command = [sys.executable, "-m", "hnefi_trainer", "run", run.folder, *arguments]
    with psutil.Popen(command, cwd=ROOT / "models/trainer") as trainer:

        def until(condition):
            wait_for(lambda: trainer.poll() is not None or condition())
            assert trainer.poll() is None

        try:
            yield trainer, until
        finally:
            with suppress(psutil.NoSuchProcess):
                trainer.kill()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_is_paused_killed_carried_on_published_and_begun_anew(engine, tmp_path):
    run = Run(tmp_path / "my run, 1")
    with running(run, *options(**SMALL)) as (trainer, until):
        until(lambda: len(run.events("train")) >= 2)
        assert main(["pause", str(run.folder)]) == 0
        children = trainer.children()
        workers = [child for child in children if "selfplay" in child.cmdline()]
        assert len(workers) == 2
        until(lambda: all(worker.status() == psutil.STATUS_STOPPED for worker in workers))
    wait_for(lambda: all(map(is_gone, children)))

    steps, files = run.load_checkpoint().steps, set(run.games.glob("*.games"))
    with running(run, *options(learning_rate=0.002)) as (trainer, until):
        until(lambda: len(run.events("start")) == 2)
        run.command("pause")
        run.command("resume")
        until(lambda: run.events("rating") and run.events("train")[-1]["steps"] > steps)
        run.command("stop")
        assert trainer.wait() == 0
    state = run.load_state()
    assert run.events("start")[1]["steps"] == steps
    assert (state.settings.learning_rate, state.settings.batch) == (0.002, 16)
    taken = [run.games / event["file"] for event in run.events("games")]
    assert files <= set(taken) and len(taken) == len(set(taken))
    assert all(event["window"] >= 100 and event["reuse"] <= 1 for event in run.events("train"))
    assert main(["run", str(run.folder), "--set=channels=16"]) == 1

    assert main(["publish", str(run.folder), f"--out={tmp_path}/models/net"]) == 0
    assert len(list((tmp_path / "models").iterdir())) == 4
    source = tmp_path / "models/net.safetensors"
    published = Checkpoint.load(source)
    assert (published.samples, published.training) == (run.load_checkpoint().samples, {})

    fresh, settings = Run(tmp_path / "fresh"), TINY.changed(SMALL | {"min_window": 400_000})
    loop.train(engine, fresh, source, settings, {}, minutes=0.03)
    after = fresh.load_checkpoint()
    assert (after.samples, after.steps) == (published.samples, published.steps)
    assert after.core_hours > published.core_hours
    torch.testing.assert_close(after.network.state_dict(), published.network.state_dict())


def train_until(monkeypatch, engine, run, source, settings, condition):
    monkeypatch.setattr(loop._Loop, "_progress", lambda _: None if condition() else 0.0)
    loop.train(engine, run, source, TINY, settings)


def is_int8(path):
    return b"QLinearConv" in path.read_bytes()


def test_the_plain_checkpoint_begins_a_run_in_float32_and_goes_on_in_int8(
    engine, tmp_path, monkeypatch
):
    run, seen = Run(tmp_path), []

    def has_games():
        seen.append(is_int8(run.current))
        return bool(run.events("games"))

    monkeypatch.setitem(LIMITS, "int8", Drift(1, 1, 1))
    settings = {name: str(value) for name, value in SMALL.items()}
    del settings["blocks"], settings["channels"]
    train_until(
        monkeypatch, engine, run, ROOT / "models/plain-10x32.safetensors", settings, has_games
    )
    assert (seen[0], seen[-1]) == (False, True)
    assert is_int8(run.networks / rating.file_of(rating.name_at(run.load_checkpoint().steps)))


def test_a_run_goes_on_in_float32_while_int8_is_refused(engine, tmp_path, monkeypatch, capsys):
    run = Run(tmp_path)
    monkeypatch.setitem(LIMITS, "int8", Drift(0, 0, 0))
    settings = {name: str(value) for name, value in SMALL.items()}
    train_until(monkeypatch, engine, run, None, settings, lambda: len(run.events("train")) > 6)
    assert all(event["drift"]["value"] < 1e-4 for event in run.events("train"))
    assert not is_int8(run.current)
    assert "the int8 export strays" in capsys.readouterr().err


def test_self_play_that_cannot_start_ends_the_run_with_its_message(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DYLIB_PATH", str(tmp_path / "missing.so"))
    with pytest.raises(loop.TrainerError, match=r"self-play ended.*missing\.so"):
        loop.train(engine, Run(tmp_path), None, TINY.changed(SMALL), {})


def test_a_network_learns_from_its_own_games(engine, tmp_path):
    """Seeded: one round of the loop, judged on games that it did not train on."""
    start, settings = begin(engine, None, replace(TINY, rules="tablut", channels=16), {})
    with Server(engine, "tablut", settings.planes) as server:
        server.add_random(16)
        (tmp_path / "net.onnx").write_bytes(export(start.network, "int8", server, 64)[0])
    command = "selfplay --rules tablut --net net.onnx --out games --threads 1 --seed 1 --games 100"
    search = "--full-simulations 16 --considered 16 --full-share 1 --max-plies 200"
    subprocess.run([engine, *command.split(), *search.split()], cwd=tmp_path, check=True)
    with Server(engine, "tablut", settings.planes, hold_out=5) as server:
        for path in sorted((tmp_path / "games").iterdir()):
            server.add(path)
        held_out = [server.batch(512, 0, held_out=True)]
        learner = Learner(start, settings, torch.device("cpu"))
        before = learner.evaluate(held_out)
        learner.train(server, 400, steadily)
        after = learner.evaluate(held_out)
    assert after["policy"] < 0.97 * before["policy"]
    assert after["value_error"] < 0.9 * before["value_error"]


def test_a_rating_match_favours_the_stronger_network_and_can_be_called_off(
    engine, server, tmp_path
):
    run, names = Run(tmp_path), ("step-1", "step-0")
    run.networks.mkdir()
    run.engine.symlink_to(engine)
    (run.networks / rating.file_of(names[0])).symlink_to(STARTER.with_suffix(".int8.onnx"))
    untrained = export(begin(engine, None, TINY, {})[0].network, "int8", server, 64)[0]
    (run.networks / rating.file_of(names[1])).write_bytes(untrained)
    settings = replace(TINY, rating_pairs=3, rating_nodes=8, max_plies=160)
    result = rating.play(run, settings, names, 1, lambda: True)
    assert (result["first"], result["pairs"]) == ("step-1", 3)
    assert 0.5 < result["score"] <= 1
    assert rating.play(run, settings, names, 1, lambda: False) is None


@pytest.fixture
def table(tmp_path):
    """Forty short games, as a site would list them."""
    path = tmp_path / "games.csv"
    path.write_text("d1-d3 e5-e2 g1-g3 f4-c4 g3-e3xe2,1,0,Black\n" * 40)
    return path


def test_a_table_of_games_is_imitated(table, tmp_path, capsys):
    (tmp_path / "bad.games").write_bytes((FIXTURES / "version-1.games").read_bytes()[:50])
    settings = options(blocks=1, channels=8, cores=1, batch=16, reuse=12, warmup_samples=0)
    arguments = ["imitate", str(tmp_path), *settings, "--set=learning_rate=0.01"]
    assert main([*arguments, f"--out={tmp_path}/out/net"]) == 0
    output, errors = capsys.readouterr()
    assert "bad.games: it is damaged" in errors
    policy_loss = float(output.splitlines()[-1].split("|")[5])
    assert policy_loss < 3, "a uniform guess loses more than 4"
    assert Checkpoint.load(tmp_path / "out/net.safetensors").samples == 12 * 36 * 5


def test_a_student_learns_from_a_teacher(table, tmp_path, capsys):
    settings = options(blocks=1, cores=1, batch=32, reuse=30, warmup_samples=0)
    teacher = f"--teacher={ROOT}/models/hnefi.safetensors"
    assert main(["distil", str(table), teacher, *settings, f"--out={tmp_path}/net"]) == 0
    row = capsys.readouterr().out.splitlines()[-1].split("|")
    assert float(row[5]) < 0.5 and float(row[9]) < 0.01, "it has the teacher's policy and value"
    assert float(row[8]) > 0.2, "and not the games' results"
    assert Checkpoint.load(tmp_path / "net.safetensors").network.design.block == "separable"


def test_designs_are_compared(table, tmp_path):
    designs = ["block=se", "block=pool+planes=base,ply"]
    arguments = ["compare", str(table), "--minutes=0.005", *options(blocks=2, channels=8)]
    assert main([*arguments, *(f"--design={d}" for d in designs), f"--out={tmp_path}/out"]) == 0
    results = json.loads((tmp_path / "out/comparison.json").read_text())
    assert list(results) == designs
    assert all(row["samples"] > 0 and row["held_out"]["policy"] > 0 for row in results.values())
    assert Checkpoint.load(tmp_path / "out/design-2.safetensors").network.design.inputs == 12
