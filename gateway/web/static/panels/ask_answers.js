// The fields and buttons that answer an ask. One can be allowed only after what it decides has been on the screen.

import { change, explain } from "../lib/actions.js";
import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exactly } from "../lib/exact.js";
import { place, slotLabel } from "../lib/folders.js";
import { clear, drafts, field, form, isInUse, tick } from "../lib/forms.js";
import { read, redraw } from "../lib/live.js";
import { firstUnseen, tracking } from "../lib/seen.js";
import { count } from "../lib/text.js";
import { toast } from "../lib/toast.js";
import { button, discard, viewButton } from "../lib/widgets.js";
import { MAX_ANSWER_CHARS, answersTo, choiceFields, questions, unanswered, wordFields } from "./ask_questions.js";
import { elementOf, isDrawn, notYetShown, wasShown } from "./ask_reading.js";
import { howItClosed, openingOf, outcomeOf } from "./decisions.js";

const RULES = { session: "Allow for this session", always: "Always allow" };
const PERMISSION = { allow: "Allow", deny: "Deny", field: "Why you deny it" };
const PLAN = { allow: "Approve", deny: "Send back", field: "Your comments" };

const tickName = (ask) => `read ${ask.id}`;
const textFields = (ask) => [ask.id, ...wordFields(ask)];
const typedIn = (names) => names.map((name) => drafts.get(name) ?? "").filter((text) => text.trim());
const hasReason = (ask) => typedIn([ask.id]).length > 0;
// Under a lone question without options, the one field serves for a refusal too.
const isPlainQuestion = ({ questions: all }) => all.length === 1 && all[0].options.length === 0;

export const isBeingTypedIn = (ask) => textFields(ask).some(isInUse);

export function dropDrafts(ask) {
  for (const name of [...textFields(ask), ...choiceFields(ask), tickName(ask)]) drafts.delete(name);
}

async function send(card, desk, step, body) {
  if (card.isSending) return;
  const { ask } = card;
  Object.assign(card, { isSending: true, problem: "" });
  const closed = await change(url`v1/asks/${ask.id}/${step}`, body).catch((error) => {
    card.problem = explain(error);
    // The card goes if another door was first, and its refusal would go with it.
    toast(card.problem, "error");
  });
  card.isSending = false;
  if (!closed) return redraw();
  // After a long one, the next ask should be met at its start.
  if (elementOf(card)?.getBoundingClientRect().top < 0) elementOf(card).scrollIntoView();
  card.isAnswered = true;
  textFields(ask).forEach(clear);
  const outcome = `${step === "release" ? "Handed back" : outcomeOf(closed)}: ${openingOf(closed)}`;
  const where = h(".whose", slotLabel(ask.slot), " ", place(ask, desk.folders, true));
  toast([h("p.brief", outcome), where], closed.state === "denied" ? "idle" : "done");
}

function deny(card, desk) {
  const text = typedIn(textFields(card.ask)).join("\n");
  return send(card, desk, "answer", { decision: "deny", ...(text && { text }) });
}

function step(card, selector, label, onclick, isReady = true) {
  return button(selector, label, onclick, { disabled: !isReady || card.isSending });
}

function reasonField(ask, label) {
  return field("textarea", ask.id, { rows: 1, maxlength: MAX_ANSWER_CHARS, "aria-label": label, placeholder: label });
}

function reasonButton(card) {
  function add() {
    card.hasReason = true;
    redraw();
    queueMicrotask(() => elementOf(card).querySelector(`textarea[name="${card.ask.id}"]`).focus());
  }
  return card.isOpen && !card.hasReason && viewButton("button.plain.why", "Add a reason", add);
}

const problem = (card) => card.isOpen && card.problem && h("p.fault", card.problem);
const kept = ({ ask }) => discard(textFields(ask), ending(ask));

export function questionForm(card, desk) {
  const { ask, isOpen } = card;
  const answers = !hasReason(ask) && answersTo(ask);
  const reply = () => isOpen && answers && send(card, desk, "answer", { answers });
  const left = ask.questions.length > 1 && unanswered(ask);
  const status = hasReason(ask)
    ? "Only Deny sends your reason. Clear it to answer."
    : left && `${count(left, "question")} still to answer`;
  const buttons = () => [
    status && h("p.reason.quiet", status),
    !isPlainQuestion(ask) && reasonButton(card),
    h(
      ".buttons.beside",
      step(card, "button", "Deny", () => deny(card, desk)),
      step(card, "button.primary", "Answer", reply, Boolean(answers)),
    ),
  ];
  return form(
    "form.questions.stack",
    () => (isOpen && hasReason(ask) ? deny(card, desk) : reply()),
    questions(ask, isOpen),
    card.hasReason && reasonField(ask, PERMISSION.field),
    problem(card),
    h(".answers.flow.typed", isOpen ? buttons() : kept(card)),
  );
}

/** For a permission or a plan. `note` stands by the buttons, since the start of a long text may be out of sight. */
export function decisionForm(card, desk, note) {
  const { ask, isOpen } = card;
  const words = ask.kind === "plan" ? PLAN : PERMISSION;
  const hasField = ask.kind === "plan" || card.hasReason;
  const obstacle = isOpen && notYetShown(card);
  const needsCare = ask.risk === "L4";
  const isConfirmed = !needsCare || drafts.get(tickName(ask)) === true;
  const mayAllow = isDrawn(card) && !obstacle && isConfirmed && !hasReason(ask);
  const allow = (remember) => wasShown(card) && send(card, desk, "answer", { decision: "allow", remember });
  const onlyDenial = `Only ${words.deny} sends your words. Clear them to ${words.allow.toLowerCase()} it or hand it back.`;
  const buttons = () => [
    obstacle,
    hasReason(ask) && h("p.quiet", onlyDenial),
    needsCare && tick(tickName(ask), "I have read all of it", { disabled: Boolean(obstacle) }),
    h(
      ".buttons.beside",
      step(card, "button.plain", "Hand back", () => send(card, desk, "release"), !hasReason(ask)),
      step(card, "button", words.deny, () => deny(card, desk)),
      step(card, needsCare ? "button.danger" : "button.primary", words.allow, () => allow(), mayAllow),
    ),
  ];
  const offered = isOpen && !needsCare ? Object.keys(RULES).filter((scope) => ask.rules?.[scope]) : [];
  return [
    problem(card),
    h(
      "footer.flow",
      note,
      !hasField && reasonButton(card),
      form(
        hasField ? "form.answers.flow.typed" : "form.answers.flow",
        () => isOpen && hasReason(ask) && deny(card, desk),
        hasField && reasonField(ask, words.field),
        isOpen ? buttons() : kept(card),
      ),
    ),
    offered.length > 0 &&
      h(
        "ul.rules.stack",
        offered.map((scope) => rule(card, scope, allow, mayAllow)),
      ),
  ];
}

/** A rule can be much wider than the request, so its button waits until all of it has been on the screen. */
function rule(card, scope, allow, mayAllow) {
  card.rulesSeen[scope] ??= [];
  const seen = card.rulesSeen[scope];
  const id = `rule-${scope}-${card.ask.id}`;
  const isReady = mayAllow && !card.isSending && firstUnseen(seen, 0, 1) === null;
  return h(
    "li.answers",
    { key: scope, ...tracking(seen) },
    h("p.quiet", { "data-part": true }, "Rule: ", h("span.rule", { id }, exactly(card.ask.rules[scope]))),
    button("button", RULES[scope], () => allow(scope), { disabled: !isReady, "aria-describedby": id }),
  );
}

function ending(ask) {
  const closed = read(url`v1/asks/${ask.id}`, /^ask\.closed/, { everyMs: 600_000 }).value;
  if (!closed || closed.state === "open") return "This ask is no longer listed as open.";
  if (closed.state === "expired") return "This ask has expired.";
  return `This ask was ${outcomeOf(closed)}${closed.who ? " " : ": "}${howItClosed(closed)}.`;
}
