"""Word pieces and their vectors, taken from a pretrained multilingual model. Run it to write `pieces.safetensors`."""

import functools
import json
import math
import re

import torch
from cases import WEIGHTS
from record import CACHE
from safetensors.torch import load_file, save
from transformers import AutoModel, AutoTokenizer

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH = 384
# So many numbers of a vector share one byte, which picks an entry of the codebook.
GROUP = 4
FILE = WEIGHTS / "pieces.safetensors"
OURS = re.compile(
    "▁?([a-zß-äæ-ïñ-öù-üœ]+|[а-яё]+|[\uac00-\ud7a3]+|[0-9]+)"
    "|[\u3040-\u30fa\u30fc-\u30ff\u4e00-\u9fff]+|[▁!-~¡¿«»£¥€₽₩₹·•–—“”„‹›→←×№。、「」]"
)
# The breaks between lines, cells and rows borrow the vectors of these.
BREAKS = {"\n": "</s>", "\n\n": "▁|", "\n\x1e\n": "▁•"}


def fnv(piece):
    value = 0x811C9DC5
    for byte in piece.encode() + b"\0":
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return max(value, 1)


@functools.cache
def vocabulary():
    """Each piece in lower case, by rising hash: that, its number in the model, and how unlikely it is."""
    known = json.loads(AutoTokenizer.from_pretrained(TEACHER).backend_tokenizer.to_str())["model"]["vocab"]
    numbers, odds = {}, {}
    for number, (piece, score) in enumerate(known):
        lower = piece.lower()
        for ours in [lower] if OURS.fullmatch(lower) else [ours for ours in BREAKS if BREAKS[ours] == piece]:
            odds[fnv(ours)] = odds.get(fnv(ours), 0) + math.exp(score)
            if piece == lower or fnv(ours) not in numbers:
                numbers[fnv(ours)] = number
    hashes = sorted(numbers)
    costs = [round(-10 * math.log(odds[value])) for value in hashes]
    return torch.tensor(hashes, dtype=torch.uint32), torch.tensor([numbers[value] for value in hashes]), torch.tensor(costs)


def vectors():
    """What goes into the model for each piece, as the host has it: less their mean, and rounded."""
    stored = load_file(FILE)
    return stored["codebook"][stored["codes"].long()].flatten(1)


def mean():
    return load_file(FILE)["mean"]


@torch.no_grad()
def meanings():
    """What goes into the model for each piece, joined with what comes out when the piece is a whole sentence."""
    file = CACHE / "meanings.pt"
    if not file.exists():
        model, numbers = AutoModel.from_pretrained(TEACHER).eval(), vocabulary()[1]
        inputs = model.embeddings.word_embeddings.weight[numbers]
        sentences = torch.stack([torch.zeros_like(numbers), numbers, torch.full_like(numbers, 2)], 1)
        model.bfloat16()
        outputs = torch.cat([model(input_ids=some).last_hidden_state.float().mean(1) for some in sentences.split(2048)])
        centred = [part - part.mean(0) for part in (inputs, outputs)]
        joined = torch.cat([part / part.norm(dim=1).mean() for part in centred], 1)
        variances, axes = torch.linalg.eigh(joined.T @ joined / len(joined))
        whitened = joined @ axes[:, -WIDTH:] / variances[-WIDTH:] ** 0.25
        torch.save(whitened / whitened.std(), file)
    return torch.load(file)


@torch.no_grad()
def main():
    torch.manual_seed(1)
    hashes, numbers, costs = vocabulary()
    exact = AutoModel.from_pretrained(TEACHER).embeddings.word_embeddings.weight[numbers]
    groups = (exact - exact.mean(0)).reshape(-1, GROUP)
    sample = groups[torch.randint(len(groups), (200_000,))]
    codebook = sample[:256].clone()

    def nearest(points):
        lengths = codebook.square().sum(1)
        return torch.cat([torch.addmm(lengths, some, codebook.T, alpha=-2).argmin(1) for some in points.split(2048)])

    for _ in range(40):
        codebook.index_reduce_(0, nearest(sample), sample, "mean", include_self=False)
    codes = nearest(groups).view(len(exact), -1).to(torch.uint8)
    tensors = {"hashes": hashes, "costs": costs.to(torch.uint8), "codes": codes, "codebook": codebook}
    FILE.write_bytes(save(tensors | {"mean": exact.mean(0)}))


if __name__ == "__main__":
    main()
