// A document's own file. Only a PDF is opened: anything else could run as a page of this site.

import { fetchBlob } from "./api.js";
import { h } from "./dom.js";

const KEPT_MILLISECONDS = 10 * 60_000;

export async function openOriginal(name, version, page) {
  const file = await fetchBlob("original", { query: { document: name, version } });
  const isPdf = file.type === "application/pdf";
  const address = URL.createObjectURL(
    isPdf ? file : new Blob([file], { type: "application/octet-stream" }),
  );
  setTimeout(() => URL.revokeObjectURL(address), KEPT_MILLISECONDS);
  const tab = isPdf && navigator.pdfViewerEnabled && window.open(`${address}#page=${page}`);
  if (tab) tab.opener = null;
  else h("a", { href: address, download: name.split("/").at(-1) }).click();
}
