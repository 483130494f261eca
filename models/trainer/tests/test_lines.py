import torch

from hnefi_trainer import lines


def test_a_square_sees_along_its_lines_up_to_and_including_the_first_piece():
    planes = torch.zeros(1, 4, 5, 5)
    # An attacker, a guard and the king; the fourth plane holds no pieces.
    planes[0, 0, 1, 3] = planes[0, 1, 3, 1] = planes[0, 2, 1, 1] = planes[0, 3, 2, 1] = 1
    seen = lines.sight(planes)[0].view(5, 5, 5, 5) / lines.SIGHT_WEIGHT
    assert seen[1, 1].tolist() == [
        [0, 1, 0, 0, 0],
        [1, 0, 1, 1, 0],
        [0, 1, 0, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0],
    ]
    assert seen[1, 4].nonzero().tolist() == [[0, 4], [1, 3], [2, 4], [3, 4], [4, 4]]
    assert torch.equal(seen, seen.permute(2, 3, 0, 1))


def test_every_move_of_the_engine_arrives_on_an_empty_square_in_sight_of_its_piece(server):
    batch = server.batch(32, 1)
    for planes, moves, seen in zip(
        batch.planes, batch.moves[:, 0].long(), lines.sight(batch.planes), strict=True
    ):
        legal = moves[moves >= 0]
        places = lines.arrivals(11)[legal]
        origins, ends = legal // 40, places // 4
        assert not planes[:3].flatten(1)[:, ends].any()
        assert seen[origins, ends].all()
        assert torch.equal(places % 4, legal % 40 // 10)
        steps = torch.tensor([-11, 11, -1, 1])[places % 4]
        assert torch.equal(ends, origins + steps * (legal % 10 + 1))
