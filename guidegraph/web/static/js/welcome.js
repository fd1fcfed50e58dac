// What a new conversation shows, and what a newcomer with an empty library should do.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { state } from "./state.js";
import { plural } from "./words.js";

export function welcome(ask) {
  if (!state.documents.length) return emptyLibrary();
  const count = plural(state.documents.length, "document");
  return h(
    "div.welcome",
    h("h2", "What do your guidelines say?"),
    h("p", "Answers come from the ", h("a", { href: "#library" }, count), " in your library."),
    starters(ask),
    h(
      "ul",
      h("li", h("strong", "See it on the page"), "Select any sentence to open its source."),
      h(
        "li",
        h("strong", "Say who it is for"),
        "Age, pregnancy and other drugs can change the answer.",
      ),
      h(
        "li",
        h("strong", "Silence is not safety"),
        "When the library does not say, the answer tells you.",
      ),
    ),
    h("p", "Many questions? ", h("a", { href: "#sheet" }, "Ask a spreadsheet of them"), "."),
    !state.session.model && withoutModel(),
  );
}

function starters(ask) {
  const buttons = h("div.row.wrap.starters", { role: "group", "aria-label": "Questions to try" });
  const button = (question) => h("button", { onclick: () => ask(question) }, question);
  call("starters").then((questions) => fill(buttons, questions.map(button)), () => buttons.remove());
  return buttons;
}

const withoutModel = () =>
  h(
    "p.muted",
    "No language model is connected, so answers are quotations. One would word them for your question, work out doses and join several sources. Start the server with ",
    h("code", "--model openai:NAME"),
    " or ",
    h("code", "--model ollama:NAME"),
    ", or lend the library to your own assistant with ",
    h("code", "guidegraph mcp --config"),
    ".",
  );

export function emptyLibrary() {
  const help = state.session.can_write
    ? [
        h(
          "p",
          "Add the guidelines that you work from, such as PDFs or Word files. Then ask a question, and every sentence of the answer will open the page that it came from.",
        ),
        h("a.button.primary", { href: "#library" }, "Add guidelines"),
        h("p.muted", "Or, in a terminal: ", h("code", "guidegraph ingest FOLDER")),
      ]
    : h("p", "Your access is read-only. Ask the server's administrator to add guidelines.");
  return h("div.welcome", h("h2", "Your library is empty"), help);
}
