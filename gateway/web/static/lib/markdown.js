// An agent's Markdown, built from the tree that the gateway reads it into. See gateway/web/markdown.py.

import { call } from "./api.js";
import { drawBlocks, inBlocks } from "./blocks.js";
import { h } from "./dom.js";
import { INVISIBLE, PILED_UP, nameOf, speltPieces } from "./escaping.js";
import { MAX_MARKS, exactly, inFile, mark } from "./exact.js";
import { mayAct, once } from "./live.js";

const PLAIN_TAGS = new Set("p ul ol blockquote hr em strong s thead tbody tr".split(" "));
const ADDRESS = /(\bhttps?:\/\/[!#-&(-;=?-~]{0,2000}[\w/=#])/;
const MAX_BARE_LINKS = 200;

/** `key` names the text, which never changes. It is shown as typed while it loads, after a fault, and on the wall. */
export function markdown(key, text) {
  const feed = once(`markdown ${key}`, async ({ signal }) => {
    if (!mayAct() || isCrowded(text)) return null;
    return build((await call("POST", "dashboard/markdown", { body: { text }, signal })).nodes, text);
  });
  const asTyped = () => (feed.asTyped ??= h(".markdown", h("pre.source", longCode(text))));
  return { isLoading: feed.value === undefined && !feed.error, content: () => feed.value ?? asTyped() };
}

/** With so many characters to name that an element for each, or laying all of them out, would stall the page. */
function isCrowded(text) {
  return (text.replace(/\t|\r\n/g, "").match(INVISIBLE)?.length ?? 0) > MAX_MARKS || PILED_UP.test(text);
}

const code = (text) => exactly(text, inFile);

function longCode(text) {
  const named = (lines) => exactly(lines.join(""), (unseen) => (unseen === "\t" ? unseen : nameOf(unseen)));
  // A line that is longer than a block is cut, so that its rest is laid out later too.
  const lines = text.replaceAll("\r\n", "\n").match(/[^\n]{1,8000}\n?|\n/gu) ?? [];
  return drawBlocks(inBlocks(lines), isCrowded(text) ? named : (own) => code(own.join("")));
}

/** Only the web, by an address that reads as what it is: no user name before the host, and no look-alike letters. */
function isHarmless(target) {
  if (!/^https?:\/\/[\w.:-]+([/?#][!-~]*)?$/i.test(target) || !URL.canParse(target)) return false;
  return new URL(target).origin !== location.origin;
}

const address = (target) =>
  isHarmless(target) ? h("a", { href: target, target: "_blank", rel: "noopener noreferrer" }, target) : exactly(target);

function build(nodes, source) {
  const hasFewLinks = source.split("://").length <= MAX_BARE_LINKS;
  const spelling = (text) => speltPieces(text, mark);

  function prose(text) {
    return hasFewLinks
      ? text.split(ADDRESS).map((part, index) => (index % 2 ? address : spelling)(part))
      : spelling(text);
  }

  function element(node) {
    if (typeof node === "string") return prose(node);
    const { tag, children, label, target, align } = node;
    if (tag === "source") return h("pre.source", longCode(children[0]));
    if (tag === "code") return h("code", code(children[0]));
    if (tag === "pre") return h(".code", label && h("p.quiet", code(label)), h("pre", longCode(children[0])));
    // A link's words are never what is pressed: they could name another address than its own.
    if (tag === "a" && children.length === 1 && children[0] === target && !label) return address(target);
    const content = children.map(element);
    if (tag === "a")
      return [content, " ", h("span.target", "(", address(target), label && [" ", spelling(label)], ")")];
    if (tag === "li") return h("li", { "data-number": label }, content);
    if (tag === "table") return h(".table", h("table", content));
    if (tag === "th" || tag === "td") return h(tag, { "data-align": align }, content);
    // Below the page's own headings.
    if (/^h[1-6]$/.test(tag)) return h(`h${Math.min(6, Number(tag[1]) + 3)}`, content);
    return h(PLAIN_TAGS.has(tag) ? tag : "span", content);
  }
  return h(".markdown", nodes.map(element));
}
