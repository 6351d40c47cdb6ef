// Names folders so that two of the same name, such as two clones, differ at a glance.

import { h } from "./dom.js";
import { visible } from "./escaping.js";
import { link } from "./live.js";

// Each step keeps the separator after it.
const stepsOf = (folder) => folder.split(/(?<=[/\\])/);
const namesFromEnd = (folder) => folder.split(/[/\\]/).reverse();

/** Counted from the end, the steps at which this folder, or one above it, first differs from each of its namesakes. */
function tellingSteps(path, others) {
  const own = namesFromEnd(path);
  return [...others].map(namesFromEnd).flatMap((other) => {
    const shared = own.indexOf(other[0]);
    const difference = own.slice(shared).findIndex((name, index) => name !== other[index]);
    return shared >= 0 && difference > 0 ? [shared + difference] : [];
  });
}

/** The whole path, with what tells it from a namesake among `others` set off. `isBrief` keeps only its end. */
export function folder(path, others, isBrief = false) {
  const home = link.caller.user_home;
  const steps = stepsOf(isWithin(path, home) ? `~${path.slice(home.length)}` : path);
  const telling = tellingSteps(path, others);
  const kept = isBrief ? steps.slice(-1 - Math.max(1, ...telling)) : steps;
  const step = (name, index) => [
    telling.includes(kept.length - 1 - index) ? h("b", visible(name)) : visible(name),
    h("wbr"),
  ];
  return h("span.folder", { title: visible(path) }, kept.length < steps.length && "…/", kept.map(step));
}

const isWithin = (path, root) => path === root || ["/", "\\"].some((slash) => path.startsWith(root + slash));

export const slotLabel = (slot) => slot != null && h("span.slot", { title: "Its pixel on node01" }, `slot ${slot}`);

const onBranch = (branch) => branch && [" ", h("span.on", "on ", h("span.branch", visible(branch)))];

export function sessionPlace({ cwd, project_root: root, branch }, others) {
  return h(
    "p.place.quiet",
    root && folder(root, others, true),
    onBranch(branch),
    root && cwd && !isWithin(cwd, root) && [" ", h("span.began", "now in ", folder(cwd, others, true))],
  );
}

/** Where an ask acts. */
export function place(ask, others, isBrief = false) {
  return h(
    "p.place.quiet",
    ask.folder && folder(ask.folder, others, isBrief),
    onBranch(ask.branch),
    ask.began_in && [" ", h("span.began", "the session began in ", folder(ask.began_in, others, isBrief))],
  );
}
