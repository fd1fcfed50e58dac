// A modal form, which stays open with the reason if its action fails.

import { fill, h } from "./dom.js";
import { problem } from "./notices.js";

let opened = 0;

/** Resolves to whether `submit`, which is given the form's fields, was carried out. */
export function modal({ title, content, action, submit, danger = false, required = false }) {
  const id = `modal-${++opened}`;
  const failure = h("div");
  const confirm = h(`button.${danger ? "destructive" : "primary"}`, action);
  const cancel =
    !required &&
    h("button", { type: "button", autofocus: danger, onclick: () => busy || dialog.close() }, "Cancel");
  let busy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    try {
      await submit(event.target.elements);
      dialog.close("done");
    } catch (error) {
      fill(failure, problem("", error));
    }
    setBusy(false);
  }

  /** What has been sent cannot be taken back, so meanwhile it cannot be cancelled. */
  function setBusy(now) {
    busy = now;
    for (const button of [cancel, confirm]) if (button) button.ariaDisabled = now || null;
  }

  const buttons = h("div.row.end", cancel, confirm);
  const form = h("form", { onsubmit }, h("h2", { id }, title), content, failure, buttons);
  const dialog = h("dialog.modal", { "aria-labelledby": id }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      const done = dialog.returnValue === "done";
      if ((required || busy) && !done) return dialog.showModal();
      dialog.remove();
      resolve(done);
    });
  });
}

export const field = (label, attributes) =>
  h("label.field", label, h("input", { autocomplete: "off", ...attributes }));
