// A document's own file. Only a PDF is opened: anything else could run as a page of this site.

import { fetchBlob } from "./api.js";
import { addressOf, save } from "./downloads.js";

export async function openOriginal(name, version, page) {
  const file = await fetchBlob("original", { query: { document: name, version } });
  const opens = file.type === "application/pdf" && navigator.pdfViewerEnabled;
  const tab = opens && window.open(`${addressOf(file)}#page=${page}`);
  if (tab) tab.opener = null;
  else save(file, name.split("/").at(-1));
}
