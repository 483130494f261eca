// A game as a tree of moves. A node's first child continues its line; the rest are side lines.

import { ask } from "./api.js";

/** Besides these, a node gathers `position` (the server's description), `chances` (the attackers') and a review's `verdict`. */
const nodeAfter = (parent, move, notes = {}) => ({ parent, move, notes, ply: parent ? parent.ply + 1 : 0, children: [] });

export class Game {
  #recordedEnd;

  /** It begins with `moves`, or with `nodes` as `flattened` gives them. */
  constructor({ rules, fen = null, moves = [], nodes = [{}], title = "", tags = [] }) {
    Object.assign(this, { rules, fen, title, tags });
    const made = [];
    for (const { parent, move = null, notes } of nodes) {
      const node = nodeAfter(made[parent] ?? null, move, notes);
      node.parent?.children.push(node);
      made.push(node);
    }
    this.root = this.current = made[0];
    moves.forEach((move) => this.play(move));
    this.#recordedEnd = this.#mainEnd();
    this.current = this.root;
  }

  #mainEnd() {
    let node = this.root;
    while (node.children.length) [node] = node.children;
    return node;
  }

  /** A recorded result belongs to the recorded moves. */
  currentTags() {
    const isRecorded = this.#mainEnd() === this.#recordedEnd;
    return this.tags.filter(([name]) => isRecorded || !["result", "termination"].includes(name));
  }

  /** Every node, with its parent's place in the list. */
  flattened() {
    const queue = [[this.root, 0]];
    for (const [place, [node]] of queue.entries()) queue.push(...node.children.map((child) => [child, place]));
    return queue.map(([{ move, notes }, parent]) => ({ parent, move, notes }));
  }

  /** Steps along a move, adding it if it is new: as a side line, unless it `leads`. */
  play(move, leads = false) {
    const { children } = this.current;
    const node = children.find((child) => child.move === move) ?? nodeAfter(this.current, move);
    if (leads) this.current.children = [node, ...children.filter((child) => child !== node)];
    else if (!children.includes(node)) children.push(node);
    this.current = node;
  }

  /** Forgets the current move and all that follows it. */
  takeBack() {
    const { parent } = this.current;
    if (!parent) return;
    parent.children = parent.children.filter((child) => child !== this.current);
    this.current = parent;
  }

  /** The nodes from the root through the current one to the end of its line. */
  line() {
    const nodes = [];
    for (let node = this.current; node; node = node.parent) nodes.push(node);
    nodes.reverse();
    while (nodes.at(-1).children.length) nodes.push(nodes.at(-1).children[0]);
    return nodes;
  }

  /** What the server needs to replay the game up to a node. */
  question(node) {
    const moves = [];
    for (; node.parent; node = node.parent) moves.push(node.move);
    return { rules: this.rules, fen: this.fen, moves: moves.reverse() };
  }

  async describe(node) {
    return (node.position ??= await ask("position", this.question(node)));
  }
}
