// Recommendations: listing them, comparing sources, and what changed between two documents.

import { call } from "./api.js";
import { $, fill, h, latestOnly } from "./dom.js";
import { recordButton, sheetButtons } from "./downloads.js";
import { announce, notice, problem } from "./notices.js";
import { chosenSources } from "./sources.js";
import { documentNamed, state } from "./state.js";
import { badge, statement } from "./statement.js";
import { plural } from "./words.js";

const AT_ONCE = 50;
const SILENCE = "Nothing on the topic was found in these. That is neither advice for nor against.";
const changesFields = $("changes-form").elements;
const typed = (field) => field.value.trim() || null;

// Each is named as its route is.
const TASKS = {
  recommendations: {
    ask: ({ topic, number }) => ({
      topic: typed(topic),
      number: typed(number),
      documents: chosenSources(),
    }),
    show: listing,
  },
  compare: {
    ask: ({ topic }) => ({ topic: topic.value, documents: chosenSources() }),
    show: comparison,
  },
  changes: {
    ask: ({ older, newer, topic }) => ({
      older: older.value,
      newer: newer.value,
      topic: typed(topic),
    }),
    show: changeList,
  },
};

export function showAdvice(address) {
  const wanted = Object.hasOwn(TASKS, address) ? address : "recommendations";
  for (const name of Object.keys(TASKS)) {
    $(`${name}-task`).hidden = name !== wanted;
    $(`to-${name}-task`).setAttribute("aria-current", name === wanted);
  }
  $("to-advice").href = `#advice/${wanted}`;
}

function listing(found) {
  if (!found.length) {
    const other = "The library may speak of it in other words, or outside its recommendations.";
    return ["No recommendation was found", h("p.muted", other)];
  }
  return [plural(found.length, "recommendation"), inParts(found, (said) => h("li", statement(said)))];
}

function comparison(positions) {
  const speaking = positions.filter(({ silent }) => !silent);
  const silent = positions.filter(({ silent }) => silent).map(({ source }) => source);
  const heading = h("tr", h("th", "Source"), h("th", "What it says"));
  const table = h("table.comparison", h("thead", heading), h("tbody", speaking.map(positionRow)));
  const names = h("p.silent", silent.join(" · "));
  const folded = silent.length > AT_ONCE && h("details", h("summary", "Show them"), names);
  return [
    speaking.length
      ? `Found in ${speaking.length} of ${plural(positions.length, "source")}`
      : "Nothing on this topic was found in any source",
    speaking.length > 0 && [h("p.muted", "Words that differ between the sources are marked."), table],
    silent.length > 0 &&
      notice("neutral", `Silent: ${plural(silent.length, "source")}`, h("p", SILENCE), folded || names),
  ];
}

function positionRow({ source, conflicts, recommendations, remarks }) {
  const conflict = conflicts.length > 0 && h("p.conflict", `Conflicts with ${conflicts.join(", ")}`);
  // Only the closest are open, so that the sources can be seen together.
  const part = (...range) =>
    [recommendations, remarks].flatMap((all) => all.slice(...range)).map((said) => statement(said));
  const rest = part(1);
  const folded = rest.length > 0 && h("details", h("summary", `${rest.length} more from ${source}`), rest);
  return h("tr", h("th", { scope: "row" }, source, conflict), h("td", part(0, 1), folded));
}

function changeList(changes, { topic }) {
  if (!changes.length) return [topic ? "Nothing changed on this topic" : "Nothing changed"];
  const kinds = ["changed", "added", "removed"]
    .map((kind) => [kind, changes.filter((change) => change.kind === kind)])
    .filter(([, found]) => found.length);
  const counted = ([kind, found]) => `${found.length.toLocaleString("en")} ${kind}`;
  const list = h("div", inParts(changes, changeCard));
  const onchange = ({ target }) =>
    fill(list, inParts(new Map(kinds).get(target.value) ?? changes, changeCard));
  const filter = h(
    "select",
    { "aria-label": "Kind of change", onchange },
    h("option", { value: "" }, "All kinds"),
    kinds.map(([kind]) => h("option", { value: kind }, `Only ${kind}`)),
  );
  const lead = h("div.row", h("p.muted.grow", "The gravest come first."), kinds.length > 1 && filter);
  return [kinds.map(counted).join(", "), lead, list];
}

function changeCard({ kind, aspects, before, after }) {
  const side = (name, said, other) => said && h("div", h("h4", name), statement(said, other));
  const badges = aspects.map((aspect) => badge(aspect, aspect !== "wording"));
  return h(
    `li.change.${kind}`,
    h("h3.row.wrap", h("span.kind", kind), badges),
    h("div.sides", side("Before", before, after), side("After", after, before)),
  );
}

function inParts(items, build) {
  const list = h("ol.advice-list");
  const more = h("button.more", { onclick: () => extend().querySelector("button").focus() });
  function extend() {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + AT_ONCE).map(build));
    const left = items.length - list.children.length;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    more.hidden = !left;
    return list.children[shown];
  }
  extend();
  return [list, more];
}

function prepare(name, { ask, show }) {
  const begin = latestOnly();
  const results = $(`${name}-results`);
  async function run(asked) {
    const isLatest = begin();
    fill(results, h("p.muted", "Reading the recommendations…"));
    try {
      const found = await call(name, { json: asked });
      if (!isLatest()) return;
      const [summary, ...content] = show(found, asked);
      const files = [recordButton(name, asked, name), sheetButtons(name, () => asked, name)];
      const bar = h("div.row.wrap.results-bar", h("h2.grow", summary), h("div.row.actions", files));
      fill(results, bar, content);
      announce(summary);
      results.focus({ preventScroll: true });
    } catch (error) {
      if (isLatest()) fill(results, problem("No result", error, () => run(asked)));
    }
  }
  $(`${name}-form`).addEventListener("submit", (event) => {
    event.preventDefault();
    run(ask(event.target.elements));
  });
}

/** Until the user chooses, they are the first pair of editions. */
function listDocuments() {
  const earlier = state.documents.find(({ newer_edition: newer }) => newer);
  for (const [name, usual] of [["older", earlier?.document], ["newer", earlier?.newer_edition]]) {
    const select = changesFields[name];
    const chosen = documentNamed(select.value) ? select.value : (usual ?? "");
    const options = state.documents.map(({ document, title, year }) =>
      h("option", { value: document }, `${year ?? "No year"} · ${title} · ${document}`),
    );
    fill(select, h("option", { value: "" }, "Choose a document"), options).value = chosen;
  }
}

for (const [name, task] of Object.entries(TASKS)) prepare(name, task);
window.addEventListener("beforeprint", () => {
  for (const folded of $("advice").querySelectorAll("details")) folded.open = true;
});
changesFields.older.addEventListener("change", ({ target }) => {
  const newer = documentNamed(target.value)?.newer_edition;
  if (newer) changesFields.newer.value = newer;
});
document.addEventListener("library-changed", listDocuments);
