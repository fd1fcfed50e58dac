// Telling the user what happened.

import { $, fill, h, icon } from "./dom.js";
import { EDITIONS } from "./words.js";

const ICONS = { danger: "alert", warning: "alert", neutral: "none", info: "info", good: "check" };
const TOAST_MILLISECONDS = 8000;
let toastTimer;

export function notice(tone, title, ...content) {
  return h(`div.notice.${tone}`, icon(ICONS[tone]), h("div", title && h("strong", title), content));
}

export function problem(title, error, retry) {
  const again = retry && h("button", { type: "button", onclick: retry }, "Try again");
  const element = notice("danger", title, h("p", error.message), again);
  element.setAttribute("role", "alert");
  return element;
}

export const editionBadge = ({ edition }) =>
  EDITIONS[edition] && h("span.badge.warning", EDITIONS[edition]);

export function announce(text) {
  $("announcer").textContent = text;
}

export function toast(text) {
  // Everything outside an open modal dialog is covered by it, and silent.
  (document.querySelector("dialog:modal") ?? document.body).append($("toast"));
  fill($("toast"), h("p", text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill($("toast")), TOAST_MILLISECONDS);
}
