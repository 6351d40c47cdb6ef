import { entry } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon, logo } from "../lib/icons.js";
import { link } from "../lib/live.js";
import { button, dot, viewButton } from "../lib/widgets.js";
import { VIEWS } from "../views.js";
import { signOut } from "./no_link.js";
import { gauges } from "./quotas.js";

const THEMES = ["auto", "light", "dark"];
const root = document.documentElement.dataset;
root.theme = localStorage.getItem("andon-theme") ?? "auto";

function nextTheme() {
  root.theme = THEMES[(THEMES.indexOf(root.theme) + 1) % THEMES.length];
  localStorage.setItem("andon-theme", root.theme);
}

const labelled = (name, text) => [icon(name), h("span.label", text)];

export function nav(desk, current) {
  const counts = { board: [desk.waiting, "waiting"], health: [desk.troubles.length, "error"] };
  const recapMark = h("span.count.small", { "data-tone": "working" }, h("span.visually-hidden", "has a recap"));
  const page = ([name, { title }], index) => {
    const [number, tone] = counts[name] ?? [];
    return h(
      "a",
      { key: name, href: `#/${name}`, "aria-current": name === current && "page", "aria-keyshortcuts": index + 1 },
      labelled(name, title),
      number > 0 ? h("span.count", { "data-tone": tone }, number) : name === "board" && desk.missed && recapMark,
    );
  };
  return [
    h(".brand.beside", logo(), h("strong", "Andon")),
    h(".pages", Object.entries(VIEWS).map(page)),
    gauges(desk),
    h(
      ".foot",
      h("p.link", dot("done"), h("span", entry.wall ? "Live, read only" : `Live on ${link.caller.host}`)),
      viewButton("button", labelled("theme", `Theme: ${root.theme}`), nextTheme, { key: "theme" }),
      button("button", labelled("leave", "Sign out"), signOut, { key: "leave" }),
    ),
  ];
}
