import re

import pytest
from playwright.sync_api import expect

FORT_IN_ONE = "11/11/10a/11/4d6/9d1/9dk/10d/2a8/11/11 d"


@pytest.mark.main
def test_a_game_against_the_engine_is_played_to_its_end(tab):
    tab.start("opentafl-brandubh", "attackers", level=10)
    expect(tab["[data-square]"]).to_have_count(49)
    for turn in range(200):
        expect(tab["#moves button"]).to_have_count(2 * turn)
        if "Your turn" not in tab["#status"].inner_text():
            break
        for piece in tab["[data-piece=attacker]"].all():
            tab.click(piece.get_attribute("data-on"))
            if tab[".hints circle"].count():
                break
        hint = tab[".hints circle"].last.bounding_box()
        tab.page.mouse.click(hint["x"], hint["y"])
        expect(tab["#moves button"]).not_to_have_count(2 * turn)
        expect(tab["#status"]).not_to_contain_text("thinking")
        if tab["#status.over"].count():
            break
    expect(tab["#status"]).to_contain_text(re.compile(r"You (won|lost)\. The \w+ win: |A draw: "))


def test_the_engine_opens_and_a_move_is_taken_back_with_its_reply(tab):
    tab.start("copenhagen11x11", "defenders", level=6)
    expect(tab["#status"]).to_contain_text("Your turn")
    fen = tab["#fen"].input_value()
    tab.click("e5")
    hint = tab[".hints circle"].first.bounding_box()
    tab.page.mouse.click(hint["x"], hint["y"])
    expect(tab["#moves button"]).to_have_count(3)
    tab["#take-back"].click()
    expect(tab["#moves button"]).to_have_count(1)
    expect(tab["#fen"]).to_have_value(fen)


@pytest.mark.main
def test_moves_by_click_drag_and_keyboard_show_their_captures(tab):
    tab.click("d1")
    expect(tab[".hints circle"]).to_have_count(6)
    tab.click("d3")
    tab.expect_move("d1-d3")
    tab.drag("e5", "a9")
    expect(tab["[data-on=e5]"]).to_have_count(1)
    tab.drag("e5", "e2")
    tab.expect_move("e5-e2")
    tab["#typed"].fill("d3c4")
    tab["#typed"].press("Enter")
    expect(tab["#notice"]).to_contain_text("Move 2, d3-c4")
    tab["#typed"].fill("D3 D2")
    tab["#typed"].press("Enter")
    tab.expect_move("d3-d2")
    expect(tab[".capture"]).to_have_count(1)
    expect(tab["[data-piece=defender]"]).to_have_count(11)
    expect(tab[".marks .last"]).to_have_count(2)
    expect(tab["#losses"]).to_have_text("Attackers lost 0Defenders lost 1")
    expect(tab["#announcer"]).to_have_text("Move 2, attackers: d3 to d2, capturing e2.")


@pytest.mark.parametrize(("width", "height"), [(360, 740), (740, 360)])
def test_a_phone_shows_a_large_board_and_plays_by_touch(new_tab, width, height):
    tab = new_tab(viewport={"width": width, "height": height}, has_touch=True, is_mobile=True)
    expect(tab["#welcome-play"]).to_be_in_viewport(ratio=1)
    expect(tab["#board"]).to_be_in_viewport(ratio=1)
    assert tab["#board"].bounding_box()["width"] >= 350
    assert tab[".ground text"].first.bounding_box()["height"] >= 13
    for square in ("d1", "d3"):
        tab.page.touchscreen.tap(*tab.centre(square))
    tab.expect_move("d1-d3")
    assert tab["html"].evaluate("root => root.scrollWidth") <= width


def test_a_fort_is_threatened_proven_and_then_marked(tab):
    tab.set_position(FORT_IN_ONE.replace(" d", " a"))
    tab["#analyse"].check()
    expect(tab["#threat"]).to_contain_text("threaten to close a fort, with e7-k7")
    expect(tab[".arrows .threat"]).to_have_count(1)
    tab.set_position(FORT_IN_ONE)
    expect(tab["#chances"]).to_have_text("Proven: the defenders win in 1 move")
    tab.play("e7-k7")
    expect(tab["#status"]).to_contain_text("fort whose wall on k4, j5, j6 and k7")
    expect(tab[".ring"]).to_have_count(4)


def test_tabs_search_apart_and_closing_one_stops_its_search(server, new_tab):
    first, second = new_tab(), new_tab()
    second.play("d1-d3")
    for tab in (first, second):
        tab["#analyse"].check()
        expect(tab[".arrows .best"]).to_have_count(1)
    server.wait_for_searches(2)
    second.page.close()
    server.wait_for_searches(1)
    expect(first["#effort"]).not_to_have_text(first["#effort"].inner_text())
    expect(first["#moves button"]).to_have_count(0)
    first.page.close()
    server.wait_for_searches(0)


def test_a_fifth_tab_searches_once_another_has_closed(server, new_tab):
    tabs = [new_tab() for _ in range(5)]
    for count, tab in enumerate(tabs[:4], 1):
        tab["#analyse"].check()
        server.wait_for_searches(count)
    tabs[4]["#analyse"].check()
    expect(tabs[4]["#notice"]).to_contain_text("4 other tabs are searching")
    tabs[0].page.close()
    expect(tabs[4][".arrows .best"]).to_have_count(1)
    expect(tabs[4]["#notice"]).to_be_hidden()


def test_a_repetition_is_told_in_move_numbers(tab):
    tab.paste("[hnefi-rules:fetlar]\n" + "d1-d2 e5-e4 d2-d1 e4-e5 " * 2)
    tab.press("End")
    expect(tab["#status"]).to_contain_text("the same position arose at moves 0, 2 and 4")


@pytest.mark.main
def test_space_toggles_analysis_even_after_a_click_on_a_button(tab):
    tab.play("d1-d3 e5-e2 g1-g3")
    tab["#back"].click()
    tab.press("Space")
    expect(tab["#analyse"]).to_be_checked()
    tab["#new"].click()
    tab["#new-dialog .close"].click()
    tab.press("Space")
    expect(tab["#analyse"]).not_to_be_checked()
    tab.expect_move("e5-e2")


def test_a_key_counts_while_a_closed_dialog_still_has_the_focus(tab):
    tab["#new"].click()
    tab["#new-dialog .close"].evaluate(
        """(button) => {
            button.click();
            button.dispatchEvent(new KeyboardEvent("keydown", { key: " ", bubbles: true }));
        }"""
    )
    expect(tab["#analyse"]).to_be_checked()


@pytest.mark.main
def test_the_keyboard_alone_makes_moves_and_steps_through_them(tab):
    while not tab["#board:focus"].count():
        tab.press("Tab")
    tab.press("ArrowRight", "ArrowRight", "ArrowRight", "Enter")
    expect(tab["#board"]).to_have_attribute("aria-activedescendant", "square-d1")
    expect(tab["#square-d1"]).to_have_attribute("aria-label", "d1, attacker")
    expect(tab["#announcer"]).to_contain_text("d1 can go to")
    tab.press("ArrowUp", "ArrowUp", "Enter")
    expect(tab["#announcer"]).to_have_text("Move 1, attackers: d1 to d3.")
    while not tab["#moves :focus"].count():
        tab.press("Tab")
    tab.press("ArrowLeft")
    expect(tab["#announcer"]).to_contain_text("The first position")
    expect(tab["#moves :focus"]).to_have_count(1)
