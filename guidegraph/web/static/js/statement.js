// One recommendation: its words with the differences marked, and the way to its page.

import { h } from "./dom.js";
import { editionBadge } from "./notices.js";
import { openViewer } from "./viewer.js";
import { dotted, pageName } from "./words.js";

/** `other` is the same statement in another edition, if there is one. */
export function statement(said, other) {
  const place = dotted(said.title, said.publisher, said.year, pageName(said));
  const onclick = () => openViewer({ ...said, quote: said.text });
  const graded = (name, field) =>
    said[field] && badge(`${name}: ${said[field]}`, other && other[field] !== said[field]);
  const labels = [
    said.is_advice && said.direction === "against" && badge("Against"),
    graded("Strength", "strength"),
    graded("Evidence", "grade"),
    said.dated && badge(`Dated ${said.dated}`),
    !said.is_advice && badge("Not a recommendation"),
  ].filter(Boolean);
  return h(
    "div.said",
    said.heading && h("p.muted.heading", said.heading),
    h("p.words", said.number && [h("strong", said.number), " "], marked(said)),
    labels.length > 0 && h("p.row.wrap", labels),
    h("p", h("button.link", { onclick }, place), " ", editionBadge(said)),
  );
}

export const badge = (text, standsOut) => h(standsOut ? "span.badge.warning" : "span.badge", text);

function marked({ text, marks }) {
  const characters = [...text]; // as the server counts them
  const between = (start, end) => characters.slice(start, end).join("");
  const parts = [];
  let done = 0;
  for (const { start, end, aspect } of marks.toSorted((a, b) => a.start - b.start)) {
    const from = Math.max(start, done);
    if (from >= end) continue;
    parts.push(between(done, from), h("mark", { title: `Differs in ${aspect}` }, between(from, end)));
    done = end;
  }
  return [parts, between(done)];
}
