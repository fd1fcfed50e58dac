// Adding files, one at a time, with what came of each.

import { stream } from "./api.js";
import { $, fill, h, icon } from "./dom.js";
import { announce, toast } from "./notices.js";
import { chooseSheet } from "./sheet.js";
import { loadDocuments, state } from "./state.js";
import { pageRuns, plural } from "./words.js";

const FAILURES_LISTED = 20;
const MEGABYTE = 1_000_000; // as the server counts it
let queue = Promise.resolve();
let unfinished = 0;

/** What could not be read, or was read less surely. */
export function readingNotes({ empty_pages: empty, ocr_pages: ocr, failed_steps: failed, warnings }) {
  return [
    empty.length > 0 && h("p.trouble", `No text could be read on ${pageRuns(empty)}.`),
    [...warnings, ...failed].map((step) => h("p.trouble", step)),
    ocr.length > 0 && h("p.muted", `OCR was used on ${pageRuns(ocr)}.`),
  ];
}

function add(files) {
  for (const file of files) {
    const item = h("li");
    $("uploads").append(item);
    enqueue(file, item, false);
  }
}

function enqueue(file, item, replace) {
  const bar = h("progress", { "aria-label": `Progress of ${file.name}`, value: 0 });
  const stage = h("p.muted", "Waiting");
  item.className = "";
  fill(item, h("div.grow", h("strong", file.name), stage, bar));
  unfinished++;
  queue = queue.then(() => send(file, item, replace, bar, stage)).finally(() => unfinished--);
}

async function send(file, item, replace, bar, stage) {
  const again = (label, replacing) =>
    h("button", { onclick: () => enqueue(file, item, replacing) }, label);
  const limit = state.session.max_upload_mb;
  if (file.size > limit * MEGABYTE) {
    return finish(
      file,
      item,
      "danger",
      h("p", `It is larger than the limit of ${limit} MB. Split it.`),
    );
  }
  stage.textContent = "Sending";
  bar.removeAttribute("value");
  try {
    const options = { query: { name: file.name, replace }, body: file };
    const { report } = await stream("documents", options, "report", ({ done }) => {
      stage.textContent = "Reading";
      if (done) bar.value = done;
    });
    finish(file, item, report.failed.length ? "danger" : "good", outcome(report));
  } catch (error) {
    if (error.status === 409)
      return finish(file, item, "warning", h("p", error.message), again("Replace", true));
    const mayPass = !error.status || error.status === 429 || error.status >= 500;
    return finish(
      file,
      item,
      "danger",
      h("p", error.message),
      mayPass && again("Try again", replace),
    );
  }
  await loadDocuments().catch((error) => toast(error.message));
}

function outcome(report) {
  const { added, updated, unchanged, duplicates, failed, documents, warnings, changes } = report;
  const single = documents.length === 1 && documents[0];
  const told = (verb, names) =>
    names.length > 0 &&
    h(
      "p",
      single && names.length === 1
        ? `${verb}: ${single.title}`
        : `${verb} ${plural(names.length, "document")}.`,
    );
  const unlisted = failed.length - FAILURES_LISTED;
  return [
    told("Added", added),
    told("Replaced", updated),
    Object.entries(changes).map(([name, summary]) => h("p", single ? "" : `${name}: `, summary)),
    unchanged.length > 0 && !documents.length && h("p", "Already in the library, and unchanged."),
    Object.values(duplicates).map((name) => h("p", `Already in the library, as ${name}.`)),
    failed.slice(0, FAILURES_LISTED).map(({ reason }) => h("p", `Not added. ${reason}`)),
    unlisted > 0 && h("p", `${plural(unlisted, "more row")} could not be added.`),
    single && readingNotes(single),
    !single && warnings.map((warning) => h("p.trouble", warning)),
  ];
}

function finish(file, item, tone, content, action) {
  function dismiss() {
    item.remove();
    $("choose-files").focus();
  }
  const text = h("div.grow", h("strong", file.name), content);
  const close = h(
    "button.quiet.square",
    { "aria-label": `Dismiss ${file.name}`, onclick: dismiss },
    icon("close"),
  );
  item.className = tone;
  fill(item, icon(tone === "good" ? "check" : "alert"), text, action, close);
  announce(text.innerText);
}

async function filesUnder(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const child of batch)
      if (!child.name.startsWith(".")) files.push(...(await filesUnder(child)));
  }
}

async function dropped({ items }) {
  const found = [...items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : item.getAsFile();
  });
  const files = (await Promise.all(found)).flat().filter(Boolean);
  if (!files.length) toast("There are no files in what you dropped.");
  add(files);
}

function onFilesDragged(type, handle) {
  window.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the page to show the file
    $("dropzone").classList.toggle("over", type === "dragover");
    if (state.session) handle?.(event.dataTransfer);
  });
}

onFilesDragged("dragover");
onFilesDragged("dragleave");
onFilesDragged("drop", (transfer) => {
  if (!$("sheet").hidden) return chooseSheet(transfer); // questions are no guideline
  if (!state.session.can_write) return;
  location.hash = "#library";
  dropped(transfer).catch(() => toast("That folder cannot be read. Use Choose files."));
});
$("choose-files").addEventListener("click", () => $("files").click());
$("files").addEventListener("change", ({ target }) => {
  add([...target.files]);
  target.value = "";
});
window.addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
