// Wording that several views share.

export const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const EDITIONS = { older: "Older edition", superseded: "Superseded" };

export function pageName({ page, page_label: label }) {
  if (!page) return "";
  return label && label !== String(page) ? `page ${page} (printed ${label})` : `page ${page}`;
}

/** "pages 2–4, 9" */
export function pageRuns(pages) {
  const runs = [];
  for (const page of pages) {
    if (runs.at(-1)?.[1] === page - 1) runs.at(-1)[1] = page;
    else runs.push([page, page]);
  }
  const listed = runs.map(([first, last]) => (first === last ? first : `${first}–${last}`));
  return `${pages.length === 1 ? "page" : "pages"} ${listed.join(", ")}`;
}

export const relationName = (relation) => relation.replace(/^non_/, "non-").replaceAll("_", " ");
