// Finds a quote in a document's text, where its spacing and bullets may differ.

const IGNORED = /[\s•]/;
const SHORTEST_PIECE = 3;

const squeeze = (text) => text.replace(new RegExp(IGNORED, "g"), "");

/** Ranges of `text`, in order. Of two places with the same words, the one under `heading` wins. */
export function findQuote(text, quote, heading = "") {
  const places = [];
  for (let n = 0; n < text.length; n++) if (!IGNORED.test(text[n])) places.push(n);
  const squeezed = squeeze(text);
  const range = (at, length) => [places[at], places[at + length - 1] + 1];
  const whole = squeeze(quote);
  if (!whole) return [];

  const sectionStart = places.findIndex(atOrAfter(headingEnd(text, heading)));
  for (const from of [sectionStart, 0]) {
    const at = squeezed.indexOf(whole, from);
    if (at >= 0) return [range(at, whole.length)];
  }
  // Part of a long list is quoted with its lead-in, which stands some way above it.
  const ranges = [];
  let from = sectionStart;
  for (const line of quote.split("\n").map(squeeze)) {
    const at = line.length >= SHORTEST_PIECE ? squeezed.indexOf(line, from) : -1;
    if (at < 0) continue;
    ranges.push(range(at, line.length));
    from = at + line.length;
  }
  return ranges;
}

const atOrAfter = (position) => (place) => place >= position;

/** Follows the heading path down through the lines of the text. */
function headingEnd(text, heading) {
  const lines = `\n${text}\n`;
  let position = 0;
  for (const part of heading.split(" › ").filter(Boolean)) {
    const at = lines.indexOf(`\n${part}\n`, position);
    if (at >= 0) position = at + part.length;
  }
  return position;
}
