// The nodes as they look now. An emulated one shows its screen's own dots, and its buttons move its pins.

import { act } from "../lib/actions.js";
import { call, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { follow, mayAct } from "../lib/live.js";
import { isSteady } from "../lib/press_guard.js";
import { age, button, lamp, listed, panel, toggle } from "../lib/widgets.js";

const WAIT_S = 25;
const [WIDTH, HEIGHT] = [128, 64];
// In the order of an ask's own buttons.
const LABELS = { deny: "Deny", approve: "Approve", main: "Button" };
// How long the finger was down, and how long the pin then is: well clear of the firmware's limits on either side.
const HOLDS_MS = [
  [2000, 2600],
  [1000, 1400],
  [500, 750],
  [0, 0],
];

export function nodes() {
  const faces = follow("faces", ({ value, signal }) =>
    call("GET", url`v1/faces?wait=${WAIT_S}&seen=${value?.version ?? ""}`, { signal, waitS: WAIT_S }),
  );
  const none = "No node is paired. `gateway node emulate node01` runs one with no hardware.";
  const cases = (items) => h(".nodes", items.map(node));
  return panel("Nodes", null, listed(faces, none, cases));
}

function node(face) {
  const lights = Array.from({ length: face.pixel_count }, (_, index) => face.lights[index] ?? "offline");
  const spoken = `Lights: ${face.lights.join(", ") || "not known"}`;
  const kind = face.emulated ? "emulated" : "as last sent";
  const status = face.state === "online" ? kind : ["offline for ", age(face.since, "")];
  return h(
    "figure.node",
    { key: face.id, "aria-label": face.id, "data-state": face.state, class: !face.has_screen && "small" },
    h("figcaption.split.quiet", h("b", face.id), h("span", status)),
    h(".pixels.flow", { role: "img", "aria-label": spoken }, lights.map(lamp)),
    face.has_screen && screen(face),
    mayAct() && face.controls.length > 0 && h(".keys", controls(face)),
  );
}

function screen(face) {
  const line = (text, index) => h("p", { class: face.inverse.includes(index) && "inverse" }, text || " ");
  const canvas = h("canvas", { width: WIDTH, height: HEIGHT, drawn: (element) => paint(element, face.dots) });
  return h(".screen", face.dots && canvas, h(".lines", { class: face.dots && "visually-hidden" }, face.lines.map(line)));
}

const painted = new WeakMap();

function paint(canvas, dots) {
  if (painted.get(canvas) === dots) return;
  painted.set(canvas, dots);
  const image = new ImageData(WIDTH, HEIGHT);
  for (let dot = 0; dot < WIDTH * HEIGHT; dot++) {
    if ((parseInt(dots[dot >> 2], 16) >> (3 - (dot & 3))) & 1) image.data.set([196, 232, 255, 255], dot * 4);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function controls(face) {
  const keys = Object.keys(LABELS).filter((name) => face.controls.includes(name));
  const move = () => touch(face, { control: "presence", present: !face.presence });
  const sensor = face.controls.includes("presence") && toggle("At the desk", face.presence === true, move);
  return [keys.map((name) => key(face, name)), sensor];
}

const touch = (face, body) => act(url`v1/faces/${face.id}/touch`, { shown: face.shown, ...body });
const fingers = new WeakMap();

/** A press is sent whole when it ends, so a link that breaks in the middle can never leave a button down. */
function key(face, control) {
  function down({ currentTarget, timeStamp }) {
    const steady = isSteady(currentTarget);
    fingers.set(currentTarget, steady ? { face, timeStamp } : null);
    currentTarget.toggleAttribute("data-down", steady);
  }
  function cancel({ currentTarget }) {
    fingers.delete(currentTarget);
    currentTarget.removeAttribute("data-down");
  }
  function up(event) {
    const finger = fingers.get(event.currentTarget);
    cancel(event);
    if (!finger) return;
    const [, hold_ms] = HOLDS_MS.find(([least]) => event.timeStamp - finger.timeStamp >= least);
    touch(finger.face, { control, hold_ms });
  }
  const byKey = (handle) => (event) => {
    if (![" ", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (!event.repeat) handle(event);
  };
  const handlers = {
    onpointerdown: (event) => void (event.button === 0 && down(event)),
    onpointerup: up,
    onpointerleave: cancel,
    onpointercancel: cancel,
    onblur: cancel,
    onkeydown: byKey(down),
    onkeyup: byKey(up),
    oncontextmenu: (event) => event.preventDefault(),
  };
  // A screen reader clicks with neither a pointer nor a key.
  const click = (event) => void (event.detail === 0 && isSteady(event.currentTarget) && touch(face, { control }));
  const props = { "data-control": control, "data-subject": face.shown, ...handlers };
  return button("button.key", LABELS[control], click, props);
}
