"""The parts of a run that need no games to be played."""

import errno
import os
import shutil
from dataclasses import replace

import pytest
import torch
from conftest import FIXTURES, ROOT, TINY

from hnefi_trainer import TrainerError, rating, report
from hnefi_trainer.checkpoint import Checkpoint
from hnefi_trainer.data import Server
from hnefi_trainer.export import run_onnx
from hnefi_trainer.replay import Replay, minimum_window, window_size
from hnefi_trainer.run import Run, State


@pytest.fixture
def run(tmp_path):
    return Run(shutil.copytree(FIXTURES / "run-version-1", tmp_path / "run"))


def test_the_committed_run_is_read_and_reported(run):
    state = run.load_state()
    assert (state.settings.channels, state.credit, state.seconds) == (4, 12.5, 120)
    summary = report.write(run)
    assert "rating 5.0%" in summary
    assert "defenders corner 75%, draw cut 25%" in summary
    assert "Elo: starter +0, step-2 +" in summary
    assert (run.folder / "report.png").read_bytes().startswith(b"\x89PNG")


def test_a_run_of_each_version_has_all_its_settings():
    old, new = (Run(FIXTURES / f"run-version-{n}").load_state().settings for n in (1, 2))
    assert (old.block, old.value_weight, new.block, new.inner) == ("se", 1, "separable", 4)


@pytest.mark.parametrize(("text", "message"), [('{"version": 3}', "format 3"), ("[", "run.json")])
def test_an_unreadable_state_is_named(run, text, message):
    (run.folder / "run.json").write_text(text)
    with pytest.raises(TrainerError, match=message):
        run.load_state()


def test_a_damaged_checkpoint_gives_way_to_the_one_before(run, capsys):
    run.save_checkpoint(replace(run.load_checkpoint(), steps=3))
    path = run.folder / "checkpoint.safetensors"
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert run.load_checkpoint().steps == 2
    assert "checkpoint.safetensors: it is damaged" in capsys.readouterr().err


def test_a_full_disk_leaves_the_run_as_it_was(run, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {path: path.read_bytes() for path in run.folder.iterdir()}
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device.*checkpoint\.safetensors"):
        run.save_checkpoint(run.load_checkpoint())
    assert {path: path.read_bytes() for path in run.folder.iterdir()} == before


def test_a_torn_line_of_the_log_spoils_no_other(run):
    with (run.folder / "log.jsonl").open("a") as log:
        log.write('{"event": "start", "sec')
    run.log({"event": "start", "seconds": 7})
    assert run.events("start") == [{"event": "start", "seconds": 7}]


def test_one_trainer_owns_a_folder(run):
    with pytest.raises(TrainerError, match="no trainer is running"):
        run.command("pause")
    with run.owned(), pytest.raises(TrainerError, match="already running"), run.owned():
        pass


def test_the_window_grows_and_an_experienced_network_waits_for_more():
    state = State(replace(TINY, min_window=100, max_window=4000, window_growth=0.25))
    assert [window_size(state, full) for full in (0, 500, 10**6)] == [100, 200, 4000]
    waits = [minimum_window(replace(state, first_samples=n)) for n in (0, 25_000, 10**9)]
    assert waits == [100, 500, 1000]


def test_games_earn_training_once_and_only_after_the_window_fills(engine, tmp_path, capsys):
    """Each copy of the file has seven full positions and a quick one."""
    run, state = Run(tmp_path), State(replace(TINY, min_window=10, window_growth=0.25, reuse=4))
    run.games.mkdir()
    (run.games / "bad.games").write_bytes((FIXTURES / "version-1.games").read_bytes()[:-1])
    credits = []
    for name in ("a", "b", "b", "c"):
        shutil.copy(FIXTURES / "version-1.games", run.games / f"{name}.games")
        with Server(engine, TINY.rules, TINY.planes) as server:
            replay = Replay(run, state, server)
            replay.collect()
        credits.append((replay.is_ready(), state.credit))
    assert credits == [(False, 0), (True, 29), (True, 29), (True, 58)]
    assert (replay.full, replay.window[0]) == (21, 12)
    assert "bad.games: it is damaged" in capsys.readouterr().err


def test_ratings_chain_and_a_sweep_stays_finite():
    def match(first, second, score, pairs=5000):
        return {"first": first, "second": second, "pairs": pairs, "score": score}

    ratings = rating.fit(
        [
            match("step-9", "starter", 10 / 11),
            match("step-10", "step-9", 1 / 11),
            match("step-11", "step-10", 1, pairs=2),
        ]
    )
    expected = {"starter": 0, "step-9": 400, "step-10": 0, "step-11": 382}
    assert ratings == pytest.approx(expected, abs=2)


def test_opponents_are_the_newest_and_fixed_older_networks():
    ladder = ["starter", *map(rating.name_at, range(8))]
    rounds = [rating.opponents(ladder[:length]) for length in range(1, 9)]
    assert [names[-1] for names in rounds] == ladder[:8]
    assert {names[0] for names in rounds[3:]} == {"starter", "step-0", "step-2"}


@pytest.mark.parametrize("name", ["hnefi", "narrow", "plain-10x32", "ashton"])
def test_a_shipped_checkpoint_is_the_network_that_is_exported(engine, name):
    checkpoint = Checkpoint.load(ROOT / f"models/{name}.safetensors")
    design = checkpoint.network.design
    with Server(engine, design.rules, design.planes) as server:
        server.add_random(4)
        planes = server.batch(8, 0).planes
    value = run_onnx((ROOT / f"models/{name}.onnx").read_bytes(), planes)[1]
    assert checkpoint.samples > 0
    assert torch.allclose(checkpoint.network.eval()(planes).value, value.flatten(), atol=1e-4)
