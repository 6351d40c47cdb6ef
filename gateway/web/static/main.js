// Draws the page: the gate while there is no link, else the rail and the view that the address names.

import { patch } from "./lib/dom.js";
import { isShortcut } from "./lib/forms.js";
import { hasAllArrived, link, redraw, start } from "./lib/live.js";
import { watchTexts } from "./lib/seen.js";
import { guardControls, unsettle, watchControls } from "./lib/steady.js";
import { enter, gate } from "./panels/gate.js";
import { rail } from "./panels/rail.js";
import { showInTab, survey } from "./panels/summary.js";
import { VIEWS } from "./views.js";

const [railPlace, gatePlace, viewPlace] = ["rail", "gate", "view"].map((id) => document.getElementById(id));

function route() {
  const [, name, subject] = location.hash.split("/");
  return Object.hasOwn(VIEWS, name) ? { name, subject } : { name: "board" };
}

function draw() {
  const desk = link.state === "live" ? survey() : null;
  showInTab(desk);
  patch(gatePlace, gate());
  if (link.state === "signed out") [railPlace, viewPlace].forEach((place) => patch(place, []));
  if (link.state !== "connecting") railPlace.hidden = viewPlace.hidden = !desk;
  // Under the veil the old view keeps its scroll position and focus, until all of the new one has arrived.
  if (!desk || document.hidden) {
    document.body.classList.add("veiled");
    return watchControls();
  }
  const { name, subject } = route();
  const view = VIEWS[name].draw(desk, subject);
  if (document.body.classList.contains("veiled") && !hasAllArrived()) return;
  document.body.classList.remove("veiled");
  patch(railPlace, rail(desk, name));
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

guardControls();
start(draw);
enter();
