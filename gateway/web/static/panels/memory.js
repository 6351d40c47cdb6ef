import { url } from "../lib/api.js";
import { drafts, field, form } from "../lib/forms.js";
import { read, redraw } from "../lib/live.js";
import { joined } from "../lib/text.js";
import { age, badge, choice, empty, note, panel, row, rows } from "../lib/widgets.js";
import { message } from "../lib/written.js";

const KINDS = [
  ["", "All"],
  ["lesson", "Lessons"],
  ["fact", "Facts"],
  ["event", "Events"],
  ["note", "Notes"],
];
const NOTHING_YET = "Nothing is remembered yet. Jobs add to it, and so does `gateway memory add`.";
const TYPING_MS = 250;
let [query, kind, typing] = ["", "", 0];

function search(text) {
  clearTimeout(typing);
  query = text.trim();
  redraw();
}

export function memory() {
  const path = (query ? url`v1/memory/search?q=${query}&limit=25` : "v1/memory?limit=25") + (kind && `&kind=${kind}`);
  const feed = read(path, null, { everyMs: query ? 60_000 : 10_000 });
  function oninput({ target }) {
    drafts.set("q", target.value);
    clearTimeout(typing);
    typing = setTimeout(() => search(target.value), TYPING_MS);
  }
  const box = {
    type: "search",
    maxlength: 1000,
    "aria-label": "Search memory",
    placeholder: "Search what the team knows",
    oninput,
  };
  return [
    form("form.search", ({ elements }) => search(elements.q.value), field("input", "q", box)),
    panel(
      query ? "Best matches" : "Latest entries",
      choice("Kind", KINDS, kind, (chosen) => (kind = chosen)),
      feed.value?.notice && empty(feed.value.notice),
      rows(feed, query || kind ? "Nothing matches." : NOTHING_YET, entry),
    ),
  ];
}

function entry(each) {
  const facts = joined(each.author, each.project, each.tags.map((tag) => `#${tag}`).join(" "), each.ref);
  const mark = badge({ lesson: "working", fact: "limited" }[each.kind], each.kind);
  return row(each.id, mark, [message(each), note(facts)], age(Date.parse(each.created_at) / 1000));
}
