// The steps of a run: a line each while it runs, and hop by hop afterwards.

import { h } from "./dom.js";
import { titleOf } from "./state.js";
import { openAddress } from "./viewer.js";
import { dotted, pageName, plural, relationName } from "./words.js";

const NODES = {
  router: "Read the question",
  planner: "Plan",
  orchestrator: "Search",
  compress: "Choose",
  assess: "Weigh",
  direct: "Model's own knowledge",
  synthesize: "Write",
  verify: "Check",
};
const TOOLS = {
  link_entities: "Looked up the names",
  expand_neighbors: "Listed the facts about it",
  match_triples: "Looked for facts",
  find_paths: "Looked for connections",
  rank_diseases: "Matched the findings to diseases",
  search_passages: "Searched the text",
  search_pages: "Searched whole pages",
  read_page: "Read a page",
  review_medicines: "Checked the medicines",
  list_warnings: "Listed the warnings",
  list_recommendations: "Listed the recommendations",
  compare_sources: "Compared the sources",
  list_changes: "Compared the editions",
};
const PATTERN = /\(([^()]+?), ((?:[a-z]+_[a-z_]+|[a-z]+|\?)(?: \| [a-z_]+)*), ([^()]+)\)/g;

/** A search of the graph is written "(subject, relation | relation, ?)", and "#1" is a result. */
function inWords(text) {
  const facts = (_, subject, relations, object) => {
    const names = [subject, object].filter((name) => name !== "?").join(" and ");
    const kinds = relations === "?" ? "" : `: ${relations.split(" | ").map(relationName).join(", ")}`;
    return `facts about ${names.replaceAll(" | ", ", ")}${kinds}`;
  };
  const isPlanned = /^(\(|Planned: )/.test(text); // a user's own brackets stay as they are
  const plain = isPlanned ? text.replace(/^Planned: /, "").replace(PATTERN, facts) : text;
  return plain.replace(/(?:Entity)?#([1-9])\b/g, "[the result of search $1]");
}

const nodeName = ({ node }) => NODES[node] ?? node;

export function stepLine(step) {
  const text = step.node === "orchestrator" ? step.query : step.summary;
  return h("li", h("strong", nodeName(step)), " ", inWords(text));
}

export function traceView({ trace, route }) {
  const total = (field) => trace.reduce((sum, step) => sum + step[field], 0);
  const calls = total("model_calls");
  const groups = grouped(trace);
  const hops = groups.filter(isHop);
  const summary = dotted(
    route === "fast" ? "Quick" : "Thorough",
    hops.length === 1 ? "1 search" : `${hops.length} searches`,
    `${total("seconds").toFixed(1)} s of work`,
    calls && plural(calls, "model call"),
    calls && plural(total("input_tokens") + total("output_tokens"), "token"),
  );
  const items = groups.map((steps) =>
    isHop(steps) ? hop(steps, hops.indexOf(steps) + 1) : single(steps[0]),
  );
  return h("div.trace", h("p.muted", summary), h("ol", items));
}

const isHop = ([first]) => first.node === "orchestrator";

/** A hop is one channel's steps, from a search up to its next search. */
function grouped(trace) {
  const groups = [];
  const openHops = new Map();
  for (const step of trace) {
    if (step.node !== "orchestrator" && openHops.has(step.channel)) {
      openHops.get(step.channel).push(step);
      continue;
    }
    groups.push([step]);
    if (step.node === "orchestrator") openHops.set(step.channel, groups.at(-1));
  }
  return groups;
}

const single = (step) =>
  h("li", h("strong", nodeName(step)), " ", h("span.muted", inWords(step.summary)), troubles(step));

function hop(steps, number) {
  const [first, ...rest] = steps;
  const all = (field) => steps.flatMap((step) => step[field]);
  const probes = all("probes").map(({ name, results, error }) =>
    h("p.muted", `${TOOLS[name] ?? "Searched"}: `, error || plural(results, "result")),
  );
  return h(
    "li.hop",
    h("strong", `Search ${number}`),
    h("p", inWords(first.query)),
    first.bridges.length > 0 && h("p.muted", `Followed: ${first.bridges.join(", ")}`),
    probes.length ? probes : h("p.muted", first.summary),
    candidates("Kept", all("kept"), true),
    candidates("Rejected", all("rejected"), false),
    rest.at(-1)?.node === "assess" && h("p.muted", rest.at(-1).summary),
    steps.map(troubles),
  );
}

function troubles({ fallback, limit, warnings }) {
  const texts = [
    fallback && `Fell back to quoting: ${fallback}`,
    limit && `It stopped at its ${limit} limit.`,
    ...warnings,
  ];
  return texts.filter(Boolean).map((text) => h("p.trouble", text));
}

/** A trace keeps a passage's first characters, which may stop in the middle of a number. */
const opening = (text) =>
  /[.?!。]$/.test(text) && !/\d\.$/.test(text) ? text : `${text.replace(/\s+\S*$/, "")} …`;

function candidates(verdict, passages, open) {
  const items = passages.map(({ document, page, text, key }) => {
    const onclick = () => openAddress({ document, page, passage: key?.join(".") });
    const place = dotted(titleOf(document), pageName({ page }));
    return h("li", h("button.link", { onclick }, place), h("p", opening(text)));
  });
  const summary = h("summary", `${verdict}: ${plural(items.length, "passage")}`);
  return (
    items.length > 0 && h(`details.${verdict.toLowerCase()}`, { open }, summary, h("ul", items))
  );
}
