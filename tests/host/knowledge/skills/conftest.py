import textwrap

import pytest


@pytest.fixture
def write_skill():
    def write(parent, name, description="Does one thing.", body="Do it well.", code=None, extra=""):
        folder = parent / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: {description}\n{extra}---\n\n{body}\n")
        if code:
            package = folder / "src" / name.replace("-", "_")
            package.mkdir(parents=True, exist_ok=True)
            (package / "__init__.py").write_text(textwrap.dedent(code))
        return folder

    return write
