// One answer: its status, its sentences, its sources.

import { h, icon } from "./dom.js";
import { editionBadge, notice, toast } from "./notices.js";
import { traceView } from "./trace.js";
import { openViewer } from "./viewer.js";
import { dotted, pageName } from "./words.js";

const STATUSES = {
  answered: ["good", "check", "Answered from your library"],
  partial: ["warning", "alert", "Only partly answered"],
  not_found: ["neutral", "none", "Not found in your library"],
};
// A line never breaks between a figure and its unit.
const BEFORE_UNIT = /(\d) (?=(?:[mµμnk]?g|mcg|m[lL]|mmol|mmHg|IU|units?)\b)/g;
const TAGS = { paragraph: "p", list: "ul", item: "li", strong: "strong", emphasis: "em" };

export function answerCard({ answer, body, changes, plain }, asked) {
  const [tone, symbol, status] = STATUSES[answer.status];
  const cited = new Map(answer.citations.map((citation) => [citation.number, citation]));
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
    const onclick = () => open(citation);
    switch (kind) {
      case "text":
        return text.replace(BEFORE_UNIT, "$1\u00a0");
      case "emergency":
        return notice("danger", "Emergency", h("p", content));
      case "background":
        return h("p.background", content);
      case "sentence": {
        const unlessSelecting = () => getSelection().isCollapsed && onclick();
        return h("span.sentence", { "data-citation": citation, onclick: unlessSelecting }, content);
      }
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
    changes.length > 0 && notice("warning", "Its sources have changed", lines(changes)),
    outdated.length > 0 && outdatedNotice(outdated),
    h("div.prose", body.filter((node) => !isEmergency(node)).map(build)),
    warnings.length > 0 && notice("info", "", lines(warnings)),
    cited.size > 0 &&
      h(
        "ol.references",
        { "aria-label": "Sources" },
        answer.citations.map((c) => reference(c, open)),
      ),
    actions(answer, plain),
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

function actions(answer, plain) {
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
    h("button.quiet", { onclick: () => copy(plain) }, icon("copy"), "Copy with references"),
    h("button.quiet.disclosure", how, icon("right"), "How this was found"),
  );
  return [bar, trace];
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page served over plain HTTP has no clipboard object.
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", write);
    if (!copied) return toast("The browser refused to copy. Select the answer and copy it.");
  }
  toast("Copied, with its references.");
}
