// Opening games, from a file or from pasted text, and saving them.

import { ask, readGames } from "./api.js";
import { $, html, reporting } from "./dom.js";

/** `rules` gives those in force; `load` is called with the chosen game. */
export function setUpOpening(rules, load) {
  const [dialog, form] = [$("#open-dialog"), $("#open-dialog form")];
  const guarded = (handler) => reporting(handler, form.querySelector(".fault"));
  const { file, text, games: list } = form.elements;
  let games = [];

  function offer(found) {
    games = found;
    list.hidden = !games.length;
    list.replaceChildren(...games.map((game, index) => html("option", {}, `${index + 1}. ${game.title} (${game.moves.length} plies)`)));
    list.selectedIndex = 0;
  }
  async function choose(game) {
    await load(game);
    dialog.close();
  }
  async function read(source) {
    offer([]);
    const found = await readGames(source, rules());
    if (found.length > 1) offer(found);
    else await choose({ ...found[0], title: found[0].title || source.name });
  }
  function show() {
    form.reset();
    form.querySelector(".fault").replaceChildren();
    offer([]);
    if (!dialog.open) dialog.showModal();
  }

  $("#open").onclick = show;
  text.oninput = () => offer([]);
  file.onchange = guarded(() => file.files[0] && read(file.files[0]));
  form.onsubmit = list.ondblclick = guarded((event) => {
    event.preventDefault();
    return games.length ? choose(games[list.selectedIndex]) : read(text.value);
  });
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = guarded((event) => {
    const [dropped] = event.dataTransfer.files;
    if (!dropped) return;
    event.preventDefault();
    if ($("#open").checkVisibility()) {
      show();
      return read(dropped);
    }
  });
}

/** Downloads the line that is being looked at, with any comments of a review. */
export async function save(game) {
  const nodes = game.line();
  const comments = nodes.slice(1).map((node) => node.comment ?? "");
  const end = nodes.at(-1);
  const { text } = await ask("save", { ...game.question(end), tags: game.tagsAt(end), comments });
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: "game.otg" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
