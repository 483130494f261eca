// Ties the game, the board, the panel and the engine together.

import { ask } from "./api.js";
import { Board } from "./board.js";
import { $, notify, percent, reporting } from "./dom.js";
import { edit } from "./editor.js";
import { Engine } from "./engine.js";
import { readFen } from "./fen.js";
import { save, setUpOpening } from "./files.js";
import { Game } from "./game.js";
import { drawGraph } from "./graph.js";
import { nameOf, setUpNewGame } from "./new-game.js";
import { showFindings, showGauge, showMoves, showStatus, showVerdict } from "./view.js";

const board = new Board($("#board"));
const engine = new Engine();
let game;
/** In a game against the engine, the `human`'s side and the engine's `level`. */
let opponent = null;
/** The node on the board, which trails `game.current` while the server is asked about it. */
let shown = null;

const isEditing = () => document.body.classList.contains("editor");
const isReviewing = () => engine.job?.kind === "review";
const isEnginesTurn = ({ position, children }) =>
  opponent && position.turn !== opponent.human && !position.ending && !children.length;
const legalMoves = () => (shown === game.current && !isEnginesTurn(shown) ? shown.position.legal : []);

const show = reporting(async () => {
  const [node, before] = [game.current, shown];
  if (!isReviewing()) engine.stop();
  const { rules, fen, captures, ending } = await game.describe(node);
  if (node !== game.current || isEditing()) return;
  shown = node;
  if (ending) node.chances = { attackers: 1, defenders: 0 }[ending.winner] ?? 0.5;
  const last = node.move?.split("-");
  const slide = node.parent === before ? last : before?.parent === node ? before.move.split("-").reverse() : null;
  board.setRules(rules);
  board.setPieces(readFen(fen, rules.size).pieces, slide);
  board.setMarks({ last, captures, ending });
  $("#fen").value = fen;
  $("#title").textContent = [nameOf(rules), game.title].filter(Boolean).join(" · ");
  $("#first").disabled = $("#back").disabled = $("#undo").disabled = !node.parent;
  $("#last").disabled = $("#forward").disabled = !node.children.length;
  $("#review").disabled = !game.root.children.length && !isReviewing();
  showStatus(node.position, isEnginesTurn(node) ? "Hnefi is thinking…" : opponent?.human === node.position.turn ? "Your turn" : "");
  showJudgements();
  showReport(null);
  if (!isReviewing()) await think(node);
});

function showJudgements() {
  showMoves(game, go);
  showVerdict(shown);
  showGraph();
}

function showGraph() {
  if (shown === game?.current) drawGraph($("#graph"), game.line(), shown, go);
}

function showReport(report) {
  const { threat, ending } = shown.position;
  const isOn = $("#analyse").checked && !ending;
  const lines = (isOn && report?.lines) || [];
  if (lines.length && !shown.verdict) shown.chances = lines[0].chances;
  $("#findings").hidden = !isOn;
  showFindings(shown.position, isOn ? report : null, play);
  if (lines.length || !isOn || shown.chances != null) showGauge(lines[0]?.chances ?? shown.chances);
  const arrow = ({ moves, visits }, place) =>
    ({ move: moves[0], kind: place ? "other" : "best", weight: place ? Math.min(1, visits / lines[0].visits) : 1 });
  board.setArrows([
    ...lines.map(arrow),
    ...(isOn && threat ? [{ move: threat.move, kind: "threat", weight: 0.6 }] : []),
    ...(shown.verdict?.mark ? [{ move: shown.verdict.best, kind: "better", weight: 0.6 }] : []),
  ]);
  if (lines.length) showGraph();
}

async function think(node) {
  if (isEnginesTurn(node)) {
    const move = await engine.choose(game, opponent.level, showReport);
    if (!move || node !== game.current) return;
    game.play(move, true);
    show();
  } else if ($("#analyse").checked && !node.position.ending) {
    await engine.analyse(game, showReport);
  }
}

function go(node) {
  if (!node || node === game.current) return;
  game.current = node;
  show();
}

function play(move) {
  if (!legalMoves().includes(move)) return;
  notify();
  game.play(move, Boolean(opponent));
  show();
}

async function takeBack() {
  engine.stop();
  const { current } = game;
  const { turn } = await game.describe(current);
  if (current !== game.current) return;
  game.takeBack();
  if (opponent?.human === turn) game.takeBack();
  show();
}

/** Nothing changes unless the server accepts the game. */
async function load(description, against = null) {
  const next = new Game(description);
  if (description.fault || description.atEnd) next.current = next.line().at(-1);
  await next.describe(next.current);
  engine.stop();
  [game, opponent] = [next, against];
  notify(description.fault && `the game is shown up to a fault: ${description.fault}`);
  show();
}

async function start(rules, against) {
  if (rules !== null) return load({ rules }, against);
  return load({ ...game.question(game.current), title: game.title, atEnd: true }, against);
}

async function review() {
  if (isReviewing()) return engine.stop();
  const showProgress = (share) => ($("#review").textContent = `Stop · ${percent(share)}`);
  showProgress(0);
  const done = engine.review(game, (share) => {
    showProgress(share);
    showJudgements();
  });
  showReport(null);
  await done;
  $("#review").textContent = "Review";
  if (!engine.job) show();
}

async function editPosition() {
  engine.stop();
  const fen = await edit(board, shown.position.rules, shown.position.fen);
  return fen ? load({ rules: game.rules, fen }) : show();
}

async function playTyped({ target }) {
  const [, from, to] = target.value.toLowerCase().match(/([a-s]\d+)\W*([a-s]\d+)/) ?? [];
  const move = from ? `${from}-${to}` : target.value;
  const question = game.question(game.current);
  // If the move is illegal, the server says why.
  await ask("position", { ...question, moves: [...question.moves, move] });
  target.value = "";
  play(move);
}

const KEYS = {
  ArrowLeft: "#back", ArrowRight: "#forward", Home: "#first", End: "#last",
  ArrowUp: "#first", ArrowDown: "#last", Backspace: "#undo", " ": "#analyse",
};

function pressKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  const isOwnSpace = event.key === " " && event.target.matches(":focus-visible:is(button, input)");
  const isBusy = isEditing() || $("dialog[open]") || event.altKey || event.ctrlKey || event.metaKey;
  if (isTyping || isOwnSpace || isBusy || !KEYS[event.key]) return;
  event.preventDefault();
  $(KEYS[event.key]).click();
}

const onEnter = (handler) => reporting((event) => event.key === "Enter" && !isEditing() && handler(event));

$("#notice button").onclick = () => notify();
await reporting(async () => {
  const { presets, rules } = await ask("about");
  await load({ rules });
  board.targets = (square) => legalMoves().filter((move) => move.startsWith(`${square}-`)).map((move) => move.split("-")[1]);
  board.onMove = (from, to) => play(`${from}-${to}`);
  setUpNewGame(presets, () => game.rules, start);
  setUpOpening(() => game.rules, load);
  document.querySelectorAll("dialog .close").forEach((button) => (button.onclick = () => button.closest("dialog").close()));
  $("#first").onclick = () => go(game.root);
  $("#back").onclick = () => go(game.current.parent);
  $("#forward").onclick = () => go(game.current.children[0]);
  $("#last").onclick = () => go(game.line().at(-1));
  $("#undo").onclick = reporting(takeBack);
  $("#review").onclick = review;
  $("#edit").onclick = reporting(editPosition);
  $("#save").onclick = reporting(() => save(game));
  $("#analyse").onchange = () => (engine.job?.kind === "move" ? showReport(null) : show());
  $("#fen").onkeydown = onEnter(({ target }) => load({ rules: game.rules, fen: target.value }));
  $("#typed").onkeydown = onEnter(playTyped);
  document.onkeydown = pressKey;
  window.onresize = showGraph;
  window.onpagehide = () => engine.stop();
  window.onpageshow = (event) => event.persisted && show();
})();
