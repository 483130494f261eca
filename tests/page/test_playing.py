import re

from playwright.sync_api import expect

FORT_IN_ONE = "11/11/10a/11/4d6/9d1/9dk/10d/2a8/11/11 d"


def start(tab, rules, side, level):
    tab["#new"].click()
    tab["[name=rules]"].select_option(rules)
    tab[f"[name=side][value={side}]"].check()
    tab["[name=level]"].select_option(label=level)
    tab["#new-dialog .primary"].click()
    expect(tab["#new-dialog"]).to_be_hidden()


def test_a_game_against_the_engine_is_played_to_its_end(tab):
    start(tab, "opentafl-brandubh", "attackers", "Level 10")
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
    expect(tab["#status"]).to_contain_text(re.compile(r"(The \w+ win|A draw): "))


def test_the_engine_opens_and_a_move_is_taken_back_with_its_reply(tab):
    start(tab, "copenhagen11x11", "defenders", "Level 6")
    expect(tab["#status"]).to_contain_text("Your turn")
    fen = tab["#fen"].input_value()
    tab.click("e5")
    hint = tab[".hints circle"].first.bounding_box()
    tab.page.mouse.click(hint["x"], hint["y"])
    expect(tab["#moves button"]).to_have_count(3)
    tab["#undo"].click()
    expect(tab["#moves button"]).to_have_count(1)
    expect(tab["#fen"]).to_have_value(fen)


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
    expect(tab["#notice"]).to_contain_text("d3-c4")
    tab["#typed"].fill("D3 D2")
    tab["#typed"].press("Enter")
    tab.expect_move("d3-d2")
    expect(tab[".capture"]).to_have_count(1)
    expect(tab["[data-piece=defender]"]).to_have_count(11)
    expect(tab[".marks .last"]).to_have_count(2)


def test_a_phone_plays_by_touch_and_needs_no_sideways_scrolling(new_tab):
    tab = new_tab(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    for square in ("d1", "d3"):
        tab.page.touchscreen.tap(*tab.centre(square))
    tab.expect_move("d1-d3")
    assert tab["html"].evaluate("root => root.scrollWidth") <= 360


def test_a_fort_is_threatened_proven_and_then_marked(tab):
    tab.set_position(FORT_IN_ONE.replace(" d", " a"))
    tab["#analyse"].check()
    expect(tab["#threat"]).to_contain_text("threaten to close a fort, with e7-k7")
    expect(tab[".arrows .threat"]).to_have_count(1)
    tab.set_position(FORT_IN_ONE)
    expect(tab["#chances"]).to_have_text("Defenders win in 1 ply")
    tab.play("e7-k7")
    expect(tab["#status"]).to_contain_text("fort whose wall on k4, j5, j6 and k7")
    expect(tab[".rings circle"]).to_have_count(4)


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
