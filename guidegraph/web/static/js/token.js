// The caller's token. It lasts as long as the tab, since ward computers are shared.

import { field, modal } from "./dialogs.js";
import { h } from "./dom.js";

const KEY = "guidegraph-token";
let asking = null;

export const storedToken = () => sessionStorage.getItem(KEY);

/** Resolves once `accepted` has passed a token. Requests that fail together share one dialog. */
export function signIn(accepted) {
  asking ??= modal({
    title: "Sign in",
    content: [
      h("p", "This server needs an access token. Ask its administrator for one."),
      field("Token", { name: "token", type: "password", required: true }),
    ],
    action: "Sign in",
    required: true,
    async submit(fields) {
      const token = fields.token.value.trim();
      if (!/^[!-~]+$/.test(token) || !(await accepted(token))) {
        throw new Error("That token was not accepted. Check it and try again.");
      }
      sessionStorage.setItem(KEY, token);
    },
  }).then(() => {
    asking = null;
    document.dispatchEvent(new Event("signed-in"));
  });
  return asking;
}

export function signOut() {
  sessionStorage.removeItem(KEY);
  location.replace(location.pathname);
}
