// The pages, in the order of the navigation and of the keys 1 to 7.

import { columns } from "./lib/widgets.js";
import { asks } from "./panels/asks.js";
import { charts } from "./panels/charts.js";
import { decisions } from "./panels/decisions.js";
import { goals } from "./panels/goals.js";
import { agents, channels, incidents, machines, problems } from "./panels/health.js";
import { job } from "./panels/job.js";
import { jobForm } from "./panels/job_form.js";
import { jobs, latestJobs } from "./panels/jobs.js";
import { memory } from "./panels/memory.js";
import { nodes } from "./panels/nodes.js";
import { quotas } from "./panels/quotas.js";
import { briefRecap, recapPage } from "./panels/recap.js";
import { sessionPage } from "./panels/session.js";
import { sessions } from "./panels/sessions.js";
import { heading, summary } from "./panels/summary.js";
import { team } from "./panels/team.js";
import { timeline } from "./panels/timeline.js";
import { usage } from "./panels/usage.js";
import { waiting } from "./panels/waiting.js";

export const VIEWS = {
  board: {
    title: "Board",
    draw: (desk) => [
      summary(desk),
      columns(
        [asks(desk), waiting(desk), briefRecap(desk.missed), sessions(desk), timeline(desk)],
        [quotas(desk), nodes(), latestJobs()],
      ),
    ],
  },
  jobs: {
    title: "Jobs",
    draw: (desk, id) => [
      heading(id ? "Job" : "Jobs", desk),
      id ? job(id, desk) : columns([jobForm(), jobs()], goals()),
    ],
  },
  activity: {
    title: "Activity",
    draw: (desk) => [heading("Activity", desk), timeline(desk), charts(), decisions(desk)],
  },
  memory: { title: "Memory", draw: (desk) => [heading("Memory", desk), memory()] },
  team: { title: "Team", draw: (desk) => [heading("Team", desk), columns(...team())] },
  health: {
    title: "Health",
    draw: (desk) => [
      heading("Health", desk),
      columns([problems(desk), incidents(desk), agents()], [channels(), machines()]),
    ],
  },
  usage: { title: "Usage", draw: (desk) => [heading("Usage", desk), quotas(desk), usage()] },
};

/** Those that are reached by a link, with the one that the navigation marks meanwhile. */
export const LINKED_VIEWS = {
  sessions: { under: "board", draw: sessionPage, needsSubject: true },
  recap: { under: "board", draw: recapPage },
};
