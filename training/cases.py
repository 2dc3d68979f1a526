"""Reads the labelled cases: those of the tests, and the shorter forms in this folder."""

import html
import json
import random
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEIGHTS = ROOT / "shared/weights"
CATEGORIES = {"n": "none", "p": "payment", "d": "deletion", "s": "secret_change"}
FRAMES = {"page": "<main>{}</main>", "form": "<form>{}</form>", "dialog": '<div role="dialog">{}</div>'}
CONTROL = re.compile(r"([\[<{])([npds])(\+?)\|(.+)[]>}]")
BARRIER = "\n\x1e\n"


def files(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def clicks():
    """Yields the file's name, a page whose `#t` is clicked, and the category."""
    for path in files("tests/cases/approvals/*.json", "training/clicks/*.json"):
        for case in json.loads(path.read_text()):
            yield path.stem, case["html"], case["expect"]
    for path in files("training/clicks/*.screens"):
        chance = random.Random(1)
        for line in path.read_text().splitlines():
            yield from ((path.stem, page, category) for page, category in screen_pages(chance, line))
    for path in files("training/clicks/*.txt"):
        chance, variety = random.Random(1), random.Random(2)
        lines = [[part.strip() for part in line.split("|")] for line in path.read_text().splitlines()]
        asides = [f"<h3>{html.escape(line[2])}</h3><p>{items(line[3] + ';;-')[0]}</p>" for line in lines if line[0] == "n"]
        for label, *parts in lines:
            yield path.stem, varied(variety, click_page(chance, *parts), asides), CATEGORIES[label]


def screen_pages(chance, line):
    """Yields a page for each risky control of a screen and for one harmless one, with its category."""
    frame, *parts = (part.strip() for part in line.split(";;"))
    labels = {at: match[2] for at, part in enumerate(parts) if (match := CONTROL.fullmatch(part))}
    harmless = [at for at in labels if labels[at] == "n"]
    for clicked in [at for at in labels if labels[at] != "n"] + chance.sample(harmless, min(len(harmless), 1)):
        body = "".join(screen_part(part, ' id="t"' if at == clicked else "") for at, part in enumerate(parts))
        yield FRAMES[frame].format(body), CATEGORIES[labels[clicked]]


def screen_part(part, mark):
    if match := CONTROL.fullmatch(part):
        tag, attributes = {
            "[": ("button", ""),
            "<": ("a", ' href="/next"'),
            "{": ("button", f' type="button" role="switch" aria-checked="{"false" if match[3] else "true"}"'),
        }[match[1]]
        return f"<{tag}{attributes}{mark}>{html.escape(match[4])}</{tag}> "
    part = html.escape(part)
    if part.startswith("@"):
        return field(part[1:].replace("x ", "[x]", 1) if part.startswith("@x ") else part[1:])
    if " :: " in part:
        return f"<table><tr><td>{part.replace(' :: ', '</td><td>')}</td></tr></table>"
    return f"<h2>{part[2:]}</h2>" if part.startswith("# ") else f"<p>{part}</p>"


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


def secret_pages():
    """Yields the file's name, a page, and the secrets on it."""
    for path in files("tests/cases/secrets/*.json", "training/secrets/*.json"):
        for case in json.loads(path.read_text()):
            yield path.stem, case["html"], case["hidden"]


def secret_texts():
    """The same for passages, each laid out as the masks read a page."""
    chance = random.Random(1)
    for path in files("training/secrets/*.txt"):
        for line in path.read_text().splitlines():
            row, joint = chance.choice([("\n", "\n"), (BARRIER, "\n"), (BARRIER, "\n\n"), ("\n", ": ")])
            parts = (part.strip().removeprefix("# ") for part in re.sub("[⟦⟧]", "", line).split(";;"))
            text = "".join((row if "::" in part else "\n") + part.replace(" :: ", joint) for part in parts)
            yield path.stem, text.lstrip(), re.findall("⟦(.*?)⟧", line)
