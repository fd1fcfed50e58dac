// Reviewing a patient's medicines: what was understood, the alerts, and what was not checked.

import { call } from "./api.js";
import { $, fill, h, latestOnly } from "./dom.js";
import { recordButton } from "./downloads.js";
import { announce, editionBadge, notice, problem } from "./notices.js";
import { state } from "./state.js";
import { openViewer } from "./viewer.js";
import { dotted, pageName, plural } from "./words.js";

const KINDS = {
  contraindication: ["danger", "Contraindicated"],
  allergy: ["danger", "Allergy"],
  dose: ["danger", "Dose over the limit"],
  avoid: ["warning", "Avoid"],
  interaction: ["warning", "Interaction"],
  caution: ["neutral", "Caution"],
};
const FLAGS = ["pregnancy", "breastfeeding", "kidney_impairment", "liver_impairment"];
const beginReview = latestOnly();
const fields = $("patient-form").elements;

export function showReview() {
  $("case").maxLength = state.session.max_question_characters;
}

async function review(patient) {
  const isLatest = beginReview();
  fill($("alerts"), h("p.muted", "Checking…"));
  try {
    const found = await call("review", { json: { patient } });
    if (!isLatest()) return;
    showPatient(found.patient);
    fill($("alerts"), results(found, patient));
    announce(plural(found.alerts.length, "alert"));
    $("alerts").focus({ preventScroll: true });
    $("alerts").firstChild.scrollIntoView({ block: "center" });
  } catch (error) {
    if (isLatest()) fill($("alerts"), problem("No review", error, () => review(patient)));
  }
}

function showPatient(patient) {
  const lines = {
    medicines: patient.medicines.map((name) => `${name} ${patient.doses[name] ?? ""}`.trim()),
    conditions: [...patient.conditions, ...patient.values.map(({ text }) => text)],
    allergies: patient.allergies,
  };
  for (const name of ["age", "weight", "sex"]) fields[name].value = patient[name] ?? "";
  for (const name of FLAGS) fields[name].checked = Boolean(patient[name]);
  for (const [name, entries] of Object.entries(lines)) {
    fields[name].value = entries.join("\n");
    fields[name].rows = Math.max(3, entries.length + 1);
  }
  $("patient-form").hidden = false;
}

function patientInFields() {
  const number = (name) => (fields[name].value ? Number(fields[name].value) : null);
  const lines = (name) => fields[name].value.split("\n").filter((line) => line.trim());
  return {
    age: number("age"),
    weight: number("weight"),
    sex: fields.sex.value || null,
    ...Object.fromEntries(FLAGS.map((name) => [name, fields[name].checked || null])),
    medicines: lines("medicines"),
    conditions: lines("conditions"),
    allergies: lines("allergies"),
  };
}

function results({ alerts, unchecked, note }, patient) {
  const title = alerts.length ? plural(alerts.length, "alert") : "No warning was found";
  const print = h("button.quiet", { onclick: () => window.print() }, "Print");
  const record = recordButton("review", { patient }, "review");
  const list = h("ul", unchecked.map((line) => h("li", line)));
  return [
    h("div.row.wrap.results-bar", h("h2.grow", title), h("div.row.actions", record, print)),
    h("p.review-note", note),
    h("ol.alert-list", alerts.map(alertCard)),
    unchecked.length > 0 && notice("neutral", "Not checked", list),
  ];
}

function alertCard(alert) {
  const [tone, name] = KINDS[alert.kind];
  const joint = alert.medicines.length > 1 ? "with" : "and";
  return h(
    `li.alert-card.${tone}`,
    h("h3", h("span.kind", name), " ", `${alert.medicines[0]} ${joint} ${alert.factor}`),
    alert.via.length > 0 && h("p.muted", `Because ${alert.via.join("; ")}.`),
    [alert, ...alert.also].map(excerpt),
  );
}

function excerpt(source) {
  const place = dotted(source.title, source.publisher, source.year, pageName(source));
  const open = h("button.link", { onclick: () => openViewer({ ...source, fact: null }) }, place);
  return h("blockquote", h("p", source.quote), h("p", open, " ", editionBadge(source)));
}

$("case-form").addEventListener("submit", (event) => {
  event.preventDefault();
  review($("case").value);
});
$("patient-form").addEventListener("submit", (event) => {
  event.preventDefault();
  review(patientInFields());
});
$("use-fields").addEventListener("click", () => {
  $("patient-form").hidden = false;
  fields.age.focus();
});
