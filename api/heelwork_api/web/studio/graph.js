// A flow's steps in the order of its file, one below the other. Edges that leave that order run in lanes on the right.

import { fill, h, svg } from "../shared/dom.js";

const LANE = 10;
const BEND = 6;

export class Diagram {
  element = h("div", { class: "diagram" });
  #lines = svg("svg", { "aria-hidden": "true" });
  #straight = [];
  #routed = [];
  #boxes = new Map();

  constructor() {
    new ResizeObserver(() => this.#connect()).observe(this.element);
  }

  draw({ nodes, edges }) {
    const row = new Map(nodes.map((node, index) => [node.id, index]));
    const isStraight = (edge) => edge.kind === "next" && row.get(edge.target) === row.get(edge.source) + 1;
    const below = Map.groupBy(edges.filter(isStraight), (edge) => edge.source);
    this.#straight = [...below.values()].map(([first]) => first);
    this.#routed = edges.filter((edge) => !this.#straight.includes(edge)).map((edge) => ({ ...edge }));
    for (const edge of this.#routed) {
      const target = h("span", { class: "unseen" }, ` leads to ${nodes[row.get(edge.target)].label}`);
      edge.exit = h("span", { class: edge.taken ? "taken" : null }, edge.label, target);
    }
    const lanes = assignLanes(this.#routed, row);
    this.#boxes = new Map(nodes.map((node) => [node.id, nodeBox(node, this.#routed)]));
    this.element.style.paddingRight = `${(lanes + 1) * LANE + BEND}px`;
    fill(this.element, this.#lines, h("ol", {}, [...this.#boxes.values()]));
    this.#connect();
    this.#reveal(this.element.querySelector("[aria-current]"));
  }

  /** Scrolls its own panel, and never the page: the person is busy in the chat. */
  #reveal(box) {
    const panel = this.element.parentElement;
    if (box) panel.scrollTop = box.offsetTop - panel.clientHeight * 0.6;
  }

  #connect() {
    const origin = this.element.getBoundingClientRect();
    const place = (element) => {
      const { top, bottom, left, right } = element.getBoundingClientRect();
      return { top: top - origin.y, bottom: bottom - origin.y, left: left - origin.x, right: right - origin.x };
    };
    const at = (id) => place(this.#boxes.get(id));
    const lines = [
      ...this.#straight.map((edge) => [edge, downward(edge, at(edge.source), at(edge.target))]),
      ...this.#routed.map((edge) => [edge, sideways(edge, at(edge.source), place(edge.exit), at(edge.target))]),
    ];
    // Those that were taken come last, so that they lie on top.
    const groups = lines
      .toSorted(([a], [b]) => a.taken - b.taken)
      .map(([edge, parts]) => fill(svg("g", { class: `${edge.kind} ${edge.taken ? "taken" : ""}` }), parts));
    fill(this.#lines, groups);
  }
}

function nodeBox({ id, kind, label, file, line, taken, current }, routed) {
  const [verb, rest] = label.startsWith(`${kind} `) ? [kind, label.slice(kind.length + 1)] : [kind, label];
  const exits = routed.filter((edge) => edge.source === id).map((edge) => edge.exit);
  return h(
    "li",
    { class: `${kind}-node ${taken ? "taken" : ""}`, title: `${file}:${line}`, "aria-current": current && "step" },
    h("p", {}, h("b", {}, verb), " ", rest, taken && !current && h("span", { class: "unseen" }, " (passed)")),
    exits.length > 0 && h("p", { class: "exits" }, exits),
  );
}

/** Short edges take the inner lanes, and edges into the same node may share one. Gives the number of lanes. */
function assignLanes(edges, row) {
  // An edge leaves low on its source and enters high on its target, so one may end where the next begins.
  const span = (edge) => [row.get(edge.source) + 0.5, row.get(edge.target)].toSorted((a, b) => a - b);
  const length = (edge) => span(edge)[1] - span(edge)[0];
  const clash = (a, b) => a.target !== b.target && span(a)[0] <= span(b)[1] && span(b)[0] <= span(a)[1];
  const lanes = [];
  for (const edge of edges.toSorted((a, b) => length(a) - length(b))) {
    const free = lanes.findIndex((lane) => !lane.some((other) => clash(edge, other)));
    edge.lane = free < 0 ? lanes.push([]) - 1 : free;
    lanes[edge.lane].push(edge);
  }
  return lanes.length;
}

function downward(edge, source, target) {
  const x = source.left + 22;
  return [
    svg("path", { d: `M${x} ${source.bottom}V${target.top - 1}` }),
    svg("path", { class: "head", d: `M${x - 3.5} ${target.top - 5}l3.5 4 3.5-4` }),
    fill(svg("text", { x: x + 9, y: target.top - 5 }), edge.label),
  ];
}

function sideways(edge, source, exit, target) {
  const [from, to] = [exit.bottom - 6, target.top + 8];
  const [x, turn] = [source.right + (edge.lane + 1) * LANE + BEND, Math.sign(to - from) * BEND];
  const out = `M${source.right} ${from}H${x - BEND}q${BEND} 0 ${BEND} ${turn}`;
  return [
    svg("path", { d: `${out}V${to - turn}q0 ${turn} ${-BEND} ${turn}H${target.right + 1}` }),
    svg("path", { class: "head", d: `M${target.right + 5} ${to - 3.5}l-4 3.5 4 3.5` }),
  ];
}
