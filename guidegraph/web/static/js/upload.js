// Adding files, one at a time, with what came of each.

import { stream } from "./api.js";
import { $, fill, h, icon } from "./dom.js";
import { announce, toast } from "./notices.js";
import { chooseSheet } from "./sheet.js";
import { documentNamed, loadDocuments, state } from "./state.js";
import { dotted, pageRuns, plural } from "./words.js";

const FAILURES_LISTED = 20;
const SETTLING_MILLISECONDS = 1500;
const MEGABYTE = 1_000_000; // as the server counts it
let queue = Promise.resolve();
const unfinished = new Set(); // what cancels each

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
  const stopper = new AbortController();
  const onclick = () => stopper.abort();
  const cancel = h("button.quiet", { "aria-label": `Cancel ${file.name}`, onclick }, "Cancel");
  stopper.signal.addEventListener("abort", () => {
    finish(file, item, "warning", h("p", "Cancelled. If it had just been read, it is in the list below."));
    unfinished.delete(stopper);
    summarize();
    setTimeout(() => loadDocuments().catch(() => {}), SETTLING_MILLISECONDS);
  });
  item.className = "";
  fill(item, h("div.grow", h("strong", file.name), stage, bar), cancel);
  unfinished.add(stopper);
  summarize();
  queue = queue
    .then(() => stopper.signal.aborted || send(file, item, replace, bar, stage, stopper.signal))
    .finally(() => unfinished.delete(stopper) && summarize());
}

function summarize() {
  const count = (selector) => $("uploads").querySelectorAll(selector).length;
  const [good, others] = [count("li.good"), count("li.warning, li.danger")];
  $("uploads-bar").hidden = count("li") < 2;
  $("uploads-summary").textContent = dotted(
    good && `${good} done`,
    others && `${others} not added`,
    unfinished.size && `${unfinished.size} to go`,
  );
  $("cancel-uploads").hidden = !unfinished.size;
  $("clear-uploads").hidden = !good && !others;
}

function offerToReplace(file, item, button) {
  const { title, publisher, year } = documentNamed(file.name) ?? { title: file.name };
  const what = `“${title}”${publisher || year ? ` (${dotted(publisher, year)})` : ""}`;
  const text = `${what} already has this name. Replacing removes that version for good; your corrections to it stay.`;
  finish(file, item, "warning", h("p", text), button);
}

async function send(file, item, replace, bar, stage, signal) {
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
    const options = { query: { name: file.name, replace, cancellable: true }, body: file, signal };
    const { report } = await stream("documents", options, "report", ({ done }) => {
      stage.textContent = "Reading";
      if (done) bar.value = done;
    });
    finish(file, item, report.failed.length ? "danger" : "good", outcome(report));
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 409) {
      await loadDocuments().catch(() => {}); // someone else may have added it
      return offerToReplace(file, item, again("Replace", true));
    }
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
    summarize();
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
$("cancel-uploads").addEventListener("click", () => [...unfinished].forEach((each) => each.abort()));
$("clear-uploads").addEventListener("click", () => {
  for (const item of $("uploads").querySelectorAll("li:is(.good, .warning, .danger)")) item.remove();
  summarize();
  $("choose-files").focus();
});
window.addEventListener("beforeunload", (event) => unfinished.size && event.preventDefault());
