// Saying that an answer is wrong.

import { call } from "./api.js";
import { field, modal } from "./dialogs.js";
import { h, icon } from "./dom.js";
import { toast } from "./notices.js";
import { state } from "./state.js";
import { dotted } from "./words.js";

const NOWHERE = "/";
const MOST_LISTED = 300;

export function wrongButton(thread, digest) {
  async function onclick() {
    const places = h(
      "select",
      { name: "place" },
      h("option", { value: "" }, "I am not sure"),
      h("option", { value: NOWHERE }, "Nowhere: the library does not say"),
      state.documents
        .slice(0, MOST_LISTED)
        .map(({ document, title, year }) => h("option", { value: document }, dotted(title, year))),
    );
    const sent = await modal({
      title: "This answer is wrong",
      content: [
        h("p.muted", "The question is kept with this conversation, so that whoever runs the library can check it. Every field is optional."),
        field("What is wrong with it?", { name: "note", maxlength: 1000 }),
        field("A few words that a right answer would hold", { name: "words", maxlength: 200, placeholder: "500 mg" }),
        h("label.field", "Where is the right answer?", places),
      ],
      action: "Report it",
      submit({ note, words, place }) {
        const unanswerable = place.value === NOWHERE;
        const document = (!unanswerable && place.value) || null;
        const json = { thread, digest, note: note.value, should_say: words.value, document, unanswerable };
        return call("ask/wrong", { json });
      },
    });
    if (sent) toast("Reported. Thank you.");
  }
  return h("button.quiet", { onclick }, icon("alert"), "This answer is wrong");
}
