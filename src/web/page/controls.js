// What each button, field and key does.

import { askPosition } from "./api.js";
import { $, field, find } from "./dom.js";
import { edit } from "./editor.js";
import { retry } from "./exercises.js";
import { save } from "./files.js";
import { endOf, Game } from "./game.js";
import { explainRules, startLessons } from "./guide.js";
import { startEasyGame } from "./new-game.js";
import { notify, reporting } from "./notice.js";
import { showRecent } from "./recent.js";
import { engine, game, go, isLent, load, play, show, showReport } from "./session.js";
import * as study from "./study.js";

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  first: () => go(game.root),
  back: () => go(game.current.parent),
  forward: () => go(game.current.children[0]),
  last: () => go(endOf(game.current)),
  "take-back": study.takeBack,
  undo: study.undo,
  delete: study.deleteLine,
  promote: study.promoteLine,
  hint: study.hint,
  resign: study.resign,
  review: study.review,
  solve: study.solve,
  "show-better": study.showBetterLine,
  "show-proof": study.showProof,
  retry,
  edit,
  save,
  recent: showRecent,
  learn: explainRules,
  "welcome-play": startEasyGame,
  "welcome-lessons": startLessons,
  "guide-lessons": startLessons,
};

/** @param {string} selector */
const press = (selector) => () => $(selector).click();

/** @param {number} step */
function stepAside(step) {
  const siblings = game.current.parent?.children ?? [];
  go(siblings[siblings.indexOf(game.current) + step]);
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  ArrowLeft: press("#back"),
  ArrowRight: press("#forward"),
  ArrowUp: () => stepAside(-1),
  ArrowDown: () => stepAside(1),
  Home: press("#first"),
  End: press("#last"),
  Backspace: press("#take-back"),
  " ": press("#analyse"),
  "Control z": press("#undo"),
};

/** @param {KeyboardEvent} event */
function pressKey(event) {
  const { target, key } = event;
  // A dialog that has closed can keep the focus until the next frame.
  const focused = target instanceof Element && !target.closest("dialog") ? target : null;
  const isFields = focused?.matches("input:not([type=checkbox]), textarea, select");
  const isOwnSpace = key === " " && focused?.matches("button, input, summary");
  const action = KEYS[event.ctrlKey || event.metaKey ? `Control ${key}` : key];
  if (!action || isFields || isOwnSpace || event.altKey || isLent() || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  action();
}

/** What was clicked with a pointer does not keep the focus, or Space would press it again. */
function dropFocus(/** @type {MouseEvent} */ { detail }) {
  const focused = document.activeElement;
  const isControl = focused instanceof HTMLElement && focused.matches("button, summary, [type=checkbox]");
  if (detail > 0 && isControl && !focused.closest("dialog")) focused.blur();
}

async function playTyped() {
  const { value } = field("#typed");
  const [, from, to] = value.toLowerCase().match(/([a-s]\d+)\W*([a-s]\d+)/) ?? [];
  const move = from ? `${from}-${to}` : value;
  const question = game.question(game.current);
  // If the move is illegal, the server says why.
  await askPosition({ ...question, moves: [...question.moves, move] });
  field("#typed").value = "";
  play(move);
}

/** @param {() => unknown} handler */
const onEnter = (handler) =>
  reporting((/** @type {KeyboardEvent} */ { key }) => key === "Enter" && !isLent() && handler());

export function setUpControls() {
  for (const [name, action] of Object.entries(BUTTONS)) $(`#${name}`).onclick = reporting(() => action());
  for (const line of $("#lines").querySelectorAll("button")) line.onclick = () => play(line.value);
  for (const dialog of document.querySelectorAll("dialog")) $(`#${dialog.id} .close`).onclick = () => dialog.close();
  $("#notice-close").onclick = () => notify();
  $("#analyse").onchange = () => (engine.job === "move" ? showReport(null) : show());
  $("#comment").oninput = () => study.comment(find("#comment", HTMLTextAreaElement).value);
  $("#fen").onkeydown = onEnter(() => load(new Game({ rules: game.rules, fen: field("#fen").value })));
  $("#typed").onkeydown = onEnter(playTyped);
  document.onkeydown = pressKey;
  document.addEventListener("click", dropFocus, { capture: true });
}
