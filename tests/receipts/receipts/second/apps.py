"""Layouts of phone apps."""

from ..content import Receipt
from ..parts import WHITE, above, badge, phone
from ..sheet import Sheet
from .parts import close, every_row, groups, left, middle, spread, tabbed, tone


def drawer(r: Receipt, family: str, dark: bool) -> Sheet:
    """A sheet drawn up over the account, which is the first row."""
    s = phone(r, family, dark, 200)
    (label, value), *rows = every_row(r)
    y = left(s, 22, 40, r.words["brand"], 15, "#c9ced8", bold=True)
    left(s, 22, left(s, 22, y + 6, label, 12, "#c9ced8"), value, 22, "#c9ced8")
    s.box(0, 160, 390, 90, s.paper, 26)
    s.box(172, 170, 46, 4, s.rule, 2)
    y = middle(s, badge(s, r, 192), r.words["title"], 19, bold=True)
    y = middle(s, middle(s, y, r.words["big"], 28, bold=True), r.words["lead"], 14, s.muted)
    return close(s, r, spread(s, rows, y + 14, 24, 14, 12))


def cards(r: Receipt, family: str, dark: bool) -> Sheet:
    s = phone(r, family, dark)
    y = left(s, 20, 42, r.words["brand"], 14, s.muted, bold=True)
    y = left(s, 20, left(s, 20, y + 6, r.words["title"], 22, bold=True), r.words["big"], 28)
    y = left(s, 20, y, r.words["lead"], 14, s.muted) + 6
    for heading, rows in groups(r):
        end = spread(s, rows, left(s, 30, y + 14, heading, 15, bold=True), 30, 14, 7) + 6
        s.box(16, y, 358, end - y, None, 10, s.rule)
        y = end + 12
    return close(s, r, y)


def stub(r: Receipt, family: str, dark: bool) -> Sheet:
    s = phone(r, family, dark, 1000)
    middle(s, 42, r.words["brand"], 20, WHITE, bold=True)
    y = middle(s, badge(s, r, 112), r.words["title"], 18, bold=True)
    tear = middle(s, middle(s, y, r.words["big"], 34, bold=True), r.words["lead"], 14, s.muted) + 12
    y = above(s, every_row(r), tear + 22, 42)
    y = middle(s, y + 6, r.words["foot"], 12, s.muted) + 16
    s.box(20, 92, 350, y - 92, s.paper, 12)
    s.boxes.insert(1, s.boxes.pop())  # over the band, and under the badge
    for x in (8, 358):
        s.box(x, tear - 12, 24, 24, r.accent, 12)
    for x in range(42, 348, 10):
        s.box(x, tear, 5, 1, s.muted)
    s.height = max(780, int(y + 40))
    return s


def parties(r: Receipt, family: str, dark: bool) -> Sheet:
    """Payer and payee, the first two groups, side by side."""
    s = phone(r, family, dark)
    y = middle(s, middle(s, 44, r.words["brand"], 14, s.muted) + 8, r.words["title"], 20, bold=True)
    top = middle(s, middle(s, y, r.words["big"], 36), r.words["lead"], 14, s.muted) + 14
    s.strokes.append(([(190, top + 12), (200, top + 22), (190, top + 32)], s.muted))
    for x, (heading, rows) in zip((100, 290), groups(r), strict=False):
        s.box(x - 22, top, 44, 44, r.accent, 22)
        s.text(x, top + 9, rows[0][0][0], 19, WHITE, bold=True, align=0.5)
        y = s.text(x, top + 52, heading, 12, s.muted, align=0.5)
        s.text(
            x, s.text(x, y + 2, rows[0][0], 15, bold=True, align=0.5) + 2, rows[0][1], 13, align=0.5
        )
    s.line(top + 134, 20)
    return close(s, r, spread(s, every_row(r)[2:], top + 152, 22, 14, 15))


def pill(r: Receipt, family: str, dark: bool) -> Sheet:
    s = phone(r, family, dark)
    s.strokes.append(([(30, 47), (21, 56), (30, 65)], s.ink))
    s.text(48, 44, r.words["brand"], 17)
    y = left(s, 22, left(s, 22, 104, r.words["lead"], 16), r.words["big"], 30, bold=True)
    s.text(34, y + 4, r.words["title"], 13, WHITE, bold=True)
    s.box(22, y, s.texts[-1].right - 10, 26, tone(r), 13)
    y += 52
    for row in every_row(r):
        s.box(22, y + 3, 30, 30, s.panel, 15)
        s.box(32, y + 13, 10, 10, None, 2, s.muted)
        y = above(s, [row], y, 66, 304) + 6
    return close(s, r, y)


def steps(r: Receipt, family: str, dark: bool) -> Sheet:
    """A progress bar, whose steps are the first group."""
    s = phone(r, family, dark)
    y = left(
        s, 22, left(s, 22, 44, r.words["brand"], 15, s.muted) + 10, r.words["title"], 23, bold=True
    )
    y = left(s, 22, left(s, 22, y, r.words["big"], 28), r.words["lead"], 14, s.muted) + 22
    s.box(70, y + 8, 250, 3, s.rule)
    for x, (label, value) in zip((70, 195, 320), r.rows["0"], strict=True):
        s.box(x - 9, y, 18, 18, tone(r) if r.status == "completed" or x < 300 else s.rule, 9)
        s.text(x, y + 26, label, 13, bold=True, align=0.5)
        s.text(x, y + 46, value, 12, s.muted, align=0.5, width=116)
    s.box(0, y + 94, 390, 8, s.panel)
    return close(s, r, spread(s, every_row(r)[3:], y + 122, 22, 14.5, 15))


def shared(r: Receipt, family: str, dark: bool) -> Sheet:
    """The picture that an app's share button makes."""
    s = Sheet(400, 0, family, dark)
    s.box(0, 0, 400, 10, r.accent)
    y = left(s, 24, left(s, 24, 30, r.words["brand"], 20, bold=True), r.words["title"], 16)
    y = left(s, 24, left(s, 24, y, r.words["lead"], 13, s.muted), r.words["big"], 27, bold=True)
    for heading, rows in groups(r):
        s.box(0, y + 6, 400, 26 if heading else 2, s.panel)
        y = tabbed(s, rows, left(s, 24, y + 11, heading, 12, bold=True) + 8, 24, 158, 380, 13.5)
    return close(s, r, y, 0)


def captions(r: Receipt, family: str, dark: bool) -> Sheet:
    """Each value above its label."""
    s = phone(r, family, dark, 130)
    middle(s, middle(s, 42, r.words["brand"], 14, WHITE), r.words["title"], 20, WHITE, bold=True)
    y = 152.0
    for label, value in every_row(r):
        y = s.text(26, s.text(26, y, value, 17, bold=True, width=340), label, 12.5, s.muted) + 24
        s.line(y - 12, 26)
    return close(s, r, y)


def fields(r: Receipt, family: str, dark: bool) -> Sheet:
    """A filled-in form, with the result in a banner."""
    s = phone(r, family, dark, 78)
    s.text(20, 42, r.words["brand"], 17, WHITE, bold=True)
    y = left(s, 30, 104, r.words["title"], 15, WHITE, bold=True) + 6
    s.box(16, 92, 358, y - 92, tone(r), 4)
    y += 26
    for label, value in every_row(r):
        s.box(18, y, 354, 44, None, 5, s.muted)
        s.text(32, y - 9, label, 12, s.muted)
        s.box(27, y - 3, s.texts[-1].right - 22, 6, s.paper)
        s.text(32, y + 12, value, 15)
        y += 64
    return close(s, r, y - 16)
