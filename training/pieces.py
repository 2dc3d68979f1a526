"""Word pieces and their meanings, taken from a pretrained multilingual model. `shared/src/learnt/pieces.rs` is the twin."""

import json
import re

import torch
from record import CACHE

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DIMENSIONS = 384
LONGEST_PIECE = 16
OUR_SCRIPTS = re.compile("▁?([a-zß-öø-ÿœ]+|[а-яё]+|[\u3040-\u30fa\u30fc-\u30ff\u4e00-\u9fff]+|[\uac00-\ud7a3]+|[0?$])")


def fnv(piece):
    value = 0x811C9DC5
    for byte in piece.encode() + b"\0":
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return max(value, 1)


def load():
    """The pieces' hashes in rising order, and a vector for each."""
    file = CACHE / "pieces.pt"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        torch.save(distil(), file)
    return torch.load(file)


@torch.no_grad()
def distil():
    from transformers import AutoModel, AutoTokenizer

    vocabulary = json.loads(AutoTokenizer.from_pretrained(TEACHER).backend_tokenizer.to_str())["model"]["vocab"]
    ids = {}
    for number, (piece, _) in enumerate(vocabulary):
        lower = piece.lower()
        if OUR_SCRIPTS.fullmatch(lower) and (piece == lower or fnv(lower) not in ids):
            ids[fnv(lower)] = number
    hashes = sorted(ids)
    ids = torch.tensor([ids[value] for value in hashes])

    # What goes into the model for a piece, and what comes out when the piece is a whole sentence.
    model = AutoModel.from_pretrained(TEACHER).eval()
    inputs = model.embeddings.word_embeddings.weight[ids]
    sentences = torch.stack([torch.zeros_like(ids), ids, torch.full_like(ids, 2)], 1)
    model.bfloat16()
    outputs = torch.cat([model(input_ids=some).last_hidden_state.float().mean(1) for some in sentences.split(2048)])

    centred = [part - part.mean(0) for part in (inputs, outputs)]
    joined = torch.cat([part / part.norm(dim=1).mean() for part in centred], 1)
    variances, axes = torch.linalg.eigh(joined.T @ joined / len(joined))
    vectors = joined @ axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25
    return hashes, vectors / vectors.std()


def cut(word, places):
    """The places of the longest pieces that fit, from left to right."""
    rest, found = word if "\u3040" <= word[0] <= "\u9fff" else "▁" + word, []
    while rest:
        end = next((end for end in range(min(len(rest), LONGEST_PIECE), 0, -1) if fnv(rest[:end]) in places), None)
        found += [places[fnv(rest[:end])]] if end else []
        rest = rest[end or 1 :]
    return found
