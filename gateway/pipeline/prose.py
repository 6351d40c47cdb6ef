"""Work as a plain message: an instruction, then labelled lines. A file's text is quoted, so none can pose as a label.

It carries all that an envelope does, as briefly as a person would write it: a padded baseline would prove nothing.
"""

from collections.abc import Iterator, Sequence

from gateway.pipeline.work import Evidence, ExecutorFinding, Passage, PipelineTask, SearchPlan, Summary, Weights, Work

INSTRUCTIONS: dict[type, str] = {
    PipelineTask: "Plan how to answer this question from the folder.",
    SearchPlan: "Find the passages that bear on this question.",
    Evidence: "Answer this question from these passages.",
    ExecutorFinding: "Summarise this finding.",
    Summary: "The task is done.",
}


def write(work: Work) -> str:
    return "\n".join([INSTRUCTIONS[type(work)], *_lines(work)])


def _lines(work: Work) -> Iterator[str]:
    if isinstance(work, Summary):
        yield from _lines(work.finding)
        yield from ("Summary: ", *_quoted(work.text))
        return
    yield f"Question: {work.question}"
    match work:
        case SearchPlan():
            yield from (f"Also search for: {search}" for search in work.searches)
            yield from (f"Try first: {lead}" for lead in work.leads)
        case Evidence():
            yield f"Folder state: {work.state}"
            for weights in work.weights:
                yield "Word weights: " + ", ".join(f"{word} {weight}" for word, weight in weights.items())
            yield from _passage_lines(work.passages)
        case ExecutorFinding():
            yield f"Folder state: {work.state}"
            if work.answer is not None:
                yield f"Answer: {work.answer}"
            yield from _passage_lines(work.sources)


def _passage_lines(passages: Sequence[Passage]) -> Iterator[str]:
    for passage in passages:
        yield f"Passage: line {passage.line} of {passage.path}"
        if passage.section:
            yield f"Under: {passage.section}"
        yield from _quoted(passage.text)


def _quoted(text: str) -> Iterator[str]:
    return (f"> {line}" for line in text.split("\n"))


def read(message: str) -> Work:
    instruction, *lines = message.split("\n")
    values: dict[str, list[str]] = {}
    places: list[list[str]] = []  # of each passage: where it is, its section, and its lines
    summary: list[str] = []
    for line in lines:
        label, _, value = line.partition(": ")
        if line.startswith("> "):
            (summary if "Summary" in values else places[-1]).append(line[2:])
        elif label == "Passage":
            places.append([value, ""])
        elif label == "Under":
            places[-1][1] = value
        else:
            values.setdefault(label, []).append(value)

    kind = next(kind for kind, text in INSTRUCTIONS.items() if text == instruction)
    (question,) = values["Question"]
    if kind is PipelineTask:
        return PipelineTask(question)
    if kind is SearchPlan:
        return SearchPlan(question, tuple(values.get("Also search for", ())), tuple(values.get("Try first", ())))
    (state,) = values["Folder state"]
    passages = tuple(_passage(*place) for place in places)
    if kind is Evidence:
        return Evidence(question, state, tuple(map(_weights, values.get("Word weights", ()))), passages)
    finding = ExecutorFinding(question, state, values["Answer"][0] if "Answer" in values else None, passages)
    return finding if kind is ExecutorFinding else Summary("\n".join(summary), finding)


def _passage(place: str, section: str, *lines: str) -> Passage:
    number, _, path = place.removeprefix("line ").partition(" of ")
    return Passage(path, int(number), section, "\n".join(lines))


def _weights(listed: str) -> Weights:
    pairs = (each.rpartition(" ") for each in listed.split(", ") if each)
    return {word: float(weight) for word, _, weight in pairs}
