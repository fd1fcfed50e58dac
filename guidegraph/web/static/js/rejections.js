// Rejecting a wrong fact, and taking that back.

import { call } from "./api.js";
import { modal } from "./dialogs.js";
import { $, fill, h } from "./dom.js";
import { toast } from "./notices.js";
import { state, titleOf } from "./state.js";
import { plural } from "./words.js";

const address = (id) => `rejections/${encodeURIComponent(id)}`;

function changed(message) {
  toast(message);
  document.dispatchEvent(new Event("facts-changed"));
}

export function rejectButton(fact, onRejected) {
  async function onclick() {
    const hidden = await call(address(fact.id)).catch((error) => void toast(error.message));
    if (!hidden) return;
    const places = hidden.map(({ sentence, page }) => h("li", sentence, page && ` (page ${page})`));
    const rejected = await modal({
      title: "Reject this fact?",
      content: [
        h("p.excerpt", fact.sentence),
        places.length > 1 && h("p", `Its document says so in ${places.length} places. All will go:`),
        places.length > 1 && h("ul", places),
        h(
          "p.muted",
          "It leaves the graph for everyone who uses this library. Its passage can still be found and quoted. You can restore it under Graph.",
        ),
      ],
      action: "Reject",
      danger: true,
      submit: () => call(address(fact.id), { method: "PUT" }),
    });
    if (!rejected) return;
    onRejected();
    changed("Fact rejected.");
  }
  return state.session.can_write && h("button", { onclick }, "Reject fact");
}

export async function showRejections() {
  const rejections = await call("rejections");
  const summary = h("summary", plural(rejections.length, "rejected fact"));
  const open = Boolean($("rejections").firstChild?.open);
  fill(
    $("rejections"),
    rejections.length > 0 &&
      h("details.rejections", { open }, summary, h("ul", rejections.map(row))),
  );
}

function row({ id, document, sentence }) {
  async function onclick() {
    try {
      await call(address(id), { method: "DELETE" });
      $("entity").focus({ preventScroll: true });
      changed("Fact restored.");
    } catch (error) {
      toast(error.message);
    }
  }
  const restore =
    state.session.can_write &&
    h("button", { "aria-label": `Restore: ${sentence}`, onclick }, "Restore");
  return h("li.row", h("div.grow", h("p", sentence), h("p.muted", titleOf(document))), restore);
}
