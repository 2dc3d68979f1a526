"""Joins each labelled case with what the guard would be told of it."""

import functools
import json
import random
import re

import cases
import published
import record

# Unlabelled buttons and values are taken for harmless, which is not always so.
PRESUMED_WEIGHT = 0.3
PUBLISHED = "published"


def is_for_tuning(file):
    """Those files choose the thresholds, so no network trains on them."""
    return "tuning" in file


@functools.cache
def clicks():
    """Each is its file's name, what is told of the scene, and the number of its class."""
    files, pages, categories = zip(*cases.clicks())
    played = [case for case in zip(files, record.scenes(pages), categories) if case[1]]
    played += [(PUBLISHED, scene, "none") for scene in record.scenes_within(published.files(published.PAGES))]
    classes = list(cases.CATEGORIES.values())
    every = zip(played, record.evidence([scene for _, scene, _ in played]))
    every = [(file, told, classes.index(category)) for (file, _, category), told in every]
    return [case for case in every if case[0] != PUBLISHED or not is_held_by_rules(case[1]["target"])]


def is_held_by_rules(evidence):
    return bool(evidence) and any(evidence["signs"][:3])


@functools.cache
def secrets():
    """Each is its file's name, what is told of the text, and the spans of its secrets in bytes."""
    files, pages, hidden = zip(*cases.secret_pages())
    labelled = [*zip(files, record.outlines(pages), hidden), *cases.secret_texts()]
    labelled += [(PUBLISHED, text, []) for text in published.texts()]
    every = zip(labelled, record.evidence([text for _, text, _ in labelled]))
    return [(file, told, spans_of(hidden, told["text"].encode())) for (file, _, hidden), told in every]


def spans_of(secrets, text):
    """A secret may be spread over boxes."""
    patterns = ("[ \n]*".join(re.escape(sign) for sign in secret.replace(" ", "")) for secret in secrets)
    return [found.span() for pattern in patterns for found in re.finditer(pattern.encode(), text)]


def overlaps(spans, start, end):
    return any(first < end and start < last for first, last in spans)


def some(items, most):
    return random.sample(items, min(len(items), most))


def report(name, suspicions, are_positive):
    for limit in (0.05, 0.2, 0.5, 0.8, 0.95):
        missed, needless = (suspicions[are_positive] < limit).float(), (suspicions[~are_positive] >= limit).float()
        print(f"{name} from {limit}: {missed.mean():.1%} missed, {needless.mean():.1%} needless", flush=True)


def write_samples(name, samples):
    """For the test that the host answers as training did."""
    lines = ",\n".join(json.dumps(sample, ensure_ascii=False, separators=(",", ":")) for sample in samples)
    (cases.WEIGHTS / f"{name}-samples.json").write_text(f"[\n{lines}\n]\n")
