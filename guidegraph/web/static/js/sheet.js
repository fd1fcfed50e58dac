// A spreadsheet of questions: asked a row at a time, and saved with its answers.

import { call } from "./api.js";
import { modal } from "./dialogs.js";
import { $, fill, h } from "./dom.js";
import { sheetButtons } from "./downloads.js";
import { announce, problem, toast } from "./notices.js";
import { chosenSources } from "./sources.js";
import { state } from "./state.js";
import { plural } from "./words.js";

const MEGABYTE = 1_000_000; // as the server counts it
const BUSY_MILLISECONDS = 2000;
const FAILURES_IN_A_ROW = 3; // then the fault is the server's, and not the rows'
const STATUSES = {
  answered: ["good", "Answered"],
  partial: ["warning", "Partial"],
  not_found: ["neutral", "Not found"],
  skipped: ["neutral", "Skipped"],
  error: ["danger", "Error"],
};
const fields = $("sheet-form").elements;
let stopper = null;
let unsaved = false;

export function showSheet() {
  const { max_sheet_mb: megabytes, max_sheet_rows: rows } = state.session;
  $("sheet-limits").textContent =
    `CSV, XLSX, or text with a question on each line; up to ${plural(rows, "row")} and ${megabytes} MB.`;
}

export function chooseSheet({ files }) {
  if (files.length === 1) fields.file.files = files;
  else toast("Drop one file of questions.");
}

async function open(file, column) {
  const limit = state.session.max_sheet_mb;
  if (file.size > limit * MEGABYTE)
    throw new Error(`${file.name} is larger than the limit of ${limit} MB. Split it.`);
  // A copy, since the file may be edited while its rows are asked.
  const body = new Blob([await file.arrayBuffer()]);
  const rows = await call("sheet", { query: { name: file.name, column }, body });
  const documents = chosenSources();
  return { name: file.name, column, body, rows, options: documents.length ? { documents } : {} };
}

function show(sheet) {
  const { name, column, body, rows } = sheet;
  for (const row of rows) row.item = showRow(row, h("li"));
  async function answered() {
    const file = await base64(body);
    unsaved = false;
    return { name, column, file, outcomes: rows.map(({ outcome }) => outcome) };
  }
  const saving = sheetButtons("sheet", answered, `${name.replace(/\.[^.]*$/, "")}-answers`);
  fill(
    $("sheet-results"),
    h(
      "div.row.wrap.results-bar",
      h("h2.grow", { id: "sheet-summary" }),
      h("button", { id: "sheet-stop", onclick: () => stopper?.abort() }, "Stop"),
      h("button", { id: "sheet-continue", onclick: () => run(sheet) }, "Continue"),
      h("div.row.actions", saving),
    ),
    h("progress", { id: "sheet-progress", max: rows.length, "aria-label": "Rows done" }),
    h("div", { id: "sheet-problem" }),
    h("ol.advice-list.sheet-rows", rows.map(({ item }) => item)),
  );
}

function showRow({ question, outcome: { status, answer, sources } }, item) {
  const [tone, name] = STATUSES[status] ?? ["neutral", "Waiting"];
  const summary = h("summary", h(`span.badge.${tone}`, name), " ", question);
  return fill(item, h("details", summary, h("p.words", answer), h("p.words.muted", sources)));
}

const isOpen = ({ outcome, failed }) => !outcome.status || failed;

function showProgress({ rows }) {
  const done = rows.filter(({ outcome }) => outcome.status).length;
  const errors = rows.filter(({ outcome }) => outcome.status === "error").length;
  $("sheet-summary").textContent =
    `${done} of ${plural(rows.length, "row")} done` + (errors ? `, ${plural(errors, "error")}` : "");
  $("sheet-progress").value = done;
  $("sheet-stop").hidden = !stopper;
  $("sheet-continue").hidden = Boolean(stopper) || !rows.some(isOpen);
  fields.start.ariaDisabled = stopper && "true";
}

async function run(sheet) {
  const { signal } = (stopper = new AbortController());
  fill($("sheet-problem"));
  showProgress(sheet);
  $("sheet-stop").focus();
  let failures = 0;
  // Rows that failed come last, so that they hold up no other.
  for (const row of sheet.rows.filter(isOpen).sort((a, b) => !!a.failed - !!b.failed)) {
    try {
      row.outcome = await askRow({ question: row.question, ...sheet.options }, signal);
      row.failed = false;
      failures = 0;
      unsaved = true;
    } catch (error) {
      if (signal.aborted) break;
      const isRowsFault = [400, 413, 422].includes(error.status);
      row.outcome = { status: "error", answer: error.message };
      row.failed = !isRowsFault;
      if (row.failed && ++failures === FAILURES_IN_A_ROW)
        fill($("sheet-problem"), problem("Stopped. The answers so far are kept", error));
    }
    showRow(row, row.item);
    showProgress(sheet);
    if (failures === FAILURES_IN_A_ROW) break;
  }
  const hadFocus = document.activeElement === $("sheet-stop");
  stopper = null;
  showProgress(sheet);
  if (hadFocus) $("sheet-results").focus({ preventScroll: true });
  announce($("sheet-summary").textContent);
}

async function askRow(json, signal) {
  for (;;) {
    try {
      return await call("sheet/row", { json, signal });
    } catch (error) {
      if (error.status !== 429) throw error;
      await new Promise((resolve) => setTimeout(resolve, BUSY_MILLISECONDS));
    }
  }
}

const mayDiscard = () =>
  modal({
    title: "Discard the answers on this page?",
    content: h("p", "They have not been saved."),
    action: "Discard",
    danger: true,
    submit() {},
  });

const base64 = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

$("sheet-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (fields.start.ariaDisabled || (unsaved && !(await mayDiscard()))) return;
  fields.start.ariaDisabled = "true";
  fill($("sheet-refusal"));
  try {
    const sheet = await open(fields.file.files[0], fields.column.value.trim() || null);
    unsaved = false;
    show(sheet);
    run(sheet);
  } catch (error) {
    fields.start.ariaDisabled = null;
    fill($("sheet-refusal"), problem("This file cannot be used", error));
  }
});
window.addEventListener("beforeunload", (event) => (stopper || unsaved) && event.preventDefault());
