// Exploring the graph: finding an entity, and listing its facts beside their drawing.

import { placeInAddress } from "./address.js";
import { call } from "./api.js";
import { $, fill, h, icon, latestOnly } from "./dom.js";
import { draw } from "./drawing.js";
import { announce, editionBadge, problem, toast } from "./notices.js";
import { showRejections } from "./rejections.js";
import { state } from "./state.js";
import { closeViewer, openViewer } from "./viewer.js";
import { emptyLibrary } from "./welcome.js";
import { dotted, pageName, plural, relationName } from "./words.js";

const FACTS_AT_FIRST = 24;
const NEIGHBOUR_FACTS = 6;
const TYPING_MILLISECONDS = 200;
const beginLookup = latestOnly();
const beginExploring = latestOnly();
const trail = []; // each entity explored, with the relation and the number of facts asked for
let typingTimer;

/** `address` is an entity's name as it stands in the address, if it has one. */
export function showGraph(address = "") {
  const entity = new URLSearchParams(`name=${address}`).get("name");
  if (entity && entity === trail.at(-2)?.entity) trail.pop();
  else if (entity && entity !== trail.at(-1)?.entity) trail.push(visit(entity));
  $("entity-form").hidden = !state.documents.length;
  if (!state.documents.length) {
    $("exploration").hidden = true;
    return fill($("entity-choices"), emptyLibrary());
  }
  if (trail.length) load();
  else suggest();
  showRejections().catch((error) => toast(error.message));
}

const visit = (entity) => ({ entity, relation: null, limit: FACTS_AT_FIRST, expanded: new Map() });
const addressOf = (entity) => `#graph/${encodeURIComponent(entity)}`;

async function suggest() {
  const isLatest = beginLookup();
  const name = $("entity").value.trim();
  try {
    const entities = await call("entities", { json: { name } });
    if (!isLatest()) return [];
    const none = name
      ? `No facts were found on “${name}”. Try another name, or ask a question.`
      : "No facts were found in these documents.";
    const label = name ? "Closest names" : "Start from";
    const choices = h("ul.chips", { "aria-label": label }, entities.map(chip));
    fill(
      $("entity-choices"),
      h("p.muted", { role: "status" }, entities.length ? label : none),
      choices,
    );
    return entities;
  } catch (error) {
    fill($("entity-choices"), problem("The graph cannot be searched", error, suggest));
    return [];
  }
}

function chip({ name, type, facts }) {
  const about = h("span.muted", dotted(relationName(type), plural(facts, "fact")));
  return h("li", h("button", { onclick: () => explore(name) }, name, " ", about));
}

async function explore(entity) {
  beginLookup();
  closeViewer();
  fill($("entity-choices"));
  $("entity").value = "";
  trail.push(visit(entity));
  history.pushState(null, "", addressOf(entity));
  await load();
  $("entity-name").focus();
}

async function load() {
  const isLatest = beginExploring();
  const wanted = trail.at(-1);
  if (!placeInAddress()) history.replaceState(null, "", addressOf(wanted.entity));
  try {
    const { entity, relation, limit } = wanted;
    const found = await call("facts", { json: { entity, relation, limit } });
    if (!isLatest()) return;
    if (wanted.relation && !found.relations[wanted.relation]) {
      wanted.relation = null; // its last fact was rejected or removed
      return load();
    }
    await render(wanted, found);
  } catch (error) {
    $("exploration").hidden = true;
    fill(
      $("entity-choices"),
      problem("The facts cannot be shown", error, () => (fill($("entity-choices")), load())),
    );
  }
}

/** Shows a neighbour's own facts where it stands, or hides them again. */
async function toggle(neighbour) {
  const { entity, expanded } = trail.at(-1);
  try {
    if (!expanded.delete(neighbour)) {
      const found = await call("facts", { json: { entity: neighbour, limit: NEIGHBOUR_FACTS } });
      const links = found.edges.map((edge) => ({ edge, ...farEnd(edge, found.entities) }));
      expanded.set(neighbour, links.filter((link) => link.entity !== entity));
    }
    await load();
    $("facts").querySelector(`[data-neighbour="${CSS.escape(neighbour)}"]`)?.focus({ preventScroll: true });
  } catch (error) {
    toast(error.message);
  }
}

async function render({ entity, relation, expanded }, { entities, relations, edges }) {
  const everything = Object.values(relations).reduce((sum, count) => sum + count, 0);
  const total = relation ? relations[relation] : everything;
  const option = (value, name, count) =>
    h("option", { value, selected: value === relation }, `${name} (${count})`);
  $("exploration").hidden = false;
  $("entity-name").textContent = entity;
  fill($("entity-back"), icon("left"), h("span.unseen", "Back to "), trail.at(-2)?.entity).hidden =
    trail.length < 2;
  fill(
    $("relation"),
    option("", "All facts", everything),
    Object.entries(relations).map(([name, count]) => option(name, relationName(name), count)),
  );

  const links = edges.map((edge) => ({ edge, ...farEnd(edge, entities) }));
  const groups = Object.keys(relations).map((name) => [
    name,
    links.filter(({ edge }) => edge.fact.relation === name),
  ]);
  const count =
    edges.length < total ? `${edges.length} of ${plural(total, "fact")}` : plural(total, "fact");
  const hadFocus = $("facts").contains(document.activeElement);
  fill(
    $("facts"),
    h(
      "div.row.count",
      h("p.muted.grow", `Showing ${count}`),
      edges.length < total && h("button", { onclick: showMore }, "Show more"),
    ),
    groups.map(
      ([name, found]) =>
        found.length > 0 && [
          h(
            "h3",
            dotted(
              relationName(name),
              found.length < relations[name] && `${found.length} of ${relations[name]}`,
            ),
          ),
          h("ul", found.map((link) => factRow(link, expanded, links))),
        ],
    ),
  );
  if (hadFocus) $("facts").querySelector("button")?.focus({ preventScroll: true });
  announce(`${entity}: ${count}`);
  await draw(entity, links, { onEdge: openFact, onEntity: toggle, onRelation: narrowTo }, expanded);
}

/** The end of a fact that is not the entity being explored. */
function farEnd(edge, centres) {
  const outward = centres.includes(edge.subject_entity);
  const end = outward ? "object" : "subject";
  const entity = edge[`${end}_entity`];
  return { outward, wording: edge.fact[end], entity: centres.includes(entity) ? "" : entity };
}

function factRow({ edge, entity }, expanded, links) {
  const place = dotted(edge.publisher || edge.title, edge.year, pageName(edge));
  const open = { "data-fact": edge.fact.id, onclick: () => openFact(edge) };
  const onward = {
    "aria-label": `Explore ${entity}`,
    title: `Explore ${entity}`,
    onclick: () => explore(entity),
  };
  const isFirst = entity && links?.find((link) => link.entity === entity).edge === edge;
  const inner = isFirst && expanded.get(entity);
  const inPlace = {
    "aria-label": `Expand ${entity}`,
    "aria-expanded": String(Boolean(inner)),
    "data-neighbour": entity,
    title: `Expand ${entity}`,
    onclick: () => toggle(entity),
  };
  const row = h(
    edge.warning ? "li.caution-fact" : "li",
    h(
      "button.statement",
      open,
      edge.fact.sentence,
      " ",
      h("small.muted", place, " ", editionBadge(edge)),
    ),
    isFirst && h("button.quiet.square", inPlace, icon(inner ? "minus" : "plus")),
    entity && h("button.quiet.square", onward, icon("right")),
  );
  if (!inner) return row;
  const facts = inner.length ? h("ul", inner.map((link) => factRow(link))) : "No other facts.";
  return [row, h("li.expanded", facts)];
}

function openFact(edge) {
  const row = $("facts").querySelector(`[data-fact="${CSS.escape(edge.fact.id)}"]`);
  openViewer({ ...edge, quote: edge.fact.quote }, () => row.classList.remove("open"));
  row.classList.add("open");
}

function narrowTo(relation) {
  trail.at(-1).relation = relation;
  load();
}

function showMore() {
  trail.at(-1).limit = Math.min(trail.at(-1).limit * 3, 5000);
  load();
}

$("entity").addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(suggest, TYPING_MILLISECONDS);
});
$("entity-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  clearTimeout(typingTimer);
  // A name that is merely close may be another drug's, so the user has to pick it.
  const meant = (await suggest()).filter(({ exact }) => exact);
  if (meant.length === 1) explore(meant[0].name);
});
$("relation").addEventListener("change", ({ target }) => narrowTo(target.value || null));
$("entity-back").addEventListener("click", async () => {
  trail.pop();
  closeViewer();
  await load();
  $("entity-name").focus();
});
document.addEventListener("facts-changed", () => $("graph").hidden || showGraph());
