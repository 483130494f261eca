from dataclasses import fields

import pytest
from conftest import ROOT

from hnefi_trainer import TrainerError
from hnefi_trainer.settings import PRESETS, Settings, parse_changes


def test_text_becomes_the_type_of_the_setting():
    changed = Settings().changed(parse_changes(["max_window=1e6", "reuse=2", "planes=base,ply"]))
    assert (changed.max_window, changed.reuse, changed.planes) == (1_000_000, 2.0, "base,ply")
    assert type(changed.max_window) is int


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("batch", "name=value"),
        ("bacth=1", "unknown setting 'bacth'"),
        ("batch=1.5", "whole number"),
        ("batch=0", "more than zero"),
        ("reuse=nan", "must be a number"),
        ("block=dense", "one of plain, se, pool"),
        ("full_share=2", "at most 1"),
        ("rating_share=0.5", "at most 0.1"),
        ("max_window=10", "min_window"),
    ],
)
def test_a_bad_setting_is_explained(word, message):
    with pytest.raises(TrainerError, match=message):
        Settings().changed(parse_changes([word]))


def test_the_manual_gives_every_setting_with_its_values():
    rows = (ROOT / "docs/training-reference.md").read_text().splitlines()
    cells = {row.split("`")[1]: row.split("|")[2:5] for row in rows if row.startswith("| `")}
    for field in fields(Settings):
        for preset, cell in zip(PRESETS.values(), cells[field.name], strict=True):
            if cell := cell.strip(" `"):
                assert preset.changed({field.name: cell}) == preset, field.name
            else:
                usual = getattr(PRESETS["cpu"], field.name)
                assert getattr(preset, field.name) == usual, field.name
