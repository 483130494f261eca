// The position editor, which borrows the board and the FEN field.

import { ask } from "./api.js";
import { $, capitalised, reporting } from "./dom.js";
import { readFen, writeFen } from "./fen.js";

/** Resolves to the new position's FEN, or to null if the edit is cancelled. */
export function edit(board, rules, fen) {
  const { size } = rules;
  const borrowed = { targets: board.targets, onMove: board.onMove, onClick: board.onClick };
  let setup = readFen(fen, size);

  async function changed(typed) {
    const text = (fen = typed ?? writeFen(setup, size));
    board.setPieces(setup.pieces);
    $(`#turn [value=${setup.turn}]`).checked = true;
    if (!typed) $("#fen").value = text;
    $("#done").disabled = true;
    const fault = await ask("position", { rules: rules.name, fen: text }).then(() => "", (error) => error.message);
    if (text !== fen) return;
    $("#fault").textContent = capitalised(fault);
    $("#done").disabled = Boolean(fault);
  }
  const become = (next, typed) => {
    setup = next;
    return changed(typed);
  };

  // Any square will do, and so will none: a piece dragged off the board is removed.
  board.targets = () => [null, ...[...board.element.querySelectorAll("[data-square]")].map((tile) => tile.dataset.square)];
  board.onMove = (from, to) => {
    if (to) setup.pieces.set(to, setup.pieces.get(from));
    setup.pieces.delete(from);
    changed();
  };
  board.onClick = (square) => {
    const { pieces } = setup;
    const brush = $("#brush :checked").value;
    const isRemoval = !brush || pieces.get(square) === brush;
    if (brush === "k") pieces.forEach((letter, place) => letter === "k" && pieces.delete(place));
    if (isRemoval) pieces.delete(square);
    else pieces.set(square, brush);
    changed();
  };
  $("#turn").onchange = (event) => become({ ...setup, turn: event.target.value });
  $("#clear").onclick = () => become({ ...setup, pieces: new Map() });
  $("#reset").onclick = () => become(readFen(rules.start, size));
  $("#fen").oninput = reporting(({ target }) => {
    fen = null;
    $("#done").disabled = true;
    return become(readFen(target.value, size), target.value);
  }, $("#fault"));

  document.body.classList.add("editor");
  board.setMarks();
  board.setArrows([]);
  changed();
  return new Promise((resolve) => {
    const leave = (result) => {
      document.body.classList.remove("editor");
      Object.assign(board, borrowed);
      $("#fen").oninput = null;
      resolve(result);
    };
    $("#done").onclick = () => leave(fen);
    $("#cancel").onclick = () => leave(null);
  });
}
