// One answer: its status, its sentences, its sources.

import { copyButton } from "./clipboard.js";
import { wrongButton } from "./complaint.js";
import { h, icon } from "./dom.js";
import { recordButton } from "./downloads.js";
import { editionBadge, notice } from "./notices.js";
import { traceView } from "./trace.js";
import { openViewer } from "./viewer.js";
import { dotted, pageName } from "./words.js";

const STATUSES = {
  answered: ["good", "check", "Answered from your library"],
  partial: ["warning", "alert", "Only partly answered"],
  closest: ["warning", "alert", "Closest passages"],
  not_found: ["neutral", "none", "Not found in your library"],
  unsearched: ["neutral", "info", "Not looked up"],
};
const MAY_NOT_ANSWER = "These passages may not answer the question.";
// A line never breaks between a figure and its unit.
const BEFORE_UNIT = /(\d) (?=(?:[mµμnk]?g|mcg|m[lL]|mmol|mmHg|IU|units?)\b)/g;
const TAGS = {
  paragraph: "p",
  list: "ul",
  item: "li",
  header: "th",
  cell: "td",
  strong: "strong",
  emphasis: "em",
};

function statusOf({ status, text, missing }) {
  if (status === "partial" && text.includes(MAY_NOT_ANSWER)) return STATUSES.closest;
  return STATUSES[status === "not_found" && !missing.length ? "unsearched" : status];
}

export function answerCard({ answer, body, changes, plain, patient, digest }, asked) {
  const [tone, symbol, status] = statusOf(answer);
  const sources = [...answer.citations, ...answer.closest];
  const cited = new Map(sources.map((citation) => [citation.number, citation]));
  const outdated = answer.citations.filter(({ edition }) => edition !== "current");
  const warnings = answer.warnings.filter((warning) => !plain.includes(warning));
  const card = h(`section.answer.${tone}`, { "aria-label": status, role: "group" });

  function open(number) {
    const onClose = () => markOpen(card, null);
    openViewer(cited.get(number), onClose);
    markOpen(card, number);
  }

  function build({ kind, text, citation, children }) {
    const content = children.map(build);
    const onclick = (event) => {
      event.stopPropagation(); // a mark stands inside its row
      open(citation);
    };
    const unlessSelecting = (event) => getSelection().isCollapsed && onclick(event);
    switch (kind) {
      case "text":
        return text.replace(BEFORE_UNIT, "$1\u00a0");
      case "emergency":
        return notice("danger", "Emergency", h("p", content));
      case "background":
        return h("p.background", content);
      case "sentence":
        return h("span.sentence", { "data-citation": citation, onclick: unlessSelecting }, content);
      case "table":
        return h("div.quoted-table", { tabindex: 0 }, h("table", h("tbody", content)));
      case "row":
        if (children.every((cell) => !cell.children.length)) return "";
        return h("tr", { "data-citation": citation, onclick: unlessSelecting }, content);
      case "mark":
        return mark(cited.get(citation), onclick);
      default:
        return h(TAGS[kind], content);
    }
  }

  const isEmergency = ({ kind }) => kind === "emergency";
  const understood = answer.question.replace(/\s/g, "") !== asked.replace(/\s/g, "");
  const parts = [
    body.filter(isEmergency).map((node) => h("div.emergency", build(node))),
    h("p.status", icon(symbol), status),
    understood && h("p.muted", `Understood as: ${answer.question}`),
    patient && h("p.patient", h("strong", "Patient, as understood: "), patient),
    changes.length > 0 && notice("warning", "Its sources have changed", lines(changes)),
    outdated.length > 0 && outdatedNotice(outdated),
    h("div.prose", body.filter((node) => !isEmergency(node)).map(build)),
    warnings.length > 0 && notice("info", "", lines(warnings)),
    answer.closest.length > 0 && h("p.muted", "Closest sources"),
    cited.size > 0 &&
      h(
        "ol.references",
        { "aria-label": "Sources" },
        sources.map((c) => reference(c, open)),
      ),
    actions(answer, plain, digest),
  ];
  card.append(...parts.flat().filter(Boolean));
  return card;
}

const lines = (texts) => texts.map((text) => h("p", text));

function outdatedNotice(citations) {
  const marks = citations.map(({ number }) => `[${number}]`).join(" ");
  const advice = `${marks}: check the current edition before you act on this.`;
  return notice("warning", "This answer cites an older edition", h("p", advice));
}

function mark(citation, onclick) {
  const { number, title, edition } = citation;
  const label = `Source ${number}: ${[title, pageName(citation)].filter(Boolean).join(", ")}`;
  const attributes = { "aria-label": label, title: label, "data-citation": number, onclick };
  return h(`button.mark.${edition}`, attributes, String(number));
}

function reference(citation, open) {
  const { number, title, publisher, year, edition, ocr } = citation;
  const about = dotted(publisher, year, pageName(citation), ocr && "read by OCR");
  return h(
    "li",
    h(
      "button",
      { "data-citation": number, onclick: () => open(number) },
      h(`span.mark.${edition}`, String(number)),
      h("span", h("span.title", title), " ", h("span.muted", about), " ", editionBadge(citation)),
    ),
  );
}

function markOpen(card, number) {
  for (const element of card.querySelectorAll("[data-citation]")) {
    element.classList.toggle("open", Number(element.dataset.citation) === number);
  }
}

function actions(answer, plain, digest) {
  const trace = h("div", { hidden: true });
  function toggle({ currentTarget }) {
    if (!trace.firstChild) trace.append(traceView(answer));
    trace.hidden = !trace.hidden;
    currentTarget.setAttribute("aria-expanded", !trace.hidden);
    if (!trace.hidden) currentTarget.scrollIntoView();
  }
  const how = { "aria-expanded": "false", onclick: toggle };
  const bar = h(
    "div.row.wrap.actions",
    copyButton("Copy with references", () => plain),
    recordButton("ask", { thread: answer.thread, digest }, "answer"),
    wrongButton(answer.thread, digest),
    h("button.quiet.disclosure", how, icon("right"), "How this was found"),
  );
  return [bar, trace];
}
