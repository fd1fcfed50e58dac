// The open page's place in the address: "#VIEW?document=…&page=…&passage=…&span=…".

export const viewPart = (url = location.href) => new URL(url).hash.split("?")[0];

export function placeInAddress() {
  const found = Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
  return found.document ? found : null;
}

/** It holds no words of the quote, since a browser keeps its history. */
export function placeQuery({ document, key, ranges, fact }, page, isQuoted) {
  const spans = ranges?.length ? ranges.flat() : fact && [fact.start, fact.end];
  const passage = isQuoted && (key ?? fact?.key)?.join(".");
  const span = passage && spans && `${Math.min(...spans)}-${Math.max(...spans)}`;
  const parts = Object.entries({ document, page, passage, span });
  return `?${new URLSearchParams(parts.filter(([, value]) => value))}`;
}

/** Opening a page adds one step to the history, so that Back closes it. */
export function showInAddress(query) {
  const hasStep = placeInAddress() || history.state?.spare;
  history[hasStep ? "replaceState" : "pushState"](null, "", (viewPart() || "#ask") + query);
}

/** The step stays for the next page: going back would race with whatever the user does next. */
export function clearFromAddress() {
  if (placeInAddress()) history.replaceState({ spare: true }, "", viewPart());
}
