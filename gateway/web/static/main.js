// Draws the page: sign-in or the cause while there is no link, else the navigation and the view that the address names.

import { watchAbsence } from "./lib/absence.js";
import { patch } from "./lib/dom.js";
import { isShortcut } from "./lib/forms.js";
import { hasAllArrived, link, onEvent, redraw, start } from "./lib/live.js";
import { watchTexts } from "./lib/seen.js";
import { guardControls, unsettle, watchControls } from "./lib/press_guard.js";
import { enter, noLink } from "./panels/no_link.js";
import { nav } from "./panels/nav.js";
import { followPrompts } from "./panels/prompts.js";
import { showWarning } from "./panels/quotas.js";
import { missedRecap } from "./panels/recap.js";
import { showInTab, readDesk } from "./panels/summary.js";
import { LINKED_VIEWS, VIEWS } from "./views.js";

const [navPlace, noLinkPlace, viewPlace] = ["nav", "no-link", "view"].map((id) => document.getElementById(id));

function viewInAddress() {
  const [, name, subject] = location.hash.split("/");
  const linked = Object.hasOwn(LINKED_VIEWS, name) && LINKED_VIEWS[name];
  if (linked && (subject || !linked.needsSubject)) return { ...linked, subject };
  return Object.hasOwn(VIEWS, name) ? { ...VIEWS[name], under: name, subject } : { ...VIEWS.board, under: "board" };
}

function draw() {
  const desk = link.state === "live" ? readDesk() : null;
  showInTab(desk);
  if (desk) watchAbsence();
  patch(noLinkPlace, noLink());
  if (link.state === "signed out") for (const place of [navPlace, viewPlace]) patch(place, []);
  if (link.state !== "connecting") navPlace.hidden = viewPlace.hidden = !desk;
  // Under the veil the old view keeps its scroll position and focus, until all of the new one has arrived.
  if (!desk || document.hidden) {
    document.body.classList.add("veiled");
    return watchControls();
  }
  followPrompts();
  desk.missed = missedRecap();
  const { draw: drawView, under, subject } = viewInAddress();
  const view = drawView(desk, subject);
  if (document.body.classList.contains("veiled") && !hasAllArrived()) return;
  document.body.classList.remove("veiled");
  patch(navPlace, nav(desk, under));
  patch(viewPlace, view);
  watchTexts();
  watchControls();
}

addEventListener("hashchange", () => {
  if (location.hash.includes("=")) return enter();
  scrollTo(0, 0);
  viewPlace.focus({ preventScroll: true });
  unsettle();
  redraw();
});
addEventListener("resize", redraw);
document.addEventListener("visibilitychange", () => unsettle());
addEventListener("keydown", (event) => {
  const name = Object.keys(VIEWS)[Number(event.key) - 1];
  if (name && isShortcut(event)) location.hash = `#/${name}`;
});

onEvent("quota.warned", showWarning);
guardControls();
start(draw);
enter();
