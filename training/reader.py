"""Fine-tunes the reader. `shared/src/learnt/reader.rs` is the network's twin."""

import functools
import random
import re
from typing import NamedTuple

import cases
import examples
import pieces
import torch
from examples import PRESUMED_WEIGHT, PUBLISHED
from safetensors.torch import save
from torch import nn
from torch.nn import functional
from transformers import AutoModel

BLOCKS, HEADS, WIDTH = 12, 12, pieces.WIDTH
LONGEST = 127
EPOCHS, PIECES_A_BATCH, RATE = 4, 1800, 1.5e-4
# Each block learns this much slower than the one above it.
SLOWING = 0.92
CLASSES = {"clicks": slice(0, 4), "secrets": slice(4, 6)}
# Most words of a text are plainly no secret.
WORD_WEIGHT = 0.05
WINDOWS_A_TEXT = 8

VECTORS = pieces.vectors()


class Row(NamedTuple):
    file: str
    task: str
    pieces: list
    # Each is a first piece, the piece after the last, a class and a weight.
    subjects: list


def click_rows():
    for file, told, number in examples.clicks():
        cut, subject = told["excerpt"]["pieces"], told["excerpt"]["subject"]
        subjects = [(subject["start"], subject["end"], number, PRESUMED_WEIGHT if file == PUBLISHED else 1.0)]
        for node, other in told["others"] if number or file == PUBLISHED else []:
            if (found := within(cut, node, node + 1)) and not examples.is_held_by_rules(other):
                subjects.append((*found, 0, PRESUMED_WEIGHT / len(told["others"])))
        if subject["start"] < subject["end"]:
            yield Row(file, "clicks", cut, subjects)


def secret_rows():
    for file, told, secrets in examples.secrets():
        text, every = told["text"].encode(), told["pieces"]
        if file == PUBLISHED:
            middles = [within(every, start, end) for start, end, _ in examples.some(told["values"], WINDOWS_A_TEXT)]
            windows = [every[max(0, found[0] - 48) : found[1] + 24][:LONGEST] for found in middles if found]
        else:
            windows = [every[start : start + LONGEST] for start in range(0, len(every), LONGEST)]
        for cut in windows:
            words = re.compile(rb"[!-~]+|[\x80-\xff]+").finditer(text, cut[0]["at"], cut[-1]["at"] + 1)
            spans = [(*span, 1, 1 / len(secrets) ** 0.5) for span in secrets]
            for word in (word for word in words if not examples.overlaps(secrets, *word.span())):
                is_value = len(word[0]) > 2 and re.search(rb"[0-9]|[a-z][-A-Z_][a-z]", word[0])
                spans.append((*word.span(), 0, (0.6 if is_value else WORD_WEIGHT) * (PRESUMED_WEIGHT if file == PUBLISHED else 1)))
            subjects = [(*found, *rest) for start, end, *rest in spans if (found := within(cut, start, end))]
            if subjects:
                yield Row(file, "secrets", cut, subjects)


def within(cut, start, end):
    found = [nth for nth, piece in enumerate(cut) if start <= piece["at"] < end]
    return found and (found[0], found[-1] + 1)


class Block(nn.Module):
    def __init__(self, layer):
        super().__init__()
        heads = layer.attention.self
        self.asking = nn.Linear(WIDTH, 3 * WIDTH)
        self.asking.weight.data = torch.cat([heads.query.weight, heads.key.weight, heads.value.weight]).data
        self.asking.bias.data = torch.cat([heads.query.bias, heads.key.bias, heads.value.bias]).data
        self.joining, self.first_norm = layer.attention.output.dense, layer.attention.output.LayerNorm
        self.widening, self.narrowing = layer.intermediate.dense, layer.output.dense
        self.second_norm = layer.output.LayerNorm

    def forward(self, states, padding):
        queries, keys, values = self.asking(states).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = (queries * (WIDTH / HEADS) ** -0.5 @ keys.transpose(2, 3) + padding).softmax(3)
        states = self.first_norm(states + self.joining((weights @ values).transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.narrowing(functional.gelu(self.widening(states))))


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        teacher = AutoModel.from_pretrained(pieces.TEACHER)
        start, mean = teacher.embeddings.word_embeddings.weight[0], pieces.mean()
        positions = teacher.embeddings.position_embeddings.weight + teacher.embeddings.token_type_embeddings.weight[0]
        self.positions = nn.Parameter(positions.data[: LONGEST + 1] + torch.stack([start.data] + [mean] * LONGEST))
        self.capitals = nn.Parameter(torch.zeros(3, WIDTH))
        self.norm = teacher.embeddings.LayerNorm
        self.blocks = nn.ModuleList(map(Block, teacher.encoder.layer[:BLOCKS]))
        self.output = nn.Linear(WIDTH, 6)

    def forward(self, rows):
        """The scores of each subject of each row."""
        columns = [torch.tensor([[piece["place"] + 1, piece["capitals"]] for piece in row.pieces]) for row in rows]
        places, capitals = nn.utils.rnn.pad_sequence(columns, batch_first=True).unbind(2)
        vectors = VECTORS[places - 1] + self.capitals[capitals]
        if self.training:
            vectors = functional.dropout(vectors, 0.1) * (torch.rand(*places.shape, 1) > 0.03)
        vectors = functional.pad(vectors, (0, 0, 1, 0))
        states = self.norm(vectors + self.positions[: vectors.shape[1]])
        padding = functional.pad(places == 0, (1, 0))[:, None, None] * -1e4
        with torch.autocast("cpu", enabled=self.training):
            states, padding = (part.bfloat16() if self.training else part for part in (states, padding))
            for block in self.blocks:
                states = block(states, padding)
        sums = self.output(states.float()).cumsum(1)
        nth, first, last = torch.tensor([(nth, *each[:2]) for nth, row in enumerate(rows) for each in row.subjects]).T
        return (sums[nth, last] - sums[nth, first]) / (last - first)[:, None]


def batches(rows):
    """Rows of one task and of like length go together."""
    found = [[]]
    for row in sorted(rows, key=lambda row: (row.task, len(row.pieces) * random.uniform(1, 1.1))):
        if found[-1] and (len(found[-1]) * len(row.pieces) >= PIECES_A_BATCH or found[-1][0].task != row.task):
            found.append([])
        found[-1].append(row)
    return random.sample(found, len(found))


def train(rows, after_epoch):
    model = Reader()
    groups = [{"params": block.parameters(), "lr": RATE * SLOWING**nth} for nth, block in enumerate(model.blocks[::-1])]
    groups += [{"params": [model.positions, model.capitals], "lr": RATE}]
    groups += [{"params": model.output.parameters(), "lr": 10 * RATE}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    epochs = [batches(rows) for _ in range(EPOCHS)]
    steps = sum(map(len, epochs))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 150, 1 - step / steps))
    for epoch in epochs:
        model.train()
        for batch in epoch:
            classes, weights = map(torch.tensor, zip(*(each[2:] for row in batch for each in row.subjects)))
            scores = model(batch)[:, CLASSES[batch[0].task]]
            losses = functional.cross_entropy(scores, classes, reduction="none", label_smoothing=0.005)
            model.zero_grad()
            ((losses * weights).sum() / 32).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            after_epoch(model.eval())
    return model.requires_grad_(False)


def report(rows, model):
    for task, classes in CLASSES.items():
        if groups := [batch for batch in batches(rows) if batch[0].task == task]:
            numbers, weights = map(torch.tensor, zip(*(each[2:] for batch in groups for row in batch for each in row.subjects)))
            suspicions = 1 - torch.cat([model(batch)[:, classes] for batch in groups]).softmax(1)[:, 0]
            is_labelled = (numbers > 0) | (weights > PRESUMED_WEIGHT)
            examples.report(task, suspicions[is_labelled], numbers[is_labelled] > 0)


def write(model, rows):
    """Rounds the large weights to seven bits."""
    tensors = dict(model.state_dict())
    for name, layer in model.named_modules():
        if isinstance(layer, nn.Linear):
            scale = layer.weight.abs().amax(1) / 63
            levels = (layer.weight / scale[:, None]).round()
            layer.weight.copy_(levels * scale[:, None])
            tensors |= {f"{name}.weight": levels.to(torch.int8).t().contiguous(), f"{name}.scale": scale}
    (cases.WEIGHTS / "reader.safetensors").write_bytes(save(tensors))
    samples = []
    for row in random.sample(rows, 12):
        start, end, *_ = row.subjects[0]
        samples.append([{"pieces": row.pieces, "subject": {"start": start, "end": end}}, model([row])[0].tolist()])
    examples.write_samples("reader", samples)


def main():
    random.seed(1)
    torch.manual_seed(1)
    rows = [*click_rows(), *secret_rows()]
    tuning = [row for row in rows if examples.is_for_tuning(row.file)]
    write(train([row for row in rows if not examples.is_for_tuning(row.file)], functools.partial(report, tuning)), rows)


if __name__ == "__main__":
    main()
