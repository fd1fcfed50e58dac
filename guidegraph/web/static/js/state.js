// What every view knows. A change is announced by an event on the document.

import { call } from "./api.js";

export const state = { session: null, documents: [] };

export async function loadState() {
  state.session = await call("session");
  await loadDocuments();
}

export async function loadDocuments() {
  const documents = await call("documents");
  state.documents = documents.sort((a, b) => a.title.localeCompare(b.title));
  document.dispatchEvent(new Event("library-changed"));
}

export const documentNamed = (name) => state.documents.find((entry) => entry.document === name);

export const titleOf = (name) => documentNamed(name)?.title ?? name;

/** Editions share a title, so the year tells them apart. */
export function replacedBy(name) {
  const year = documentNamed(name)?.year;
  return `Replaced by ${titleOf(name)}${year ? ` (${year})` : ""}.`;
}

export function documentsMatching(text) {
  const words = text.toLowerCase().split(/\s+/);
  return state.documents.filter(({ title, publisher, year, document }) => {
    const about = [title, publisher, year, document].join(" ").toLowerCase();
    return words.every((word) => about.includes(word));
  });
}
