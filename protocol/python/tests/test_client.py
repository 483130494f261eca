import re
from pathlib import Path
from xml.etree import ElementTree

import hnefi
import pytest

ROOT = Path(__file__).parents[3]


@pytest.fixture
def engine():
    with hnefi.Engine(nodes=20, threads=1) as engine:
        yield engine


@pytest.mark.parametrize("page", ["README.md", "protocol/python/README.md"])
def test_the_example_runs(page, capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1], {})
    assert re.search(r"[a-k]\d+-[a-k]\d+", capsys.readouterr().out)


def test_a_refusal_gives_the_cause_and_the_game_goes_on(engine):
    for move, cause in [("d1-e2", "rank or file"), ("d1-d3\nquit", "not one command")]:
        with pytest.raises(hnefi.HnefiError, match=cause):
            engine.play(move)
    with pytest.raises(hnefi.HnefiError, match="illegal move a1-a2"):
        engine.analyse(allow=["a1-a2"])
    assert engine.analyse(nodes=10, allow=["d1-d3"]).moves[0].move == "d1-d3"
    assert (engine.turn, engine.result, len(engine.legal_moves)) == ("attackers", None, 116)


def test_a_file_is_read_drawn_and_saved(engine, tmp_path):
    game = engine.load(ROOT / "tests/fixtures/formats/annotated.otg")
    assert (game.moves, game.tags["attackers"]) == (["d1-e1", "d3-f3", "d2-d3"], "Ann")
    drawing = ElementTree.fromstring(engine.board._repr_svg_())
    assert len(drawing.findall("{*}circle")) == 13
    assert str(engine.board).splitlines()[4] == " 3 . . . a . d ."
    engine.save(tmp_path / "game #2.otg")
    assert engine.load(tmp_path / "game #2.otg") == game


def test_a_win_is_solved(engine):
    engine.new_game("11/11/11/11/11/11/7a3/11/11/11/4k1a4 d")
    assert engine.solve() == hnefi.Solution("win", 1, ["e1-a1"])


def test_more_queries_than_a_pipe_holds_come_back_in_order():
    queries = [{"moves": ["d1-d3", "e5-e2"], "turns": [n % 3], "nodes": 2} for n in range(1500)]
    with hnefi.Analyst(threads=2) as analyst:
        assert [it.turn for it in analyst.analyse(queries)] == [n % 3 for n in range(1500)]


def test_a_bad_flag_is_an_error():
    with pytest.raises(hnefi.HnefiError, match="status 2"):
        hnefi.Engine(level=11)
