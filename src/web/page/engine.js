// This tab's one job at the engine: analysis, a move or a review. A new job stops the last.

import { listen } from "./api.js";
import { notify } from "./dom.js";

export const LEVELS = [
  ...Array.from({ length: 10 }, (_, index) => ({ name: `Level ${index + 1}`, level: index + 1, seconds: 5 })),
  { name: "1 second a move", seconds: 1 },
  { name: "5 seconds a move", seconds: 5 },
  { name: "Full strength: 15 seconds a move", seconds: 15 },
];
const REVIEW_NODES = 800;

export class Engine {
  #tab = Math.random().toString(36).slice(2);
  /** What is being done: its `kind`, the `node` that it is about, and its `controller`. */
  job = null;

  stop() {
    this.job?.controller.abort();
    this.job = null;
  }

  /** Resolves to whether the job ran to its end. */
  async #run(kind, game, node, limits, tell) {
    this.stop();
    const job = (this.job = { kind, node, controller: new AbortController() });
    const { signal } = job.controller;
    try {
      const question = { ...game.question(node), ...limits, tab: this.#tab };
      await listen(kind === "review" ? "review" : "search", question, signal, tell);
      return !signal.aborted;
    } catch (error) {
      if (!signal.aborted) notify(error.message);
      return false;
    } finally {
      if (this.job === job) this.job = null;
    }
  }

  analyse(game, tell) {
    return this.#run("analysis", game, game.current, {}, (line) => line.lines && tell(line));
  }

  /** Resolves to the move, or to nothing if the search was stopped. */
  async choose(game, { level, seconds }, tell) {
    let move;
    const hear = (line) => (line.move ? (move = line.move) : tell(line));
    return (await this.#run("move", game, game.current, { level, seconds }, hear)) ? move : null;
  }

  /** Judges each move of the current line, and calls `tell` with the share that is done. */
  review(game, tell) {
    const nodes = game.line();
    return this.#run("review", game, nodes.at(-1), { nodes: REVIEW_NODES }, ({ verdict, review }) => {
      if (!verdict) return;
      const node = Object.assign(nodes[verdict.ply], { verdict, chances: verdict.after });
      node.notes.review = review;
      node.parent.chances = verdict.before;
      tell((nodes.length - verdict.ply) / (nodes.length - 1));
    });
  }
}
