// The attackers' chances along a line of moves, with the mistakes marked.

import { svg } from "./dom.js";

const INSET = 7;

export function drawGraph(element, nodes, current, go) {
  const known = nodes.filter((node) => node.chances != null);
  element.classList.toggle("empty", known.length < 2);
  const { clientWidth: width, clientHeight: height } = element;
  if (known.length < 2 || !width) return;
  const step = (width - 2 * INSET) / (nodes.length - 1);
  const x = (node) => INSET + node.ply * step;
  const y = (node) => INSET + node.chances * (height - 2 * INSET);
  const points = known.map((node) => `${x(node)},${y(node)}`).join(" ");
  const right = known.at(-1) === nodes.at(-1) ? width : x(known.at(-1));
  const outline = `0,${y(known[0])} ${points} ${right},${y(known.at(-1))}`;
  element.replaceChildren(
    svg("polygon", { class: "attackers", points: `0,0 ${outline} ${right},0` }),
    svg("polygon", { class: "defenders", points: `0,${height} ${outline} ${right},${height}` }),
    svg("line", { class: "level", x1: 0, x2: width, y1: height / 2, y2: height / 2 }),
    svg("line", { class: "cursor", x1: x(current), x2: x(current), y1: 0, y2: height }),
    ...known
      .filter((node) => node.verdict?.mark)
      .map((node) => svg("circle", { class: node.verdict.mark, cx: x(node), cy: y(node), r: 4 })),
  );
  element.onpointerdown = element.onpointermove = (event) => {
    const ply = Math.round((event.clientX - element.getBoundingClientRect().left - INSET) / step);
    const node = nodes[Math.max(0, Math.min(nodes.length - 1, ply))];
    if (event.buttons && node !== current) go(node);
  };
}
