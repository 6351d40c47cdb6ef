// An ask's questions with their options, and the answers that have been chosen or typed.

import { h } from "../lib/dom.js";
import { drafts, field, keepDraft } from "../lib/forms.js";
import { mayAct } from "../lib/live.js";

export const MAX_ANSWER_CHARS = 65536;

const choiceName = (ask, index) => `choice ${index} of ${ask.id}`;
const wordsName = (ask, index) => `words ${index} of ${ask.id}`;
const chosen = (ask, index) => drafts.get(choiceName(ask, index)) ?? [];
const ownWords = (ask, index) => (drafts.get(wordsName(ask, index)) ?? "").trim();
const given = (ask, index) => [...chosen(ask, index), ownWords(ask, index)].filter(Boolean);
const isTooMuch = (ask, index) => !ask.questions[index].multiple && given(ask, index).length > 1;

export const wordFields = (ask) => ask.questions.map((_, index) => wordsName(ask, index));
export const choiceFields = (ask) => ask.questions.map((_, index) => choiceName(ask, index));

/** For the request, or null while a question has no answer that fits. */
export function answersTo(ask) {
  if (ask.questions.some((_, index) => !given(ask, index).length || isTooMuch(ask, index))) return null;
  return Object.fromEntries(ask.questions.map(({ question }, index) => [question, given(ask, index)]));
}

export const unanswered = (ask) => ask.questions.filter((_, index) => !given(ask, index).length).length;

export function questions(ask, isOpen) {
  return ask.questions.map(({ question, multiple, options, free_text: takesWords }, index) =>
    h(
      "fieldset.stack",
      { key: index },
      h("legend.question", question, multiple && options.length > 1 && h("span.quiet", " Choose any.")),
      options.length > 0 &&
        h(
          ".picks",
          options.map((each) => option(ask, index, each, isOpen)),
        ),
      mayAct() && takesWords && words(ask, index),
      isOpen &&
        isTooMuch(ask, index) &&
        h("p.quiet", { role: "alert" }, "This takes one answer. Clear your words, or type on to drop the choice."),
    ),
  );
}

function option(ask, index, { label, description }, isOpen) {
  const { multiple } = ask.questions[index];
  const name = choiceName(ask, index);
  const others = () => (multiple ? chosen(ask, index).filter((each) => each !== label) : []);
  const id = `about-${ask.id}-${index}-${ask.questions[index].options.findIndex((each) => each.label === label)}`;
  const box = h("input", {
    type: multiple ? "checkbox" : "radio",
    name,
    checked: chosen(ask, index).includes(label),
    disabled: !isOpen || !mayAct(),
    "aria-label": label,
    "aria-describedby": description && id,
    "data-harmless": true,
    onchange: ({ target }) => keepDraft(name, target.checked ? [...others(), label] : others()),
  });
  return h(
    "label.pick",
    { key: label },
    box,
    h("span", h("b", label), description && h("span.quiet", { id }, description)),
  );
}

function words(ask, index) {
  const { multiple, options } = ask.questions[index];
  const label = options.length ? `${multiple ? "And" : "Or"} in your own words` : "Your answer";
  const oninput = ({ target }) => {
    if (!multiple && target.value.trim()) drafts.delete(choiceName(ask, index));
    keepDraft(wordsName(ask, index), target.value);
  };
  const props = { rows: 1, maxlength: MAX_ANSWER_CHARS, "aria-label": label, placeholder: label, oninput };
  return field("textarea", wordsName(ask, index), props);
}
