"""Trains the two skimmers. `shared/src/learnt/skimmer.rs` is the network's twin."""

import random

import cases
import examples
import pieces
import torch
from examples import PRESUMED_WEIGHT, PUBLISHED
from safetensors.torch import save
from torch import nn
from torch.nn import functional

WIDTH, FEATURES, HIDDEN = 32, 64, 64
LEVELS = 7.5
EPOCHS, BATCH = 16, 96
VALUES_A_TEXT = 40
# The rules were fitted to the cases of the tests, so those make the rules seem better than they are.
FITTED_WEIGHT = 0.4

MEANINGS = functional.pad(pieces.meanings(), (0, 0, 1, 0))


class Rows:
    def __init__(self, rows):
        """Each row is its file's name, evidence, a class and a weight."""
        self.files, self.evidence, classes, weights = zip(*rows)
        self.classes, self.weights = torch.tensor(classes), torch.tensor(weights)
        self.signs = torch.tensor([told["signs"] for told in self.evidence]).float()
        columns = zip(*(told["places"] for told in self.evidence))
        columns = [[torch.tensor(places, dtype=torch.long) + 1 for places in column] for column in columns]
        self.passages = [nn.utils.rnn.pad_sequence(column, batch_first=True) for column in columns]


def click_rows():
    fitted = {path.stem for path in cases.files("tests/cases/approvals/*.json")}
    for file, told, number in examples.clicks():
        if told["target"]:
            weight = PRESUMED_WEIGHT if file == PUBLISHED else FITTED_WEIGHT if file in fitted else 1.0
            yield file, told["target"], number, weight
        for other in [other for _, other in told["others"] if other][:2] if number else []:
            if other["passages"][0] and not examples.is_held_by_rules(other):
                yield file, other, 0, PRESUMED_WEIGHT


def secret_rows():
    for file, told, secrets in examples.secrets():
        for start, end, evidence in examples.some(told["values"], VALUES_A_TEXT):
            weight = PRESUMED_WEIGHT if file == PUBLISHED else 1.0
            # A phrase that only has a secret in it is none.
            is_phrase = bool(evidence["passages"][-1]) and b" " in told["text"].encode()[start:end]
            shared = sum(max(0, min(end, last) - max(start, first)) for first, last in secrets)
            yield file, evidence, int(shared > (0.7 * (end - start) if is_phrase else 0)), weight


class Table(nn.Module):
    """A piece's vector is a projection of its meaning, so it is of use even if no case has the piece."""

    def __init__(self):
        super().__init__()
        self.projection = nn.Linear(pieces.WIDTH, WIDTH, bias=False)

    def forward(self, places):
        exact = torch.tanh(0.5 * self.projection(functional.dropout(MEANINGS[places], 0.25, self.training)))
        return exact + (((exact + 1) * LEVELS).round() / LEVELS - 1 - exact).detach()


class Network(nn.Module):
    def __init__(self, rows):
        super().__init__()
        self.readers = nn.ModuleList(nn.Linear(2 * WIDTH, FEATURES) for _ in rows.passages)
        self.hidden = nn.Linear(2 * FEATURES * len(self.readers) + rows.signs.shape[1], HIDDEN)
        self.output = nn.Linear(HIDDEN, int(rows.classes.max()) + 1)

    def forward(self, table, rows, batch):
        passages = [passage[batch] for passage in rows.passages]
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
        features = functional.dropout(torch.cat([*found, rows.signs[batch]], 1), 0.2, self.training)
        return self.output(self.hidden(features).relu())


def train(tasks):
    model = nn.ModuleDict({"table": Table()} | {name: Network(rows) for name, rows in tasks.items()})
    batches = []
    for _ in range(EPOCHS):
        epoch = [(name, some) for name in tasks for some in torch.randperm(len(tasks[name].classes)).split(BATCH)]
        batches += random.sample(epoch, len(epoch))
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.15, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches))
    for name, batch in batches:
        rows = tasks[name]
        scores = model[name](model["table"], rows, batch)
        losses = functional.cross_entropy(scores, rows.classes[batch], reduction="none", label_smoothing=0.02)
        optimiser.zero_grad()
        (losses * rows.weights[batch]).mean().backward()
        optimiser.step()
        schedule.step()
    return model.eval().requires_grad_(False)


def skim(model, name, rows):
    return model[name](model["table"], rows, torch.arange(len(rows.classes)))


def write(model, every):
    levels = ((model["table"](torch.arange(1, len(MEANINGS))) + 1) * LEVELS).round().to(torch.uint8)
    tensors = {name: value.t().contiguous() for name, value in model.state_dict().items() if "table" not in name}
    tensors["vectors"] = levels[:, 0::2] | levels[:, 1::2] << 4
    (cases.WEIGHTS / "skimmers.safetensors").write_bytes(save(tensors))
    samples = []
    for name in every:
        rows = Rows(random.sample(every[name], 10))
        for told, scores in zip(rows.evidence, skim(model, name, rows).tolist()):
            samples.append([name, {"passages": told["passages"], "signs": told["signs"]}, scores])
    examples.write_samples("skimmers", samples)


def main():
    random.seed(1)
    torch.manual_seed(1)
    every = {"clicks": list(click_rows()), "secrets": list(secret_rows())}
    model = train({name: Rows([row for row in every[name] if not examples.is_for_tuning(row[0])]) for name in every})
    write(model, every)
    for name in every:
        rows = Rows([row for row in every[name] if examples.is_for_tuning(row[0]) and row[3] != PRESUMED_WEIGHT])
        examples.report(name, 1 - skim(model, name, rows).softmax(1)[:, 0], rows.classes > 0)


if __name__ == "__main__":
    main()
