"""Jobs in words."""

from collections.abc import Mapping

from gateway.text.written import SafeText, indented, joined, phrase
from host.base.escaping import visible
from host.base.times import duration, local_time
from host.replies.jobs import Job, awaits_reply


def summary(job: Job) -> SafeText:
    state: str = job["state"]
    if state == "done":
        state += ", verified by its gates" if job["verified"] else ", by its own word"
    detail = f"; {phrase(job['detail'])}" if job["detail"] else ""
    return SafeText(visible(f"Job {job['id']} on {job['agent']}: {state}") + detail)


def usage(figures: Mapping[str, object] | None) -> str:
    shapes = {"input_tokens": "{:,.0f} tokens in", "output_tokens": "{:,.0f} out", "cost_usd": "${:.4f}"}
    return ", ".join(shape.format(figures[name]) for name, shape in shapes.items() if figures and name in figures)


def closing_lines(job: Job) -> list[str]:
    lines = []
    if job["worktree"] and job["worktree"]["kept"]:
        lines.append(f"Its work is in {job['worktree']['path']}, on the branch {job['worktree']['branch']}.")
    if awaits_reply(job["state"], job["detail"]):
        lines.append(f"Answer with `gateway jobs reply {job['id']} TEXT`.")
    return lines


def in_full(job: Job) -> str:
    lines = [
        f"From {job['submitter']} through {job['door']} at {local_time(job['created_at'])}, in {job['cwd']}",
        f"Type {job['type']}, {job['priority']} priority, {job['timeout_s']:g} s an attempt. The agent: {job['why']}",
    ]
    if job["signer"]:
        lines.append(f"Request signed by {job['signer']}")
    if job["receipt"]:
        lines.append(f"Receipt signed by {job['receipt']['issuer']}")
    if given := [*job["entries"], *job["skills"]]:
        lines.append(f"Context: {', '.join(given)}")
    if callback := job["callback"]:
        lines.append(f"Callback: {callback['state']}" + (f"; {callback['error']}" if callback["error"] else ""))
    for attempt in job["attempts"]:
        took = duration(attempt["ended_at"] - attempt["started_at"]) if attempt["ended_at"] else None
        facts = filter(None, (attempt["state"], attempt["reason"], took, usage(attempt["usage"])))
        lines.append(f"Attempt {attempt['number']} ({attempt['cause']}) on {attempt['agent']}: {', '.join(facts)}")
        lines += [f"    {'passed' if check['passed'] else 'FAILED'}: {check['detail']}" for check in attempt["checks"]]
    texts = {"Prompt": job["prompt"], "Result": job["result"]}
    lines += [line for name, text in texts.items() if text for line in indented(name, text)]
    return joined([summary(job), *lines, *closing_lines(job)])
