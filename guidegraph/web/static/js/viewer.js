// The pane that shows a document's page: beside the view, or over it on a narrow screen.

import { clearFromAddress, placeQuery, showInAddress } from "./address.js";
import { copyButton } from "./clipboard.js";
import { call, fetchBlob } from "./api.js";
import { $, fill, h, latestOnly } from "./dom.js";
import { notice, problem, toast } from "./notices.js";
import { openOriginal } from "./original.js";
import { pagePicture, pageText } from "./page.js";
import { rejectButton } from "./rejections.js";
import { documentNamed, replacedBy } from "./state.js";
import { dotted, EDITIONS } from "./words.js";

const PICTURE_WIDTH = 1600;
const narrow = matchMedia("(max-width: 899px)");
const dialog = $("viewer");
const begin = latestOnly();
let shown = null;

const isPressed = (id) => $(id).getAttribute("aria-pressed") === "true";

/** `place` is a citation or a fact, or at least { document, title, page }. */
export function openViewer(place, onClose) {
  const opener = dialog.contains(document.activeElement) ? shown?.opener : document.activeElement;
  shown?.onClose?.();
  shown = { place, onClose, opener, page: place.page, version: place.version, pages: 0 };
  $("viewer-title").textContent = place.title;
  $("viewer-origin").textContent = dotted(place.publisher, place.year);
  fill($("viewer-about"), about(place, place));
  fill($("viewer-page"));
  if (!dialog.open) present();
  $("viewer-title").focus();
  turnTo(place.page);
}

/** `passage` and `span` name a quote, as they stand in an address. */
export async function openAddress({ document, page, passage, span }) {
  const entry = documentNamed(document);
  const whole = { ...entry, document, title: entry?.title ?? document, warnings: [] };
  const quoted =
    passage &&
    (await call("quote", { query: { document, passage, span } }).catch((error) => ({ error })));
  openViewer(quoted?.quote ? quoted : { ...whole, page: Number(page) || (entry?.pages ? 1 : null) });
  if (quoted?.error) toast(quoted.error.message);
}

export function closeViewer() {
  if (!shown) return;
  clearFromAddress();
  const { onClose, opener } = shown;
  shown = null;
  begin();
  dialog.close();
  onClose?.();
  opener?.focus({ preventScroll: true });
}

const present = () => (narrow.matches ? dialog.showModal() : dialog.show());

function about({ quote, fact, heading, ocr, warnings = [] }, { edition, newer_edition: newer }) {
  const replaced = newer ? replacedBy(newer) : "Check the current edition.";
  const statement =
    fact && h("div.row.fact", h("p.grow", fact.sentence), rejectButton(fact, closeViewer));
  const quoted = { tabindex: 0, role: "group", "aria-label": "The quote" };
  return [
    EDITIONS[edition] && notice("warning", EDITIONS[edition], h("p", replaced)),
    statement,
    quote && h("blockquote", quoted, heading && h("small", heading), h("p", quote)),
    ocr && h("p.trouble", "This quote was read by OCR. Check it against the page."),
    warnings.map((warning) => h("p.trouble", warning)),
  ];
}

async function turnTo(page) {
  const isLatest = begin();
  const { place, version } = shown;
  const query = { document: place.document, page, version };
  const pane = $("viewer-page");
  shown.page = page;
  showInAddress(placeQuery(place, page, page === place.page));
  showTools();
  pane.setAttribute("aria-busy", "true");
  try {
    const wantsPicture = page && !isPressed("as-text");
    const [found, picture] = await Promise.all([
      call("page", { query }),
      wantsPicture && fetchBlob("page/image", { query: { ...query, width: PICTURE_WIDTH } }),
    ]);
    const onQuotedPage = page === place.page;
    const content = picture
      ? await pagePicture(picture, found, place.boxes)
      : pageText(found, onQuotedPage ? place : {});
    if (!isLatest()) return;
    if (!shown.loaded) describe(found.source);
    showTools(found.label);
    fill(pane, content);
    revealQuote();
  } catch (error) {
    if (!isLatest()) return;
    const retry = error.status !== 404 && (() => turnTo(page));
    fill(pane, problem("This page cannot be shown", error, retry));
  }
  pane.removeAttribute("aria-busy");
}

/** As the library has it now, which may not be as it was cited. */
function describe(source) {
  Object.assign(shown, { loaded: true, pages: source.pages, version: source.version });
  $("viewer-title").textContent = source.title;
  $("viewer-origin").textContent = dotted(source.publisher, source.year, source.document);
  fill($("viewer-about"), about(shown.place, source));
}

function showTools(label) {
  const { page, pages, place } = shown;
  for (const id of ["pager", "as-text"]) $(id).hidden = !page;
  $("zoom").hidden = !page || isPressed("as-text");
  $("to-quote").hidden = !place.quote || page === place.page;
  Object.assign($("page-number"), { value: page ?? "", max: pages || "" });
  const printed = label && label !== String(page) ? ` (printed ${label})` : "";
  $("page-count").textContent = pages ? `of ${pages}${printed}` : "";
  $("previous-page").setAttribute("aria-disabled", page <= 1);
  $("next-page").setAttribute("aria-disabled", page >= pages);
}

/** Centres the highlights, or shows where they start if they do not fit. */
function revealQuote() {
  const pane = $("viewer-page");
  pane.scrollTo(0, 0);
  const marks = [...pane.querySelectorAll("mark")].map((mark) => mark.getBoundingClientRect());
  if (!marks.length) return;
  const frame = pane.getBoundingClientRect();
  const offset = (start, end, room) => {
    const first = Math.min(...marks.map((box) => box[start]));
    const size = Math.max(...marks.map((box) => box[end])) - first;
    const from = size < room ? first : marks[0][start];
    return from - frame[start] - Math.max((room - size) / 2, 16);
  };
  pane.scrollTo(
    offset("left", "right", pane.clientWidth),
    offset("top", "bottom", pane.clientHeight),
  );
}

function turnBy(step) {
  const page = shown.page + step;
  if (shown.page && page >= 1 && page <= shown.pages) turnTo(page);
}

function onToggle(id, then) {
  $(id).addEventListener("click", () => {
    $(id).setAttribute("aria-pressed", !isPressed(id));
    then();
  });
}

onToggle("as-text", () => turnTo(shown.page));
onToggle("zoom", () => {
  $("viewer-page").classList.toggle("zoomed", isPressed("zoom"));
  revealQuote();
});
$("previous-page").addEventListener("click", () => turnBy(-1));
$("next-page").addEventListener("click", () => turnBy(1));
$("pager").addEventListener("submit", (event) => {
  event.preventDefault();
  turnTo($("page-number").valueAsNumber);
});
$("to-quote").addEventListener("click", () => {
  turnTo(shown.place.page);
  $("viewer-page").focus();
});
$("original").addEventListener("click", () => {
  openOriginal(shown.place.document, shown.version, shown.page).catch((error) =>
    toast(error.message),
  );
});
$("viewer-buttons").append(
  copyButton("Copy link", () => new URL(`#library?${location.hash.split("?")[1]}`, location).href),
);
$("viewer-close").addEventListener("click", closeViewer);
dialog.addEventListener("close", () => dialog.open || closeViewer());
dialog.addEventListener("keydown", ({ key, target, altKey }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && !altKey && !target.matches("input, .zoomed")) turnBy(step);
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !document.querySelector("dialog:modal")) closeViewer();
});
narrow.addEventListener("change", () => {
  if (!dialog.open) return;
  dialog.close();
  present();
  revealQuote();
});
