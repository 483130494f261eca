from pathlib import Path

from playwright.sync_api import expect

MATCH = Path(__file__).parents[1] / "referee/fixtures/version-1.jsonl"
# The attackers could take the king with e8-e5, and let it out instead.
BLUNDER = b"""[result:-1]
[hnefi-rules:copenhagen]
[hnefi-start:11/11/11/4a6/11/11/11/3aka5/4a6/1a9/11 - a 0 0]
1. b2-b3 e4-e7
"""


def test_a_file_is_reviewed_stepped_through_varied_and_saved(tab):
    tab.open_file("blunder.otg", BLUNDER)
    expect(tab["#moves button"]).to_have_count(2)
    tab["#review"].click()
    expect(tab["#moves button"].first).to_contain_text("b2-b3?")
    expect(tab["#review"]).to_have_text("Review")
    assert tab["#graph circle"].count() >= 1
    tab.page.keyboard.press("ArrowRight")
    expect(tab["#verdict"]).to_contain_text("e8-e5 was better")
    expect(tab[".arrows .better"]).to_have_count(1)
    annotated = tab.save()
    assert b"Better was e8-e5" in annotated and b"[result:-1]" in annotated

    tab.page.keyboard.press("Home")
    expect(tab["[data-on=b2]"]).to_have_count(1)
    tab.play("e8-e5")
    expect(tab["#moves .aside"]).to_have_text("e8-e5")
    saved = tab.save()
    assert b"[result:-1]" in saved and b"Better was e8-e5" in saved
    tab.open_file("saved.otg", saved)
    expect(tab["#moves .aside"]).to_have_text("e8-e5")
    expect(tab["#moves button"]).to_have_count(3)
    assert tab.save() == saved


def test_names_from_files_stay_text(tab):
    tab.open_file("game.txt", "<img src=x> & <b>co</b>\r\n1. D1-D3 E5-E2\r\n".encode("utf-16"))
    expect(tab["#moves button"]).to_have_count(2)
    expect(tab["#title"]).to_contain_text("<img src=x> & <b>co</b>")
    expect(tab["#title *"]).to_have_count(0)


def test_a_pasted_game_is_shown_up_to_its_fault(tab):
    tab["#open"].click()
    tab["[name=text]"].fill("1. d1-d3 e5-e2\n2. d3-e4 f4-c4")
    tab["#open-dialog .primary"].click()
    expect(tab["#notice"]).to_contain_text("line 2")
    expect(tab["#notice"]).to_contain_text("ply 3")
    tab.expect_move("e5-e2")


def test_a_game_is_chosen_from_a_match(tab):
    tab.open_file("match.jsonl", MATCH.read_bytes())
    tab["[name=games]"].select_option(index=1)
    plies = tab["[name=games] option"].nth(1).inner_text().rpartition("(")[2].split()[0]
    tab["#open-dialog .primary"].click()
    expect(tab["#open-dialog"]).to_be_hidden()
    expect(tab["#moves button"]).to_have_count(int(plies))
