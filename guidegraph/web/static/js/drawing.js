// Draws an entity with its facts around it, on vis-network.

import { $ } from "./dom.js";
import { layOut } from "./layout.js";
import { relationName } from "./words.js";

const LEGEND =
  "Select a line to open its page, or a blue box to expand it. Drag to move, and scroll with Ctrl to zoom. " +
  "A dashed line holds only under conditions, and a red one is a warning. " +
  "An amber box is from an older edition.";
const CHARACTERS_A_PIXEL = 0.235; // of a box's width, for a label of two lines
const THRESHOLD = /(?:[<>≤≥]|below|above|under|over|less than|more than|exceed) ?\d[\d.,]*(?: ?mg)?/;
const ROW = 62; // pixels between the facts of an expanded neighbour
const GAP = 44; // and between them and it
const EDGE = 16; // pixels around what is drawn
const ZOOM_STEP = 1.25;
const [LEAST_ZOOM, MOST_ZOOM] = [0.3, 3];
const container = $("canvas");
let network = null;
let drawn = null;
let drawnWidth = 0;

export async function draw(centre, links, handlers, expanded) {
  await import("../vis-network.js"); // it is large, and sets the global `vis`
  drawn = { centre, links, handlers, expanded };
  render();
}

function render() {
  drawnWidth = container.clientWidth;
  if (!drawnWidth) return;
  const layout = layOut(drawn.links, drawnWidth);
  const { nodes, edges, actions, newestX } = elements(layout);
  const reach = Math.max(layout.height / 2, ...nodes.map(({ y }) => Math.abs(y) + ROW / 2));
  network?.destroy();
  container.style.height = `${2 * reach}px`;
  network = new vis.Network(container, { nodes, edges }, OPTIONS);
  // Shrunk to fit, it could not be read: so it slides to show what was expanded last.
  const overhang = Math.abs(newestX) + layout.leafWidth / 2 + EDGE - drawnWidth / 2;
  network.moveTo({ position: { x: Math.sign(newestX) * overhang, y: 0 }, scale: 1 });
  // The keyboard has the list of the same facts.
  for (const element of container.querySelectorAll("[tabindex]"))
    element.removeAttribute("tabindex");
  network.on("click", (hit) => actions.get(hit.nodes[0] ?? hit.edges[0])?.());
  $("drawing-note").textContent = layout.isWhole ? LEGEND : `The list has more. ${LEGEND}`;
}

function elements({ branches, centreX, centreWidth, leafWidth }) {
  const { centre, handlers } = drawn;
  const style = getComputedStyle(container);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const isNarrow = centreWidth < 100;
  const nodes = [];
  const edges = [];
  const actions = new Map();
  const unshown = new Map(drawn.expanded);
  const lowest = new Map(); // on each side, the place of the last fact of an expanded neighbour
  const newest = [...drawn.expanded.keys()].at(-1);
  let newestX = 0;

  function add(list, element, action) {
    const id = `element-${actions.size}`;
    list.push({ id, ...element });
    actions.set(id, action);
    return id;
  }
  function box(label, size, ink, background, border) {
    const colours = { background: colour(background), border: colour(border) };
    const font = { face: style.fontFamily, size: isNarrow ? size - 2 : size, color: colour(ink) };
    return { label, font, color: { ...colours, hover: colours, highlight: colours } };
  }
  function line({ outward, warning }, inner, outer) {
    const strong = colour(warning ? "danger" : "text");
    const color = {
      color: colour(warning ? "danger-line" : "control-line"),
      hover: strong,
      highlight: strong,
    };
    return { from: outward ? inner : outer, to: outward ? outer : inner, color };
  }

  const root = add(nodes, {
    ...box(centre, 14, "on-accent", "accent", "accent"),
    x: centreX,
    y: 0,
    margin: isNarrow ? 6 : 10,
    widthConstraint: { maximum: centreWidth },
  });
  for (const branch of branches) {
    const { relation, warning, outward, place, leaves } = branch;
    const look = box(
      relationName(relation),
      12,
      warning ? "danger" : "muted",
      "surface",
      "surface",
    );
    const narrowTo = () => handlers.onRelation(relation);
    const fork = add(
      nodes,
      { ...look, ...place, margin: 3, widthConstraint: { maximum: isNarrow ? 78 : 96 } },
      narrowTo,
    );
    const opener =
      ({ edge }) =>
      () =>
        handlers.onEdge(edge);
    add(
      edges,
      { ...line(branch, root, fork), arrows: { to: { enabled: !outward } } },
      leaves.length > 1 ? narrowTo : opener(leaves[0]),
    );
    for (const leaf of leaves) {
      const room = Math.floor(leafWidth * CHARACTERS_A_PIXEL * (isNarrow ? 1.2 : 1));
      const label = labelOf(leaf, room);
      let tints = leaf.entity ? ["accent-soft", "accent-line"] : ["surface", "line"];
      if (leaf.edge.edition !== "current") tints = ["warning-soft", "warning-line"];
      const onward = leaf.entity ? () => handlers.onEntity(leaf.entity) : opener(leaf);
      const near = add(
        nodes,
        { ...box(label, 13, "text", ...tints), ...leaf.place, widthConstraint: leafWidth },
        onward,
      );
      const side = Math.sign(leaf.place.x) || 1;
      for (const link of unshown.get(leaf.entity) ?? []) {
        const y = Math.max(leaf.place.y - ROW, (lowest.get(side) ?? -Infinity) + ROW);
        const words = `${relationName(link.edge.fact.relation)}: ${labelOf(link, room)}`;
        const place = { x: leaf.place.x + side * (leafWidth + GAP), y, widthConstraint: leafWidth };
        const far = add(nodes, { ...box(words, 12, "text", "surface", "line"), ...place }, opener(link));
        add(edges, line({ ...link, warning: link.edge.warning }, near, far), opener(link));
        lowest.set(side, y);
        if (leaf.entity === newest) newestX = place.x;
      }
      unshown.delete(leaf.entity);
      // A line aims at a node's middle, and would run behind the boxes in between.
      const x = leaf.place.x - Math.sign(leaf.place.x) * (leafWidth / 2 + 6);
      const end = add(
        nodes,
        { ...leaf.place, x, shape: "dot", size: 0.1, borderWidth: 0 },
        opener(leaf),
      );
      add(
        edges,
        { ...line(branch, fork, end), dashes: leaf.edge.fact.conditions.length > 0 },
        opener(leaf),
      );
    }
  }
  return { nodes, edges, actions, newestX };
}

const OPTIONS = {
  autoResize: false,
  physics: false,
  interaction: {
    hover: true,
    zoomView: true,
    dragView: true,
    dragNodes: false,
    hoverConnectedEdges: false,
    selectConnectedEdges: false,
  },
  nodes: { shape: "box", margin: 5, borderWidthSelected: 1, labelHighlightBold: false },
  edges: {
    arrows: { to: { enabled: true, scaleFactor: 0.45 } },
    smooth: { type: "cubicBezier", forceDirection: "horizontal", roundness: 0.6 },
  },
};

/** A dose keeps its figure and a warning its threshold, at the cost of the words around them. */
function labelOf({ wording, edge }, room) {
  const { relation, conditions } = edge.fact;
  if (relation === "dose" && wording.length > room) {
    const figure = wording.slice(wording.search(/\d[\d.,]* ?(?:to |-|–)?[\d.,]* ?\p{L}/u));
    return figure.length <= room ? figure : `${figure.slice(0, room).replace(/\s+\S*$/, "")}…`;
  }
  const limits = edge.warning ? conditions.map((words) => THRESHOLD.exec(words)?.[0]) : [];
  const limit = limits.find((words) => words && !wording.includes(words));
  return limit ? `${shortened(wording, room - limit.length)} ${limit}` : shortened(wording, room);
}

// Without Ctrl, the wheel scrolls the page as it does everywhere else.
container.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), true);

/** Cut between words, and before any figure: half of a dose would mislead. */
function shortened(text, most) {
  if (text.length <= most) return text;
  const words = text.slice(0, most).replace(/\s+\S*$/, "");
  return `${words.replace(/\s*(?<!\p{L}-?|[Tt]ype )\d.*$/u, "")}…`;
}

function zoomBy(factor) {
  network?.moveTo({ scale: Math.min(Math.max(network.getScale() * factor, LEAST_ZOOM), MOST_ZOOM) });
}

$("zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
$("zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
$("zoom-fit").addEventListener("click", () => network?.fit({ maxZoomLevel: 1 }));
new ResizeObserver(() => {
  if (drawn && container.clientWidth !== drawnWidth) requestAnimationFrame(render);
}).observe(container);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawn && render());
