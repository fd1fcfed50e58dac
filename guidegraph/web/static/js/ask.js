// A conversation: its turns, and the box to ask in.

import { answerCard } from "./answer.js";
import { call, stream } from "./api.js";
import { $, fill, h } from "./dom.js";
import { announce, notice, problem } from "./notices.js";
import { chosenSources } from "./sources.js";
import { state } from "./state.js";
import { showThreads } from "./threads.js";
import { stepLine } from "./trace.js";
import { welcome } from "./welcome.js";
import { plural } from "./words.js";

const MODE_KEY = "guidegraph-mode";
const DOUBLE_CLICK_MILLISECONDS = 500;
const STOPPING_MILLISECONDS = 500;
const hasKeyboard = matchMedia("(pointer: fine)");
// Conversations with a question running, by id: leaving one does not stop it.
const running = new Map();
let current = conversation("");

function conversation(id) {
  return { id, turns: h("div.turns"), stopper: null };
}

/** `address` is a conversation's id as it stands in the address, or empty for a new one. */
export function showConversation(address) {
  const id = new URLSearchParams(`id=${address}`).get("id");
  if (!id || id !== current.id) {
    current = running.get(id) ?? conversation(id);
    if (id && !current.stopper) load(current);
  }
  refresh();
  showThreads(id);
  if (!id && hasKeyboard.matches) $("question").focus();
}

async function load(talk) {
  fill(talk.turns, h("p.muted", "Opening the conversation…"));
  try {
    const turns = await call(`threads/${encodeURIComponent(talk.id)}`);
    const askedAgain = (turn, n) => !turn.reply && turns[n + 1]?.question === turn.question;
    const shown = turns.filter((turn, n) => !askedAgain(turn, n));
    fill(
      talk.turns,
      shown.map((turn) => earlierTurn(talk, turn)),
    );
    talk.turns.lastElementChild.scrollIntoView();
  } catch (error) {
    const retry = error.status !== 404 && (() => load(talk));
    fill(talk.turns, problem("This conversation cannot be opened", error, retry));
  }
}

function earlierTurn(talk, { question, reply }) {
  const turn = h("article.turn", h("h2.question", question));
  if (reply) return fill(turn, turn.firstChild, answerCard(reply, question));
  const again = h("button", { onclick: () => retry(talk, turn, question) }, "Ask again");
  const unanswered = notice(
    "neutral",
    "Not answered",
    h("p", "This question was interrupted."),
    again,
  );
  return fill(turn, turn.firstChild, unanswered);
}

function refresh() {
  const content = current.id ? current.turns : welcome(askStarter);
  if ($("conversation").firstChild !== content) fill($("conversation"), content);
  $("to-ask").href = current.id ? `#ask/${encodeURIComponent(current.id)}` : "#ask";
  $("question").placeholder = current.id ? "Ask a follow-up" : "Ask about your guidelines";
  $("composer").hidden = !current.id && !state.documents.length;
  const hadFocus = [$("send"), $("stop")].includes(document.activeElement);
  $("send").hidden = Boolean(current.stopper);
  $("stop").hidden = !current.stopper;
  if (hadFocus) $(current.stopper ? "stop" : "send").focus();
}

async function ask(talk, question) {
  const documents = chosenSources();
  const steps = h("ol.progress", { "aria-label": "Steps so far" }, h("li", "Reading the question"));
  const outcome = h("div", steps);
  const turn = h("article.turn", h("h2.question", question), outcome);
  talk.turns.append(turn);
  talk.stopper = new AbortController();
  running.set(talk.id, talk);
  refresh();
  // Stop takes the place of Ask, and so would get the second half of a double click.
  $("stop").ariaDisabled = true;
  setTimeout(() => ($("stop").ariaDisabled = null), DOUBLE_CLICK_MILLISECONDS);
  turn.scrollIntoView();
  announce("Searching the library");

  const json = { question, thread: talk.id, mode: $("mode").value || null };
  if (documents.length) json.documents = documents;
  let emergency = "";
  try {
    const options = { json, signal: talk.stopper.signal };
    const reply = await stream("ask", options, "answer", ({ step }) => {
      if (steps.children.length === 1) showThreads(current.id); // it is on record by now
      if (step.advice) {
        emergency = h("div.emergency", notice("danger", "Emergency", h("p", step.advice)));
        outcome.prepend(emergency);
        return announce(`Emergency. ${step.advice}`);
      }
      steps.append(stepLine(step));
      steps.scrollTop = steps.scrollHeight;
    });
    const card = answerCard(reply, question);
    fill(outcome, card);
    announce(`${reply.answer.urgent ? "Emergency. " : ""}${card.ariaLabel}`);
  } catch (error) {
    const stopped = talk.stopper.signal.aborted;
    const reply = stopped && (await answeredAnyway(talk, question));
    const reason = stopped ? new Error("You stopped this question.") : error;
    const again = () => retry(talk, turn, question);
    fill(outcome, reply ? answerCard(reply, question) : [emergency, problem("No answer", reason, again)]);
    if (!reply && !talk.deleted && talk === current && !$("question").value) setQuestion(question);
  }
  talk.stopper = null;
  running.delete(talk.id);
  refresh();
  turn.scrollIntoView();
  showThreads(current.id);
}

/** A short run may have ended before the server heard of the stop, and is then on record. */
async function answeredAnyway(talk, question) {
  if (talk.deleted) return null;
  await new Promise((resolve) => setTimeout(resolve, STOPPING_MILLISECONDS));
  const turns = await call(`threads/${encodeURIComponent(talk.id)}`).catch(() => []);
  const isNew = turns.filter(({ reply }) => reply).length > talk.turns.querySelectorAll(".answer").length;
  return isNew && turns.at(-1).question === question && turns.at(-1).reply;
}

function retry(talk, turn, question) {
  if (talk.stopper) return;
  if ($("question").value === question) setQuestion("");
  turn.remove();
  ask(talk, question);
  $("stop").focus();
}

function askStarter(question) {
  setQuestion(question);
  $("composer").requestSubmit();
}

function setQuestion(text) {
  const box = $("question");
  box.value = text;
  fitQuestion();
}

function fitQuestion() {
  const box = $("question");
  box.setCustomValidity("");
  box.style.height = "auto";
  if (box.value) box.style.height = `${box.scrollHeight}px`;
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

$("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const question = $("question").value.trim();
  const limit = state.session.max_question_characters;
  if (!question || current.stopper) return;
  if (question.length > limit) {
    $("question").setCustomValidity(`A question has at most ${plural(limit, "character")}.`);
    $("question").reportValidity();
    return;
  }
  if (!current.id) {
    current.id = newId();
    history.replaceState(null, "", `#ask/${current.id}`);
  }
  setQuestion("");
  if (!hasKeyboard.matches) $("question").blur(); // or a phone's keyboard would cover the answer
  ask(current, question);
});

$("question").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("composer").requestSubmit();
});
$("question").addEventListener("input", fitQuestion);
$("stop").addEventListener("click", () => $("stop").ariaDisabled || current.stopper?.abort());
$("mode").value = sessionStorage.getItem(MODE_KEY) ?? "";
$("mode").addEventListener("change", () => sessionStorage.setItem(MODE_KEY, $("mode").value));
document.addEventListener("library-changed", refresh);
document.addEventListener("thread-deleted", ({ detail: id }) => {
  if (running.has(id)) Object.assign(running.get(id), { deleted: true }).stopper.abort();
  if (id === current.id) location.replace("#ask");
  else showThreads(current.id);
});
