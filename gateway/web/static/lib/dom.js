// Panels describe what they show with `h`, and `patch` changes the page to match, keeping focus and selection.
// A string only ever becomes a text node or an attribute's value, so nothing from outside can become markup.

import { spelt, unpiled } from "./escaping.js";

const SVG = "http://www.w3.org/2000/svg";
const described = new WeakMap();

/** `selector` is "tag.class.class". Beside attributes and on… handlers, `props` may hold:
 *  key (an element is never reused for another key), vars (CSS variables), value and checked (what a field holds),
 *  and drawn (called with the element after each patch). A description that is used again is not compared again. */
export function h(selector, props, ...children) {
  if (props?.constructor !== Object || props.tag) return h(selector, {}, props, ...children);
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props.class].filter(Boolean).join(" ");
  return { tag: tag || "div", props: { ...props, class: names || null }, children };
}

export function patch(parent, children) {
  const wanted = [children].flat(Infinity).filter((child) => child || child === 0);
  const identities = wanted.map(identityOf);
  const spare = new Map(identities.map((identity) => [identity, []]));
  for (const node of [...parent.childNodes].reverse()) {
    const alike = spare.get(described.has(node) ? identityOf(described.get(node)) : "#text");
    if (alike) alike.push(node);
    else node.remove();
  }
  const nodes = wanted.map((child, index) => spare.get(identities[index]).pop() ?? create(parent, child));
  for (const node of [...spare.values()].flat()) node.remove();
  let place = parent.firstChild;
  nodes.forEach((node, index) => {
    if (node === place) place = node.nextSibling;
    else parent.insertBefore(node, place);
    if (wanted[index].tag) update(node, wanted[index]);
    else write(node, unpiled(spelt(String(wanted[index]))));
  });
}

function identityOf(child) {
  return child.tag ? `${child.tag} ${child.props.key ?? child.props.class?.split(" ")[0] ?? ""}` : "#text";
}

function create(parent, child) {
  if (!child.tag) return document.createTextNode("");
  const isDrawing = child.tag === "svg" || parent.namespaceURI === SVG;
  return isDrawing ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

function write(node, text) {
  if (node.data !== text) node.data = text;
}

function update(element, child) {
  if (described.get(element) === child) return;
  const before = described.get(element)?.props;
  const { key, vars, value, checked, drawn, ...plain } = child.props;
  described.set(element, child);
  for (const name of new Set([...Object.keys(before ?? {}), ...Object.keys(plain)])) {
    const now = plain[name];
    if (["key", "vars", "value", "checked", "drawn"].includes(name) || now === before?.[name]) continue;
    if (name.startsWith("on")) element[name] = now;
    else if (now === false || now == null) element.removeAttribute(name);
    else element.setAttribute(name, now === true ? "" : spelt(String(now)));
  }
  for (const [name, amount] of Object.entries(vars ?? {})) element.style.setProperty(`--${name}`, amount);
  patch(element, child.children);
  if (value != null && (!before || element.value !== value)) element.value = value;
  if (checked != null) element.checked = checked;
  drawn?.(element);
}
