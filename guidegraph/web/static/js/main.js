// Starts the page, and shows the view that the address names.

import { placeInAddress, viewPart } from "./address.js";
import { showAdvice } from "./advice.js";
import { showConversation } from "./ask.js";
import { $, fill } from "./dom.js";
import { showGraph } from "./graph.js";
import { showLibrary } from "./library.js";
import { problem, toast } from "./notices.js";
import { showReview } from "./review.js";
import { showSheet } from "./sheet.js";
import { loadState, state } from "./state.js";
import { signOut, storedToken } from "./token.js";
import { closeViewer, openAddress } from "./viewer.js";
import { dotted } from "./words.js";

const VIEWS = {
  ask: showConversation,
  sheet: showSheet,
  review: showReview,
  advice: showAdvice,
  graph: showGraph,
  library: showLibrary,
};

function route(event) {
  const place = placeInAddress();
  const views = event && [event.oldURL, event.newURL].map((url) => viewPart(url) || "#ask");
  closeViewer();
  // Back from a page only closes it, and leaves the view as it was.
  if (!views || views[0] !== views[1] || !`${event.oldURL}${event.newURL}`.includes("?document=")) showView(event);
  if (place) openAddress(place);
}

function showView(event) {
  const [wanted, ...rest] = viewPart().slice(1).split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "ask";
  $("skip").hidden = name !== "ask";
  for (const view of Object.keys(VIEWS)) $(view).hidden = view !== name;
  const current = $(`to-${name}`) ?? $("to-ask"); // a spreadsheet is a way to ask
  for (const link of current.parentNode.children)
    link.setAttribute("aria-current", link === current ? "page" : "false");
  document.title = dotted(current.firstChild.textContent, "guidegraph");
  if (event) $(`${name}-title`).focus({ preventScroll: true });
  VIEWS[name](rest.join("/"));
}

function showSession() {
  const { name, can_write: canWrite, model } = state.session;
  $("about").textContent = dotted(
    model ? `Model: ${model}` : "No language model: answers are quotations",
    storedToken() && name,
    !canWrite && "read-only",
  );
  $("sign-out").hidden = !storedToken();
}

async function start() {
  try {
    await loadState();
  } catch (error) {
    fill($("start-problem"), problem("The library cannot be opened", error, start)).hidden = false;
    return;
  }
  $("start-problem").hidden = true;
  window.addEventListener("hashchange", route);
  document.addEventListener("signed-in", () => loadState().catch((error) => toast(error.message)));
  // A newcomer may have filled the library from a terminal.
  window.addEventListener("focus", () => state.documents.length || showLibrary());
  route();
}

document.addEventListener("library-changed", showSession);
$("sign-out").addEventListener("click", signOut);
$("skip").addEventListener("click", () => $("question").focus());
start();
