"""Read the scripts, which say what each receipt prints."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from ..content import Status


@dataclass(frozen=True)
class Script:
    """A [[receipt]] table, over its file's top-level values.

    In the wording, {name} is one of content.invent's values, and <...> is a pattern for content.fill.
    """

    language: str
    method: str
    currency: str
    money: str  # how 1234.56 is written
    span: list[int]
    look: str  # layout, output, font, and "dark" if it is
    when: str  # the format of {date}, then "|" and that of {time} if it is printed apart
    refs: list[str]  # patterns of {r0}, {r1}..., the tracing one first
    brand: str
    title: str = ""
    big: str = ""
    lead: str = ""
    foot: str = ""
    body: list[str] = field(default_factory=list)  # groups: "Heading >> label=value; label=value"
    status: Status = "completed"
    fee: int = 0  # in cents
    rate: float = 1  # {foreign} is the amount divided by this
    utc_offset: int = 0


def load() -> list[Script]:
    scripts: list[Script] = []
    for path in sorted((Path(__file__).parent / "scripts").glob("*.toml")):
        shared = tomllib.loads(path.read_text(encoding="utf-8"))
        tables = shared.pop("receipt")
        scripts.extend(Script(**(shared | table)) for table in tables)
    return scripts
