// Draws an entity with its facts around it, on vis-network.

import { $ } from "./dom.js";
import { relationName } from "./words.js";

const MOST_NODES = 30;
const ROW_HEIGHT = 50;
const TWO_COLUMNS_FROM = 640;
const LABEL_CHARACTERS = 40;
const CENTRE = "centre";
const container = $("canvas");
let network = null;
let drawn = null;
let drawnWidth = 0;

/** Each link is { edge, outward, wording, entity }. */
export async function draw(centre, links, handlers) {
  await import("../vis-network.js"); // it is large, and sets the global `vis`
  drawn = { centre, links, handlers };
  render();
}

function render() {
  const { centre, links, handlers } = drawn;
  const width = (drawnWidth = container.clientWidth);
  if (!width) return;
  const style = getComputedStyle(container);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const distinct = distinctLinks(links);
  const shown = distinct.slice(0, MOST_NODES).sort(byRelation);
  const columns = width >= TWO_COLUMNS_FROM && shown.length > 1 ? 2 : 1;
  const rows = Math.ceil(shown.length / columns);
  const nodeWidth = Math.min(170, width * (columns === 2 ? 0.19 : 0.36));
  const centreWidth = Math.min(110, width * 0.2);
  const reach = width / 2 - nodeWidth / 2 - 20;
  const font = { face: style.fontFamily, size: 13, color: colour("text") };

  const nodes = shown.map(({ wording, entity }, n) => ({
    id: n,
    label: shortened(wording),
    x: n < rows ? reach : -reach,
    y: ((n % rows) - (rows - 1) / 2) * ROW_HEIGHT,
    widthConstraint: nodeWidth,
    color: plain(colour(entity ? "accent-soft" : "surface"), colour(entity ? "accent-line" : "line")),
  }));
  nodes.push({
    id: CENTRE,
    label: shortened(centre),
    x: columns === 2 ? 0 : centreWidth / 2 + 18 - width / 2,
    y: 0,
    widthConstraint: { maximum: centreWidth },
    margin: 10,
    font: { ...font, size: 14, color: colour("on-accent") },
    color: plain(colour("accent"), colour("accent")),
  });
  const edges = shown.map(({ edge, outward }, n) => {
    const ink = colour(edge.warning ? "danger" : "muted");
    return {
      id: `edge-${n}`,
      from: outward ? CENTRE : n,
      to: outward ? n : CENTRE,
      label: relationName(edge.fact.relation),
      dashes: edge.fact.conditions.length > 0,
      color: { color: colour(edge.warning ? "danger-line" : "control-line"), hover: ink, highlight: ink },
      font: { ...font, size: 11, color: ink, strokeWidth: 0, background: colour("surface") },
    };
  });

  network?.destroy();
  container.style.height = `${Math.max(rows, 4) * ROW_HEIGHT + 24}px`;
  network = new vis.Network(container, { nodes, edges }, options(font));
  network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
  for (const element of container.querySelectorAll("[tabindex]")) element.removeAttribute("tabindex");
  network.on("click", ({ nodes: [node], edges: [edge], pointer }) => {
    const onLabel = network.selectionHandler.getClickedItems(pointer.DOM).find((item) => "edgeId" in item);
    const line = onLabel?.edgeId ?? edge;
    if (node === CENTRE) return;
    if (shown[node]?.entity) handlers.onEntity(shown[node].entity);
    else if (node !== undefined) handlers.onEdge(shown[node].edge);
    else if (line) handlers.onEdge(shown[edges.findIndex(({ id }) => id === line)].edge);
  });

  const part = shown.length < distinct.length ? `The first ${shown.length} are drawn. ` : "";
  $("drawing-note").textContent = `${part}Select a line to open its page, or a tinted box to explore from it. A dashed line holds only under conditions; a red one is a warning.`;
}

function options(font) {
  return {
    autoResize: false,
    physics: false,
    interaction: { hover: true, zoomView: false, dragView: false, hoverConnectedEdges: false, selectConnectedEdges: false },
    nodes: { shape: "box", font, margin: 6, borderWidthSelected: 1, labelHighlightBold: false },
    edges: {
      arrows: { to: { enabled: true, scaleFactor: 0.45 } },
      smooth: { type: "cubicBezier", forceDirection: "horizontal", roundness: 0.6 },
      labelHighlightBold: false,
    },
  };
}

/** Several pages may state one fact. The list has them all, and the drawing the first. */
function distinctLinks(links) {
  const first = new Map();
  for (const link of links) {
    const key = [link.edge.fact.relation, link.outward, link.wording.toLowerCase()].join();
    if (!first.has(key)) first.set(key, link);
  }
  return [...first.values()];
}

const byRelation = (a, b) => a.edge.fact.relation.localeCompare(b.edge.fact.relation);

function plain(background, border) {
  return { background, border, hover: { background, border }, highlight: { background, border } };
}

/** Cut between words, and never after a figure, which could be part of a dose. */
function shortened(text) {
  if (text.length <= LABEL_CHARACTERS) return text;
  return `${text.slice(0, LABEL_CHARACTERS).replace(/\s+\S*$/, "").replace(/\s*\S*\d.*$/, "")} …`;
}

new ResizeObserver(() => {
  if (drawn && container.clientWidth !== drawnWidth) requestAnimationFrame(render);
}).observe(container);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawn && render());
