// The panel beside the board: the state of the game, the engine's findings and the moves.

import { $, capitalised, html, percent } from "./dom.js";

const SIGNS = { inaccuracy: "?!", mistake: "?", blunder: "??" };
const OTHER = { attackers: "defenders", defenders: "attackers" };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function showStatus({ turn, ending }, remark) {
  const text = ending?.text ?? `${capitalised(turn)} to move`;
  $("#status").className = ending ? "over" : "";
  $("#status").replaceChildren(
    html("i", { class: `token ${ending ? ending.winner : turn}` }),
    html("span", {}, text),
    html("small", {}, ending ? "" : remark),
  );
}

export function showGauge(chances) {
  $("#gauge").classList.toggle("idle", chances == null);
  if (chances != null) $("#gauge").style.setProperty("--attackers", percent(chances));
}

/** Such as `Defenders win in 3 plies`, if the line is proven. */
function proven({ proof, plies }, turn) {
  if (!proof || proof === "draw") return proof && "A proven draw";
  const count = Math.round(plies);
  return `${capitalised(proof === "win" ? turn : OTHER[turn])} win in ${count} ${count === 1 ? "ply" : "plies"}`;
}

/** `report` is the search's latest, if there is one; `play` is given the move of a chosen line. */
export function showFindings({ turn, threat }, report, play) {
  const [best] = report?.lines ?? [];
  const share = (side, chances) =>
    html("span", {}, html("i", { class: `token ${side}` }), capitalised(side), html("b", {}, percent(chances)));
  const summary = !best
    ? []
    : best.proof
      ? [html("b", { class: "proof" }, proven(best, turn))]
      : [share("attackers", best.chances), share("defenders", 1 - best.chances)];
  $("#chances").replaceChildren(...summary);
  $("#effort").textContent = report ? `${compact.format(report.nodes)} simulations · ${compact.format(report.speed)}/s` : "";
  $("#threat").textContent = threat?.text ?? "";
  const row = (line) => {
    const own = turn === "attackers" ? line.chances : 1 - line.chances;
    const score = html("b", { title: proven(line, turn) ?? `The ${turn}' chances` }, line.proof ?? percent(own));
    // Rows are redrawn several times a second, which could come between the halves of a click.
    return html("li", { pointerdown: () => play(line.moves[0]) }, score, html("span", {}, line.moves.join("  ")));
  };
  $("#lines").replaceChildren(...(report?.lines ?? []).map(row));
}

export function showVerdict({ verdict }) {
  const { mark, move, lost, best, side } = verdict ?? {};
  $("#verdict").replaceChildren(
    ...(mark
      ? [html("b", { class: mark }, `${capitalised(mark)}. `), `${move} cost the ${side} ${percent(lost)}; ${best} was better.`]
      : []),
  );
}

export function showMoves(game, go) {
  const button = (node) => {
    const mark = node.verdict?.mark;
    const attributes = { class: mark ?? "", "aria-current": node === game.current, click: () => go(node) };
    return html("button", attributes, node.move + (SIGNS[mark] ?? ""));
  };
  const number = (node) => html("span", { class: "number" }, Math.ceil(node.ply / 2));
  const rivals = (node) => (node.parent.children[0] === node ? node.parent.children.slice(1) : []);
  const sideLine = (first) => {
    const parts = [];
    for (let node = first; node; node = node.children[0]) {
      parts.push(button(node), ...rivals(node).map((rival) => html("span", { class: "nested" }, sideLine(rival))));
    }
    return parts;
  };
  const cells = [];
  const asides = [];
  for (let node = game.root.children[0]; node; node = node.children[0]) {
    if (node.ply % 2) cells.push(number(node));
    cells.push(button(node));
    asides.push(...rivals(node).map((rival) => html("div", { class: "aside" }, sideLine(rival))));
    if (node.ply % 2 === 0 || !node.children.length) cells.push(...asides.splice(0));
  }
  const list = $("#moves");
  list.replaceChildren(...(cells.length ? cells : [html("p", { class: "hint" }, "Move a piece, start a game against the engine, or open one to review.")]));
  // Unlike scrollIntoView, this leaves the page itself where it is.
  const chosen = list.querySelector("[aria-current=true]");
  list.scrollTop = chosen ? chosen.offsetTop - list.clientHeight / 2 : 0;
}
