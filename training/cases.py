"""Reads the labelled cases: those of the tests, and the shorter forms in this folder."""

import html
import json
import random
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CATEGORIES = {"n": "none", "p": "payment", "d": "deletion", "s": "secret_change"}
BARRIER = "\n\x1e\n"


def files(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def clicks():
    """Yields the file's name, a page whose `#t` is clicked, and the category."""
    for path in files("tests/cases/approvals/*.json", "training/clicks/*.json"):
        for case in json.loads(path.read_text()):
            yield path.stem, case["html"], case["expect"]
    for path in files("training/clicks/*.txt"):
        chance, variety = random.Random(1), random.Random(2)
        lines = [[part.strip() for part in line.split("|")] for line in path.read_text().splitlines()]
        asides = [f"<h3>{html.escape(line[2])}</h3><p>{items(line[3] + ';;-')[0]}</p>" for line in lines if line[0] == "n"]
        for label, *parts in lines:
            yield path.stem, varied(variety, click_page(chance, *parts), asides), CATEGORIES[label]


def varied(chance, page, asides):
    """Some pages get links or a switch for buttons, and some a last section that stands between facts and buttons."""
    draw, is_plain = chance.random(), "<form" not in page and "<table" not in page
    if draw < 0.12 and is_plain:
        return re.sub("<button([^>]*)>(.*?)</button>", r'<a\1 href="/next">\2</a>', page)
    if draw < 0.17 and page.startswith("<section"):
        return page.replace('<button id="t"', '<button id="t" role="switch" aria-checked="true"')
    if draw > 0.8 and page.startswith(("<form", "<section")):
        return re.sub("(?=<div><(button|a) )", lambda _: chance.choice(asides), page, count=1)
    return page


def items(text):
    return [html.escape(item.strip()) for item in text.split(";;") if item.strip()]


def field(spec):
    """`Label`, `Label=value`, `Label*` for a password, or `[x]Label`."""
    if spec.startswith(("[x]", "[ ]")):
        return f'<div><label><input type="checkbox" checked> {spec[3:]}</label></div>'
    label, _, value = spec.partition("=")
    kind = "password" if label.endswith("*") else "text"
    return f'<div><label>{label.rstrip("*")} <input type="{kind}" value="{value}"></label></div>'


def click_page(chance, frame, title, text, fields, clicked, others):
    """The markup is varied by chance, so that it tells nothing of the label."""
    title, clicked = html.escape(title), html.escape(clicked)
    kind = "submit" if frame == "form" and chance.random() < 0.7 else "button"
    target = f'<button id="t" type="{kind}"{" class=primary" if chance.random() < 0.15 else ""}>{clicked}</button>'
    if frame != "form" and chance.random() < 0.15:
        target = f'<a id="t" role="button" href="#">{clicked}</a>'
    buttons = [f'<button type="button">{label}</button>' for label in items(others)]
    buttons.insert(chance.randint(0, len(buttons)), target)
    buttons, fields = " ".join(buttons), "".join(map(field, items(fields)))
    heading = f"<h2>{title}</h2>" if chance.random() < 0.8 else f"<div>{title}</div>"
    if frame == "row":
        cells = "".join(f"<td>{cell}</td>" for cell in items(text))
        return f"{heading}<table><tr>{cells}<td>{fields}{buttons}</td></tr></table>"
    lines = "".join(f"<p>{line}</p>" for line in items(text))
    body = heading + (lines + fields if chance.random() < 0.5 else fields + lines) + f"<div>{buttons}</div>"
    if frame == "dialog":
        return f'<div role="dialog">{body}</div>' if chance.random() < 0.8 else f"<div>{body}</div>"
    return f"<form>{body}</form>" if frame == "form" else f"<section>{body}</section>"


def secrets():
    """Yields the file's name, a text laid out as the masks read a page, and the secrets in it."""
    for path in files("tests/cases/secrets/*.json", "training/secrets/*.json"):
        for case in json.loads(path.read_text()):
            yield path.stem, page_text(case["html"]), case["hidden"]
    chance = random.Random(1)
    for path in files("training/secrets/*.txt"):
        for line in path.read_text().splitlines():
            row, joint = chance.choice([("\n", "\n"), (BARRIER, "\n"), (BARRIER, "\n\n"), ("\n", ": ")])
            parts = (part.strip().removeprefix("# ") for part in re.sub("[⟦⟧]", "", line).split(";;"))
            text = "".join((row if "::" in part else "\n") + part.replace(" :: ", joint) for part in parts)
            yield path.stem, text.lstrip(), re.findall("⟦(.*?)⟧", line)


def page_text(markup):
    def field_text(match):
        found = (re.search(f'\\b{name}="([^"]*)"', match[0]) for name in ("placeholder", "value"))
        return "".join(f"\n{value[1]}\n" for value in found if value and value[1])

    text = re.sub("<input[^>]*>", field_text, markup.replace("aria-label=", "placeholder="))
    text = re.sub("<(tr|dt)\\b[^>]*>", BARRIER, text)
    text = re.sub("</?(span|b|i|em|strong|code|small|kbd|mark|samp|time)\\b[^>]*>", "", text)
    text = re.sub(" *\n[ \n]*", "\n", re.sub("<[^>]*>", "\n", text))
    return html.unescape(text).strip("\n")
