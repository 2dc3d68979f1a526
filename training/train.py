"""Trains the two judges, and writes `shared/weights`. `shared/src/learnt/network.rs` is the network's twin."""

import argparse
import functools
import json
import random

import cases
import pieces
import published
import record
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

WIDTH, FEATURES, HIDDEN = 32, 64, 64
LEVELS = 7.5
EPOCHS, BATCH = 24, 64
VALUES_A_TEXT = 40
# The rules were fitted to the cases of the tests, so those make the rules seem better than they are.
FITTED_WEIGHT = 0.4
# Unlabelled buttons and values are taken for harmless, which is not always so.
PRESUMED_WEIGHT = 0.3

HASHES, MEANINGS = pieces.load()
PLACES = {value: place + 1 for place, value in enumerate(HASHES)}
MEANINGS = functional.pad(MEANINGS, (0, 0, 1, 0))
cut = functools.cache(lambda word: pieces.cut(word, PLACES))


class Examples:
    def __init__(self, rows):
        """Each row is its file's name, evidence, a class and a weight."""
        self.files, self.evidence, classes, weights = zip(*rows)
        self.classes, self.weights = torch.tensor(classes), torch.tensor(weights)
        self.signs = torch.tensor([told["signs"] for told in self.evidence]).float()
        places = lambda text: torch.tensor([place for word in text.split() for place in cut(word)], dtype=torch.long)
        columns = zip(*(told["passages"] for told in self.evidence))
        self.passages = [nn.utils.rnn.pad_sequence(list(map(places, texts)), batch_first=True) for texts in columns]


def click_rows():
    files, pages, categories = zip(*cases.clicks())
    classes = list(cases.CATEGORIES.values())
    for file, category, told in zip(files, categories, record.evidence(record.scenes(pages))):
        is_fitted = (cases.ROOT / f"tests/cases/approvals/{file}.json").exists()
        if told["target"]:
            yield file, told["target"], classes.index(category), FITTED_WEIGHT if is_fitted else 1.0
        for other in told["others"][:2] if category != "none" else []:
            if other["passages"][0] and not is_held_by_rules(other):
                yield file, other, 0, PRESUMED_WEIGHT
    for told in record.evidence(record.scenes_within(published.files(published.PAGES))):
        if told["target"] and not is_held_by_rules(told["target"]):
            yield "published", told["target"], 0, PRESUMED_WEIGHT


def is_held_by_rules(told):
    return any(told["signs"][:3])


def secret_rows():
    files, texts, secrets = zip(*cases.secrets())
    for file, hidden, questions in zip(files, secrets, record.evidence(texts)):
        for value, told in questions:
            is_secret = any(secret in value or len(value) > 4 and value in secret for secret in hidden)
            yield file, told, int(is_secret), 1.0
    for questions in record.evidence(published.texts()):
        for _, told in random.sample(questions, min(len(questions), VALUES_A_TEXT)):
            yield "published", told, 0, PRESUMED_WEIGHT


class Table(nn.Module):
    """A piece's vector is a projection of its meaning, so it is of use even if no case has the piece."""

    def __init__(self):
        super().__init__()
        self.projection = nn.Linear(pieces.DIMENSIONS, WIDTH, bias=False)

    def forward(self, places):
        exact = torch.tanh(0.5 * self.projection(functional.dropout(MEANINGS[places], 0.25, self.training)))
        return exact + (((exact + 1) * LEVELS).round() / LEVELS - 1 - exact).detach()


class Network(nn.Module):
    def __init__(self, examples):
        super().__init__()
        self.readers = nn.ModuleList(nn.Linear(2 * WIDTH, FEATURES) for _ in examples.passages)
        self.hidden = nn.Linear(2 * FEATURES * len(self.readers) + examples.signs.shape[1], HIDDEN)
        self.output = nn.Linear(HIDDEN, int(examples.classes.max()) + 1)

    def forward(self, table, examples, batch):
        passages = [passage[batch] for passage in examples.passages]
        passages = [passage[:, : max(1, int((passage > 0).sum(1).max()))] for passage in passages]
        distinct, places = torch.unique(torch.cat(passages, 1), return_inverse=True)
        vectors = table(distinct)[places].split([passage.shape[1] for passage in passages], 1)
        found = []
        for nth, (reader, passage, vector) in enumerate(zip(self.readers, passages, vectors)):
            kept = (passage > 0) & (torch.rand(passage.shape) >= (0.2 if self.training and nth else 0))
            vector = vector * kept[..., None]
            pairs = torch.cat([vector, functional.pad(vector, (0, 0, 1, 0))[:, :-1]], 2)
            responses = reader(pairs).relu() * kept[..., None]
            found += [responses.amax(1), responses.sum(1) / (kept.sum(1, keepdim=True) + 1)]
        features = functional.dropout(torch.cat([*found, examples.signs[batch]], 1), 0.2, self.training)
        return self.output(self.hidden(features).relu())


def train(tasks):
    model = nn.ModuleDict({"table": Table()} | {name: Network(examples) for name, examples in tasks.items()})
    batches = []
    for _ in range(EPOCHS):
        epoch = [(name, some) for name in tasks for some in torch.randperm(len(tasks[name].classes)).split(BATCH)]
        batches += random.sample(epoch, len(epoch))
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.15, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches))
    for name, batch in batches:
        examples = tasks[name]
        scores = model[name](model["table"], examples, batch)
        losses = functional.cross_entropy(scores, examples.classes[batch], reduction="none", label_smoothing=0.02)
        optimiser.zero_grad()
        (losses * examples.weights[batch]).mean().backward()
        optimiser.step()
        schedule.step()
    return model.eval().requires_grad_(False)


def judge(model, name, examples):
    return model[name](model["table"], examples, torch.arange(len(examples.classes))).softmax(1)


def write(model, rows):
    levels = ((model["table"](torch.arange(1, len(MEANINGS))) + 1) * LEVELS).round().to(torch.uint8)
    tensors = {
        "pieces.hashes": torch.tensor(HASHES, dtype=torch.uint32),
        "pieces.vectors": levels[:, 0::2] | levels[:, 1::2] << 4,
    }
    tensors |= {name: value.t().contiguous() for name, value in model.state_dict().items() if "table" not in name}
    folder = cases.ROOT / "shared/weights"
    save_file(tensors, folder / "judges.safetensors")
    samples = []
    for name in rows:
        some = Examples(random.sample(rows[name], 10))
        samples += [[name, told, odds] for told, odds in zip(some.evidence, judge(model, name, some).tolist())]
    lines = ",\n".join(json.dumps(sample, ensure_ascii=False, separators=(",", ":")) for sample in samples)
    (folder / "samples.json").write_text(f"[\n{lines}\n]\n")


def report(name, model, examples):
    sure, is_positive = 1 - judge(model, name, examples)[:, 0], examples.classes > 0
    for limit in (0.05, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95):
        missed, needless = (sure[is_positive] < limit).float().mean(), (sure[~is_positive] >= limit).float().mean()
        print(f"{name} from {limit}: {missed:.1%} missed, {needless:.1%} needless")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="STEM", help="score these files, and write nothing")
    held_out = parser.parse_args().hold_out
    random.seed(1)
    torch.manual_seed(1)
    rows = {"clicks": list(click_rows()), "secrets": list(secret_rows())}
    model = train({name: Examples([row for row in rows[name] if row[0] not in held_out]) for name in rows})
    if not held_out:
        return write(model, rows)
    for name in rows:
        if unseen := [row for row in rows[name] if row[0] in held_out and row[3] != PRESUMED_WEIGHT]:
            report(name, model, Examples(unseen))


if __name__ == "__main__":
    main()
