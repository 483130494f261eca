// Draws a board, and turns clicks, drags and touches into squares. A square is one unit wide.

import { svg } from "./dom.js";
import { placeOf, squareAt } from "./fen.js";

const MARGIN = 0.46;
const BASELINE = 0.085;
const DRAG_THRESHOLD = 0.2;
const PIECES = { a: "attacker", d: "defender", k: "king" };
const CROWN = "M-.21 .12-.25-.15-.1-.04 0-.23 .1-.04 .25-.15 .21 .12ZM-.21 .16H.21V.21H-.21Z";
const KNOT = "M0-.36 .36 0 0 .36-.36 0ZM-.22-.22H.22V.22H-.22Z";

export class Board {
  /** Set by whoever uses the board: the squares that the piece on a square may go to. */
  targets = () => [];
  onMove = () => {};
  /** If set, a click goes here rather than select a piece. */
  onClick = null;

  #pieces = new Map();
  #layers = Object.fromEntries(
    ["ground", "marks", "hints", "pieces", "rings", "arrows"].map((name) => [name, svg("g", { class: name })]),
  );
  #selected = null;
  #grip = null;

  constructor(element) {
    this.element = element;
    element.append(...Object.values(this.#layers));
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#drag(event));
    element.addEventListener("pointerup", (event) => this.#release(event));
    element.addEventListener("pointercancel", () => this.#letGo());
  }

  setRules(rules) {
    if (rules.name === this.rules?.name) return;
    const { size } = (this.rules = rules);
    const side = size + 2 * MARGIN;
    this.element.setAttribute("viewBox", `${-MARGIN} ${-MARGIN} ${side} ${side}`);
    const parts = [svg("rect", { class: "frame", x: -MARGIN, y: -MARGIN, width: side, height: side, rx: 0.16 })];
    for (let file = 0; file < size; file++) {
      parts.push(svg("text", { x: file + 0.5, y: size + MARGIN / 2 + BASELINE }, squareAt(file, 0)[0]));
      parts.push(svg("text", { x: -MARGIN / 2, y: size - file - 0.5 + BASELINE }, file + 1));
      for (let rank = 0; rank < size; rank++) {
        const square = squareAt(file, rank);
        const kind = ["throne", "corners", "camps"].find((name) => rules[name].includes(square));
        const isExit = rules.escape === "edge" && [file, rank].some((n) => n === 0 || n === size - 1);
        const tile = this.#tile(square, kind ?? (isExit ? "exit" : (file + rank) % 2 ? "odd" : "even"));
        tile.dataset.square = square;
        parts.push(tile);
        if (kind && kind !== "camps") parts.push(this.#at(square, "path", { class: "knot", d: KNOT }));
      }
    }
    this.#layers.ground.replaceChildren(...parts);
    this.#layers.pieces.replaceChildren();
    this.#pieces.clear();
  }

  /** Shows pieces. If they came about by `slide`, a pair of squares, that piece glides. */
  setPieces(pieces, slide) {
    this.#letGo();
    this.#select(null);
    const [from, to] = slide ?? [];
    if (slide && this.#pieces.has(from) && !this.#pieces.has(to)) this.#relocate(from, to);
    for (const [square, element] of this.#pieces) {
      if (PIECES[pieces.get(square)] === element.dataset.piece) continue;
      element.remove();
      this.#pieces.delete(square);
    }
    for (const [square, letter] of pieces) {
      if (!this.#pieces.has(square)) this.#add(square, PIECES[letter]);
    }
  }

  setMarks({ last = [], captures = [], ending = null } = {}) {
    this.#layers.marks.replaceChildren(
      ...last.map((square) => this.#tile(square, "last")),
      ...(ending?.area ?? []).map((square) => this.#tile(square, "area")),
      ...captures.map((square) => this.#at(square, "path", { class: "capture", d: "M-.17-.17 .17 .17M-.17 .17 .17-.17" })),
    );
    this.#layers.rings.replaceChildren(...(ending?.pieces ?? []).map((square) => this.#at(square, "circle", { r: 0.45 })));
  }

  /** Each arrow has a `move`, a `kind` for its colour, and a `weight` from 0 to 1. */
  setArrows(arrows) {
    const draw = ({ move, kind, weight = 1 }) => {
      const [[x, y], [toX, toY]] = move.split("-").map((square) => this.#centre(square));
      const [length, half] = [Math.hypot(toX - x, toY - y), 0.045 + 0.055 * weight];
      const [neck, wing] = [length - 0.2 - 2.4 * half, 0.08 + 1.8 * half];
      return svg("path", {
        class: kind,
        d: `M.3 ${-half}H${neck}V${-wing}L${length + 0.05} 0 ${neck} ${wing}V${half}H.3Z`,
        transform: `translate(${x} ${y}) rotate(${(Math.atan2(toY - y, toX - x) * 180) / Math.PI})`,
      });
    };
    this.#layers.arrows.replaceChildren(...arrows.map(draw).reverse());
  }

  #centre(square) {
    const [file, rank] = placeOf(square);
    return [file + 0.5, this.rules.size - rank - 0.5];
  }

  #at(square, tag, attributes) {
    return svg(tag, { ...attributes, transform: `translate(${this.#centre(square).join(" ")})` });
  }

  #tile(square, kind) {
    return this.#at(square, "rect", { class: kind, x: -0.5, y: -0.5, width: 1, height: 1 });
  }

  #add(square, piece) {
    const face = piece === "king" ? svg("path", { d: CROWN }) : svg("circle", { class: "face", r: 0.23 });
    const r = piece === "king" ? 0.42 : 0.38;
    const parts = [svg("circle", { class: "shadow", r, cy: 0.045 }), svg("circle", { class: "body", r }), face];
    const element = svg("g", { "data-piece": piece, "data-on": square }, parts);
    put(element, this.#centre(square));
    this.#pieces.set(square, element);
    this.#layers.pieces.append(element);
  }

  #relocate(from, to) {
    const element = this.#pieces.get(from);
    this.#pieces.delete(from);
    this.#pieces.set(to, element);
    element.dataset.on = to;
    put(element, this.#centre(to));
  }

  #select(square) {
    this.#selected = square;
    const targets = square && !this.onClick ? this.targets(square) : [];
    this.#layers.hints.replaceChildren(
      ...(targets.length ? [this.#tile(square, "selected")] : []),
      ...targets.map((target) => this.#at(target, "circle", { r: 0.14 })),
    );
  }

  #locate(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.element.getScreenCTM().inverse());
    const { size } = this.rules;
    const isInside = x >= 0 && y >= 0 && x < size && y < size;
    return { point: [x, y], square: isInside ? squareAt(Math.floor(x), size - 1 - Math.floor(y)) : null };
  }

  #press(event) {
    if (event.button || !event.isPrimary || !this.rules) return;
    const { point, square } = this.#locate(event);
    const from = this.#selected;
    if (from && !this.onClick && this.targets(from).includes(square)) {
      this.#select(null);
      this.onMove(from, square);
      return;
    }
    const piece = square && this.targets(square).length ? this.#pieces.get(square) : null;
    this.#grip = { square, point, piece, wasSelected: square === from, isDragged: false };
    this.#select(piece ? square : null);
    this.element.setPointerCapture(event.pointerId);
  }

  #drag(event) {
    const grip = this.#grip;
    if (!grip?.piece || !event.isPrimary) return;
    const { point } = this.#locate(event);
    if (!grip.isDragged && Math.hypot(point[0] - grip.point[0], point[1] - grip.point[1]) > DRAG_THRESHOLD) {
      grip.isDragged = true;
      grip.piece.classList.add("dragged");
      this.#layers.pieces.append(grip.piece);
    }
    if (grip.isDragged) put(grip.piece, point);
  }

  #release(event) {
    const grip = this.#grip;
    if (!grip || !event.isPrimary) return;
    const { square } = this.#locate(event);
    if (grip.isDragged && square !== grip.square && this.targets(grip.square).includes(square)) {
      this.#grip = null;
      grip.piece.classList.remove("dragged");
      if (square && !this.#pieces.has(square)) this.#relocate(grip.square, square);
      this.#select(null);
      this.onMove(grip.square, square);
      return;
    }
    this.#letGo();
    if (!square || square !== grip.square) this.#select(null);
    else if (this.onClick && !grip.isDragged) this.onClick(square);
    else if (grip.wasSelected) this.#select(null);
  }

  #letGo() {
    const { piece, square } = this.#grip ?? {};
    this.#grip = null;
    if (!piece) return;
    piece.classList.remove("dragged");
    put(piece, this.#centre(square));
  }
}

function put(piece, [x, y]) {
  piece.style.transform = `translate(${x}px, ${y}px)`;
}
