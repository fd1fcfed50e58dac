// The caller's token. It lasts as long as the tab, since ward computers are shared.

import { field, modal } from "./dialogs.js";
import { h } from "./dom.js";
import { state } from "./state.js";

const KEY = "guidegraph-token";
let asking = null;

export const storedToken = () => sessionStorage.getItem(KEY);

/** Resolves once `nameOf` has known a token. Requests that fail together share one dialog. */
export function signIn(nameOf) {
  document.body.classList.add("signed-out"); // the next person must not see the last one's screen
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
      const name = /^[!-~]+$/.test(token) && (await nameOf(token));
      if (!name) throw new Error("That token was not accepted. Check it and try again.");
      const isAnother = state.session && state.session.name !== name;
      if (isAnother) sessionStorage.clear();
      sessionStorage.setItem(KEY, token);
      // Nothing of the last user's may stay on screen, nor be sent again under this name.
      if (isAnother) await new Promise(() => location.replace(location.pathname));
    },
  }).then(() => {
    asking = null;
    document.body.classList.remove("signed-out");
    document.dispatchEvent(new Event("signed-in"));
  });
  return asking;
}

export function signOut() {
  sessionStorage.clear();
  location.replace(location.pathname);
}
