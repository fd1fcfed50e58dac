// A button that copies, and says so itself.

import { fill, h, icon } from "./dom.js";
import { announce, toast } from "./notices.js";

const SHOWN_MILLISECONDS = 2500;

export function copyButton(label, text) {
  async function onclick() {
    if (!(await copy(text()))) return toast("The browser refused to copy. Select the text and copy it.");
    button.style.minWidth = `${button.offsetWidth}px`;
    fill(button, icon("check"), "Copied");
    announce("It is on the clipboard.");
    setTimeout(() => fill(button, icon("copy"), label), SHOWN_MILLISECONDS);
  }
  const button = h("button.quiet", { onclick }, icon("copy"), label);
  return button;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no clipboard object.
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", write);
    return copied;
  }
}
