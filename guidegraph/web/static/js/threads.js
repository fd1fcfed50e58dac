// The list of earlier conversations.

import { call } from "./api.js";
import { modal } from "./dialogs.js";
import { $, fill, h, icon, latestOnly } from "./dom.js";
import { announce } from "./notices.js";
import { dotted, plural } from "./words.js";

const AT_FIRST = 50;
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const begin = latestOnly();
let openId = "";

export function showThreads(currentId) {
  if (currentId !== openId) expand(false);
  openId = currentId;
  load();
}

async function load() {
  const isLatest = begin();
  const words = $("thread-search").value.trim();
  try {
    const threads = await (words ? call("conversations", { json: { words } }) : call("threads"));
    if (!isLatest()) return;
    $("thread-search").hidden = !words && !threads.length && document.activeElement !== $("thread-search");
    if (words && !threads.length) note("No conversation has those words.");
    else list(threads, openId, AT_FIRST);
  } catch {
    if (!$("thread-list").querySelector("a")) note("Earlier conversations cannot be loaded now.");
  }
}

const note = (text) => fill($("thread-list"), h("li.muted.note", text));

function list(threads, currentId, limit) {
  if (!threads.length) return note("Your conversations will be listed here.");
  const more = () => {
    list(threads, currentId, limit + AT_FIRST);
    $("thread-list").children[limit].firstChild.focus();
  };
  fill(
    $("thread-list"),
    threads.slice(0, limit).map((thread) => item(thread, thread.id === currentId)),
    threads.length > limit && h("li", h("button.quiet", { onclick: more }, "Show older")),
  );
}

function item(thread, isCurrent) {
  const about = dotted(
    when.format(new Date(thread.updated)),
    thread.turns > 1 && plural(thread.turns, "question"),
  );
  const link = { href: `#ask/${encodeURIComponent(thread.id)}`, "aria-current": String(isCurrent) };
  const button = {
    "aria-label": `Delete: ${thread.title.slice(0, 80)}`,
    onclick: () => remove(thread),
  };
  return h(
    "li",
    h("a", link, h("span", thread.title), h("small", about)),
    h("button.quiet.square", button, icon("trash")),
  );
}

async function remove({ id, title }) {
  const deleted = await modal({
    title: "Delete this conversation?",
    content: [
      h("p.excerpt", title),
      h("p.muted", "Its questions and answers are erased for good."),
    ],
    action: "Delete",
    danger: true,
    submit: () => call(`threads/${encodeURIComponent(id)}`, { method: "DELETE" }),
  });
  if (!deleted) return;
  announce("Conversation deleted");
  $("new-thread").focus();
  document.dispatchEvent(new CustomEvent("thread-deleted", { detail: id }));
}

function expand(open) {
  $("threads").classList.toggle("open", open);
  $("threads-toggle").setAttribute("aria-expanded", open);
}

$("thread-search").addEventListener("input", load);
$("thread-list").addEventListener("click", ({ target }) => target.closest("a") && expand(false));
$("threads-toggle").addEventListener("click", () =>
  expand(!$("threads").classList.contains("open")),
);
