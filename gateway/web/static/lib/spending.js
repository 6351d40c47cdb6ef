// Tokens and cost in words, by the rules of host/desk/usage/wording.py. What was not reported is null, and never 0.

import { compact, dollars, joined } from "./text.js";

// From about this percentage on, a CLI soon compacts its context.
export const FULL_CONTEXT = 80;

const orUnknown = (write) => (amount) => (amount === null ? "unknown" : write(amount));
const exact = orUnknown(new Intl.NumberFormat("en").format);

export const FIGURES = [
  { name: "cost_usd", title: "Cost", write: orUnknown(dollars) },
  { name: "input_tokens", title: "Input tokens", write: exact },
  { name: "output_tokens", title: "Output tokens", write: exact },
  { name: "cache_read_tokens", title: "Cache reads", write: exact },
  { name: "cache_write_tokens", title: "Cache writes", write: exact },
  { name: "premium_requests", title: "Premium requests", write: exact, isRare: true },
];

/** Of every kind together. */
export function tokensOf(spent) {
  const known = FIGURES.filter(({ name }) => name.endsWith("_tokens") && spent[name] !== null);
  return known.length ? known.reduce((sum, { name }) => sum + spent[name], 0) : null;
}

/** A + marks a sum that lacks the cost of some of its tokens. */
const costInWords = (spent) => spent.cost_usd !== null && dollars(spent.cost_usd) + (spent.has_unpriced ? "+" : "");
export const tokensInWords = (spent) => tokensOf(spent) !== null && `${compact(tokensOf(spent))} tokens`;
export const requestsInWords = ({ premium_requests: number }) => number > 0 && `${exact(number)} premium requests`;
/** Empty if nothing is known. */
export const spentInWords = (spent) =>
  joined(costInWords(spent), tokensInWords(spent)) || joined(requestsInWords(spent));

const costOrNone = (spent) => costInWords(spent) || "no cost reported";

/** What a chart can measure. `other` is the figure that then stands beside it. */
export const MEASURES = {
  cost: { title: "Cost", of: (spent) => spent.cost_usd, write: dollars, words: costInWords, other: tokensInWords },
  tokens: { title: "Tokens", of: tokensOf, write: compact, words: tokensInWords, other: costOrNone },
};
