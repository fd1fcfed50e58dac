// Saving a file that the server makes.

import { fetchBlob } from "./api.js";
import { h } from "./dom.js";
import { announce, toast } from "./notices.js";

const KEPT_MILLISECONDS = 10 * 60_000;

export function addressOf(file) {
  const address = URL.createObjectURL(file);
  setTimeout(() => URL.revokeObjectURL(address), KEPT_MILLISECONDS);
  return address;
}

/** Never under its own type, or the file could run as a page of this site. */
export function save(file, name) {
  const address = addressOf(new Blob([file], { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
}

/** `ask` gives the body for the route `path`/file. The file's name ends with today's date. */
function saveButton(label, path, ask, name, format) {
  const button = h("button.quiet", { type: "button", onclick }, label);
  async function onclick() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    announce("Making the file");
    try {
      const file = await fetchBlob(`${path}/file`, { query: { format }, json: await ask() });
      save(file, `${name}-${new Date().toLocaleDateString("sv")}.${format}`);
    } catch (error) {
      toast(error.message);
    }
    button.ariaDisabled = null;
  }
  return button;
}

export const recordButton = (path, asked, name) =>
  saveButton("Save a record", path, () => asked, name, "html");

export const sheetButtons = (path, ask, name) =>
  ["xlsx", "csv"].map((format) =>
    saveButton(`Save ${format.toUpperCase()}`, path, ask, name, format),
  );
