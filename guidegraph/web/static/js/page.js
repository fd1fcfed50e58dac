// A page with a quote marked on it, as a picture or as text.

import { fill, h } from "./dom.js";
import { notice } from "./notices.js";
import { findQuote } from "./quote.js";

const percent = (fraction) => `${fraction * 100}%`;

export async function pagePicture(blob, { page, source }, boxes = []) {
  const address = URL.createObjectURL(blob);
  const picture = h("img", {
    src: address,
    alt: `Page ${page} of ${source.title}. Choose Text to read it.`,
  });
  await picture.decode().finally(() => URL.revokeObjectURL(address));
  const marks = boxes.filter((box) => box.page === page).map(highlight);
  return h("div.paper", picture, marks);
}

function highlight({ left, top, right, bottom }) {
  const mark = h("mark");
  Object.assign(mark.style, {
    left: percent(left),
    top: percent(top),
    width: percent(right - left),
    height: percent(bottom - top),
  });
  return mark;
}

export function pageText({ text }, { quote, heading }) {
  const ranges = findQuote(text, quote ?? "", heading);
  const parts = [];
  let done = 0;
  for (const [start, end] of ranges) {
    parts.push(text.slice(done, start), h("mark", text.slice(start, end)));
    done = end;
  }
  return [
    quote &&
      !ranges.length &&
      notice("info", "", h("p", "The quote could not be marked in this text.")),
    fill(h("div.page-text"), parts, text.slice(done), !text && "No text was read from this page."),
  ];
}
