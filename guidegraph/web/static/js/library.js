// The list of documents, and correcting or removing one.

import { call } from "./api.js";
import { field, modal } from "./dialogs.js";
import { $, fill, h } from "./dom.js";
import { editionBadge, toast } from "./notices.js";
import { documentsMatching, loadDocuments, replacedBy, state } from "./state.js";
import { readingNotes } from "./upload.js";
import { closeViewer, openViewer } from "./viewer.js";
import { dotted, plural } from "./words.js";

const MOST_LISTED = 200;

export const showLibrary = () => loadDocuments().catch((error) => toast(error.message));

function render() {
  const { documents, session } = state;
  const pages = documents.reduce((sum, entry) => sum + entry.pages, 0);
  const empty = session.can_write
    ? "It is empty. Add the guidelines that you want answers from."
    : "It is empty. Ask the server's administrator to add guidelines.";
  $("library-summary").textContent = documents.length
    ? dotted(plural(documents.length, "document"), pages && plural(pages, "page"))
    : empty;
  $("dropzone").hidden = !session.can_write;
  $("formats").textContent = `${session.formats}. Up to ${session.max_upload_mb} MB each.`;
  $("document-filter").hidden = !documents.length;

  const matching = documentsMatching($("document-filter").value);
  const focused =
    $("documents").contains(document.activeElement) && document.activeElement.dataset.key;
  fill($("documents"), matching.slice(0, MOST_LISTED).map(row));
  if (focused) {
    const buttons = [...$("documents").querySelectorAll("button")];
    (buttons.find((button) => button.dataset.key === focused) ?? $("library-title")).focus();
  }
  const unlisted = matching.length - MOST_LISTED;
  $("documents-note").textContent =
    (unlisted > 0 && `${plural(unlisted, "more document")}. Filter to find them.`) ||
    (documents.length > 0 && !matching.length ? "No document matches." : "");
}

function row(entry) {
  const { title, publisher, year, pages, newer_edition: newer } = entry;
  const button = (style, name, text, onclick) => {
    const label = name === text ? `${name} ${title}` : null;
    return h(
      `button.${style}`,
      { "data-key": `${name} ${entry.document}`, "aria-label": label, onclick },
      text,
    );
  };
  const open = () => openViewer({ ...entry, page: pages ? 1 : null });
  return h(
    "li",
    h(
      "div.grow",
      h("p", button("link.title", "", title, open), " ", editionBadge(entry)),
      h("p.muted", dotted(publisher, year, pages && plural(pages, "page"), entry.document)),
      newer && h("p.muted", replacedBy(newer)),
      readingNotes(entry),
    ),
    state.session.can_write &&
      h(
        "div.row",
        button("quiet", "Edit", "Edit", () => edit(entry)),
        button("quiet", "Remove", "Remove", () => remove(entry)),
      ),
  );
}

async function edit(entry) {
  const before = { ...entry, year: entry.year ?? 0, superseded: entry.edition === "superseded" };
  const superseded = h("input", {
    name: "superseded",
    type: "checkbox",
    checked: before.superseded,
  });
  const explanation = h("small.muted", "It is searched only when you choose it as a source.");
  const saved = await modal({
    title: "Correct this document",
    content: [
      h("p.muted", entry.document),
      field("Title", { name: "title", value: entry.title, required: true }),
      field("Publisher", { name: "publisher", value: entry.publisher }),
      field("Year", {
        name: "year",
        type: "number",
        min: 1800,
        max: 2200,
        value: entry.year,
      }),
      h("label.check", superseded, h("span", "Superseded", explanation)),
    ],
    action: "Save",
    submit(fields) {
      const after = {
        title: fields.title.value.trim(),
        publisher: fields.publisher.value.trim(),
        year: fields.year.valueAsNumber || 0,
        superseded: superseded.checked,
      };
      if (!after.title) throw new Error("A title cannot be blank. Type one, or cancel.");
      // Only what changed, so that the rest is detected afresh from a later version.
      const json = Object.fromEntries(
        Object.entries(after).filter(([name, value]) => value !== before[name]),
      );
      return call("documents", { method: "PATCH", query: { document: entry.document }, json });
    },
  });
  if (saved) changed("Saved.");
}

async function remove(entry) {
  const removed = await modal({
    title: "Remove this document?",
    content: [
      h("p.excerpt", entry.title),
      h(
        "p.muted",
        `${entry.document} leaves the library with its facts. Earlier answers can no longer open its pages.`,
      ),
    ],
    action: "Remove",
    danger: true,
    submit: () => call("documents", { method: "DELETE", query: { document: entry.document } }),
  });
  if (removed) changed(`Removed ${entry.title}.`);
}

function changed(message) {
  closeViewer();
  toast(message);
  showLibrary();
}

$("document-filter").addEventListener("input", render);
document.addEventListener("library-changed", render);
