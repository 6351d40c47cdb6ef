import { h } from "./dom.js";

// Strokes on a grid of 24.
const PATHS = {
  board: "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z",
  jobs: "M3.5 5h17v14h-17zM7.5 9.5l3 2.5-3 2.5M13 15h3.5",
  activity: "M4 6h9M9 12h11M6 18h8",
  memory: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
  team: "M4 5h16v11H10l-4 3.5V16H4zM8 9h8M8 12h5",
  health: "M3 12h4l2.5-6.5 4.5 13 2.5-6.5H21",
  usage: "M4 20h16M7 16.5v-5M12 16.5V5M17 16.5v-8",
  warning: "M12 3.5L22 20.5H2zM12 10v4.5M12 17.5v.01",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zM12 4v16M12 9l5-3M12 14l7.5-4.5M12 19l7.5-4.5",
  leave: "M10 4H5v16h5M10 12h10M16.5 8l4 4-4 4",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: PATHS[name] }));

export const logo = () => h("span.logo", { "aria-hidden": "true" }, h("i"), h("i"), h("i"));
