"""What redaction finds, what it masks by mistake, and how its time grows: `python -m benchmarks.redaction`."""

import re
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import pydantic

from memory.redaction import find_secrets, redact

FORMS = Path(__file__).with_name("redaction_forms.txt")
SECRET = re.compile("⟦(.*?)⟧")
SHORT_CHARS, LONG_CHARS = 16_384, 65_536
MAX_GROWTH = 2
# Each starts a rule over and over, and lets none finish.
HOSTILE = (
    *("token=<", "token=a;", "password=(", 'password="', "password for a ", "key=aaaa1", "key.", "密码是", "://a:"),
    *("cookie:a=b;", "curl -u a:$", "mysql -p-", "htpasswd -b ", "echo a|", "eyJaaaaaaaaa.", "sk-", "\\", "a"),
    "-----BEGIN PRIVATE KEY-----",
)


def is_right(form: str) -> bool:
    """Each secret is masked whole. In a form that has none, nothing is."""
    found = find_secrets(SECRET.sub(r"\1", form))
    wanted = [(at.start() - 2 * n, at.end() - 2 * n - 2) for n, at in enumerate(SECRET.finditer(form))]
    if not wanted:
        return not found
    return all(any(span.start <= start and end <= span.end for span in found) for start, end in wanted)


def real_files() -> Iterator[Path]:
    """The source and the docs of Python's library and of the installed ones, without their tests."""
    for root in (Path(sysconfig.get_path("stdlib")), Path(pydantic.__file__).parents[1]):
        for path in sorted(root.rglob("*")):
            is_text = path.suffix in (".py", ".md", ".rst", ".txt") or path.name == "METADATA"
            if is_text and not {"test", "tests", "idle_test", "site-packages"} & set(path.relative_to(root).parts):
                yield path


def cpu_s_per_char(piece: str, chars: int) -> float:
    text, times = piece * (chars // len(piece)), []
    for _ in range(3):
        started = time.process_time()
        redact(text)
        times.append(time.process_time() - started)
    return min(times) / len(text)


def main() -> int:
    forms = FORMS.read_text(encoding="utf-8").splitlines()[1:]
    for name, has_secret in (("secrets masked", True), ("ordinary lines left alone", False)):
        results = [is_right(form) for form in forms if ("⟦" in form) is has_secret]
        print(f"{name}: {sum(results)} of {len(results)}", flush=True)

    costs = [(cpu_s_per_char(piece, SHORT_CHARS), cpu_s_per_char(piece, LONG_CHARS)) for piece in HOSTILE]
    growth, slowest_s = max(long / short for short, long in costs), max(long for _, long in costs) * LONG_CHARS
    print(f"hostile text four times as long: at most {growth:.1f} times the cost a character; {slowest_s:.2f} s in all")

    lines = masks = 0
    for number, path in enumerate(real_files(), 1):
        text = path.read_text(encoding="utf-8", errors="replace")
        lines, masks = lines + text.count("\n"), masks + len(find_secrets(text))
        if number % 1000 == 0:
            print(f"read {number} files", file=sys.stderr, flush=True)
    print(f"real text: {masks} masks in {lines:,} lines")
    return int(growth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
