from copy import deepcopy

import pytest
import torch
from conftest import SEPARABLE, lively

from hnefi_trainer import TrainerError
from hnefi_trainer.blend import blend


@pytest.mark.parametrize("amplify", [1, 1.5])
def test_a_blend_undoes_half_of_what_a_run_changed(engine, amplify):
    start = lively(engine, **SEPARABLE)
    trained = deepcopy(start)
    trained.amplify(amplify)
    halfway = {name: weight + 0.25 for name, weight in trained.state_dict().items()}
    for weight in trained.parameters():
        weight.data += 0.5
    blend(trained, start, amplify)
    torch.testing.assert_close(trained.state_dict(), halfway)


@pytest.mark.parametrize(
    ("trained", "message"), [(SEPARABLE, "with its design"), ({}, "only for separable")]
)
def test_a_blend_that_would_mean_nothing_is_refused(engine, trained, message):
    with pytest.raises(TrainerError, match=message):
        blend(lively(engine, **trained), lively(engine), 1)
