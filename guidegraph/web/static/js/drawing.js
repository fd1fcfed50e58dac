// Draws an entity with its facts around it, on vis-network.

import { $ } from "./dom.js";
import { layOut } from "./layout.js";
import { relationName } from "./words.js";

const LEGEND =
  "Select a line to open its page, or a blue box to explore from it. " +
  "A dashed line holds only under conditions, and a red one is a warning. " +
  "An amber box is from an older edition.";
const CHARACTERS_A_PIXEL = 0.235; // of a box's width, for a label of two lines
const container = $("canvas");
let network = null;
let drawn = null;
let drawnWidth = 0;

export async function draw(centre, links, handlers) {
  await import("../vis-network.js"); // it is large, and sets the global `vis`
  drawn = { centre, links, handlers };
  render();
}

function render() {
  drawnWidth = container.clientWidth;
  if (!drawnWidth) return;
  const layout = layOut(drawn.links, drawnWidth);
  const { nodes, edges, actions } = elements(layout);
  network?.destroy();
  container.style.height = `${layout.height}px`;
  network = new vis.Network(container, { nodes, edges }, OPTIONS);
  network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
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
      const label = shortened(
        leaf.wording,
        Math.floor(leafWidth * CHARACTERS_A_PIXEL * (isNarrow ? 1.2 : 1)),
      );
      let tints = leaf.entity ? ["accent-soft", "accent-line"] : ["surface", "line"];
      if (leaf.edge.edition !== "current") tints = ["warning-soft", "warning-line"];
      const onward = leaf.entity ? () => handlers.onEntity(leaf.entity) : opener(leaf);
      add(
        nodes,
        { ...box(label, 13, "text", ...tints), ...leaf.place, widthConstraint: leafWidth },
        onward,
      );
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
  return { nodes, edges, actions };
}

const OPTIONS = {
  autoResize: false,
  physics: false,
  interaction: {
    hover: true,
    zoomView: false,
    dragView: false,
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

/** Cut between words, and before any figure: half of a dose would mislead. */
function shortened(text, most) {
  if (text.length <= most) return text;
  const words = text.slice(0, most).replace(/\s+\S*$/, "");
  return `${words.replace(/\s*(?<!\p{L}-?|[Tt]ype )\d.*$/u, "")}…`;
}

new ResizeObserver(() => {
  if (drawn && container.clientWidth !== drawnWidth) requestAnimationFrame(render);
}).observe(container);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawn && render());
