import { entry } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon, logo } from "../lib/icons.js";
import { link, redraw } from "../lib/live.js";
import { VIEWS } from "../views.js";
import { signOut } from "./gate.js";

const THEMES = ["auto", "light", "dark"];
const root = document.documentElement.dataset;
root.theme = localStorage.getItem("andon-theme") ?? "auto";

function nextTheme() {
  root.theme = THEMES[(THEMES.indexOf(root.theme) + 1) % THEMES.length];
  localStorage.setItem("andon-theme", root.theme);
  redraw();
}

export function rail(desk, current) {
  const counts = { board: [desk.waiting, "waiting"], health: [desk.troubles.length, "error"] };
  const page = ([name, { title }], index) => {
    const [number, tone] = counts[name] ?? [];
    return h(
      "a",
      { key: name, href: `#/${name}`, "aria-current": name === current && "page", "aria-keyshortcuts": index + 1 },
      icon(name),
      h("span.label", title),
      number > 0 && h("span.count", { "data-tone": tone }, number),
    );
  };
  return [
    h(".brand", logo(), h("strong", "Andon")),
    h(".pages", Object.entries(VIEWS).map(page)),
    h(
      ".foot",
      h(
        "p.link",
        h("span.dot", { "data-tone": "done" }),
        entry.wall ? "Live, read only" : `Live on ${link.caller.host}`,
      ),
      h(
        "button",
        { type: "button", "data-harmless": true, onclick: nextTheme },
        icon("theme"),
        h("span.label", `Theme: ${root.theme}`),
      ),
      h("button", { type: "button", onclick: signOut }, icon("leave"), h("span.label", "Sign out")),
    ),
  ];
}
