// Signing in, and what stands in for the page while there is no link.

import { act } from "../lib/actions.js";
import { Refusal, call, entry, keepSecret } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { form } from "../lib/forms.js";
import { logo } from "../lib/icons.js";
import { connect, link, redraw } from "../lib/live.js";
import { duration } from "../lib/text.js";
import { lamp, prose } from "../lib/widgets.js";

let refusal = "";

/** Takes a link's code, or the wall's token, out of the address and signs in with it. */
export async function enter() {
  const offered = new URLSearchParams(location.hash.slice(1));
  try {
    Object.assign(entry, await call("GET", "dashboard/entry"));
    if (offered.has("code") || offered.has("token")) history.replaceState(null, "", location.pathname);
    refusal = "";
    if (entry.wall && offered.has("token")) return useToken(offered.get("token"));
    if (!entry.wall && offered.get("code")) {
      keepSecret((await call("POST", "dashboard/sign-in", { body: { code: offered.get("code") } })).secret);
    }
  } catch (error) {
    if (!(error instanceof Refusal) || error.status >= 500) {
      link.state = "lost";
      redraw();
      return setTimeout(enter, 2000);
    }
    refusal = error.message;
  }
  connect();
}

function useToken(token) {
  refusal = "That is no token of this gateway.";
  keepSecret(/^[!-~]{1,200}$/.test(token.trim()) ? token.trim() : null);
  connect();
}

export async function signOut() {
  if (entry.wall || (await act("dashboard/sign-out"))) {
    keepSecret(null);
    connect();
  }
}

export function noLink() {
  if (link.state === "live") refusal = "";
  if (link.state === "lost") return lost();
  if (link.state !== "signed out") return null;
  const problem = link.problem || refusal;
  return h(
    ".card",
    { key: "sign in" },
    logo(),
    entry.wall ? wall() : byLink(),
    problem && h("p.fault", prose(problem)),
  );
}

function byLink() {
  return [
    h("h1", "Sign in from your terminal"),
    h("p", "This command opens the dashboard through a link that works once."),
    h("pre.command", "gateway open"),
  ];
}

function wall() {
  const token = h("input", {
    type: "password",
    name: "token",
    "aria-label": "Read token",
    required: true,
    autocomplete: "off",
  });
  return [
    h("h1", "Wall display"),
    h(
      "p",
      prose("It shows the desk, and can change nothing. `gateway token create wall --scope read` makes its token."),
    ),
    form("form.inline", ({ elements }) => useToken(elements.token.value), token, h("button.primary", "Show")),
  ];
}

function lost() {
  const silence = link.heardAt !== null && `Last heard ${duration((performance.now() - link.heardAt) / 1000)} ago.`;
  return h(
    ".card",
    { key: "lost" },
    lamp("no link"),
    h("h1", "No link to the gateway"),
    h("p", prose("What your agents are doing is not known. This page keeps trying; `gateway doctor` finds the cause.")),
    link.problem && h("p.fault", link.problem),
    h("p.quiet", { "aria-hidden": "true" }, silence),
  );
}
