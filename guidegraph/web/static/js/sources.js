// Restricting questions, lists and comparisons to chosen documents.

import { $, fill, h } from "./dom.js";
import { editionBadge, toast } from "./notices.js";
import { documentNamed, documentsMatching } from "./state.js";
import { plural } from "./words.js";

const MOST_LISTED = 300;
const KEY = "guidegraph-sources";
const chosen = new Set(JSON.parse(sessionStorage.getItem(KEY)));
const choosers = document.querySelectorAll(".choose-sources");

export const chosenSources = () => [...chosen];

function showChoice() {
  sessionStorage.setItem(KEY, JSON.stringify([...chosen]));
  for (const button of choosers) {
    button.lastChild.textContent = chosen.size
      ? `Only ${plural(chosen.size, "source")}`
      : "All sources";
    button.classList.toggle("active", chosen.size > 0);
  }
}

function group(publisher, documents) {
  const all = h("input", { type: "checkbox", onchange: () => choose(documents, all.checked) });
  const boxes = documents.map((entry) =>
    h("input", { type: "checkbox", onchange: (event) => choose([entry], event.target.checked) }),
  );
  function choose(entries, wanted) {
    for (const { document } of entries) chosen[wanted ? "add" : "delete"](document);
    boxes.forEach((box, n) => (box.checked = chosen.has(documents[n].document)));
    all.checked = boxes.every((box) => box.checked);
    all.indeterminate = !all.checked && boxes.some((box) => box.checked);
    showChoice();
  }
  choose([]);
  const rows = documents.map((entry, n) => {
    const year = entry.year && h("span.muted", ` ${entry.year} `);
    return h("label.check", boxes[n], h("span", entry.title, year, editionBadge(entry)));
  });
  return h("fieldset", h("legend", h("label.check", all, publisher || "No publisher")), rows);
}

function list() {
  const matching = documentsMatching($("source-filter").value);
  const byPublisher = new Map();
  for (const entry of matching.slice(0, MOST_LISTED)) {
    byPublisher.set(entry.publisher, [...(byPublisher.get(entry.publisher) ?? []), entry]);
  }
  const publishers = [...byPublisher.keys()].sort((a, b) => !a - !b || a.localeCompare(b));
  fill(
    $("source-list"),
    publishers.map((publisher) => group(publisher, byPublisher.get(publisher))),
    !matching.length && h("p.muted", "No document matches."),
    matching.length > MOST_LISTED && h("p.muted", "There are more. Filter to find them."),
  );
}

function openChoice() {
  $("source-filter").value = "";
  list();
  $("sources").showModal();
}

for (const button of choosers) button.addEventListener("click", openChoice);
$("source-filter").addEventListener("input", list);
$("sources-done").addEventListener("click", () => $("sources").close());
$("all-sources").addEventListener("click", () => {
  chosen.clear();
  showChoice();
  $("sources").close();
});
document.addEventListener("library-changed", () => {
  const gone = [...chosen].filter((name) => !documentNamed(name));
  for (const name of gone) chosen.delete(name);
  if (gone.length && !chosen.size) toast("Your chosen sources were removed. All sources are in use.");
  showChoice();
});
