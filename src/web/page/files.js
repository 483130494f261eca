// Opening games, from a file or from pasted text, and saving them.

import { ask, readGames } from "./api.js";
import { $, html, reporting } from "./dom.js";

/** `rules` gives those in force; `load` is called with the chosen game. */
export function setUpOpening(rules, load) {
  const [dialog, form] = [$("#open-dialog"), $("#open-dialog form")];
  const guarded = (handler) => reporting(handler, form.querySelector(".fault"));
  const { file, text, games: list } = form.elements;
  let games = [];
  let listed;

  function offer(found) {
    games = found;
    list.hidden = !games.length;
    list.replaceChildren(...games.map((game, index) => html("option", {}, `${index + 1}. ${[game.title, game.result].filter(Boolean).join(": ")} (${game.plies} plies)`)));
    list.selectedIndex = 0;
  }
  async function read(source, index) {
    if (index === undefined) offer([]);
    const found = await readGames(source, rules(), index);
    listed = source;
    if (found.games) return offer(found.games);
    await load({ ...found, title: found.title || source.name });
    dialog.close();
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
    return games.length ? read(listed, list.selectedIndex) : read(text.value);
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

/** Downloads the whole tree, with all that is said of its moves. */
export async function save(game) {
  const { text } = await ask("save", { ...game.question(game.root), tags: game.currentTags(), tree: game.flattened() });
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: "game.otg" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
