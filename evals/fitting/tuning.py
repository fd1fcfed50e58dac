"""Trains the LoRA adapters of the reranker and of the entailment model."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from guidegraph.evals.workspace import downloading, progress, require
from guidegraph.kg.encoders.files import download

T = TypeVar("T")
Score = Callable[[Sequence[tuple[str, str]]], Any]  # the logits of some pairs

_RANK = 16
_LEARNING_RATE = 6e-4
_QUESTIONS_PER_STEP = 8
_PASSAGES_PER_QUESTION = 5
_CLAIMS_PER_STEP, _CLAIM_EPOCHS = 20, 2
_PAIRS_PER_PASS = 12  # of about one length, so that little is padding
_MOST_TOKENS = 208


class Lesson(NamedTuple):
    question: str
    right: list[str]  # none, if the library does not answer
    wrong: list[str]  # search's own mistakes, the most tempting first


def tune(model_name: str, lessons: Sequence[Lesson], adapter: Path) -> None:
    """The reranker learns to pick the right passage from among wrong ones, or else none."""
    import torch

    def loss(score: Score, step: Sequence[Lesson]) -> Any:
        pairs = [(lesson.question, text) for lesson in step for text in lesson.right + lesson.wrong]
        scores = score(pairs)[:, -1].split([len(each.right + each.wrong) for each in step])
        # "None of them" is one more rival, with a score of 0.
        losses = [
            -torch.cat([own, own.new_zeros(1)]).log_softmax(0)[0 if lesson.right else -1]
            for lesson, own in zip(step, scores, strict=True)
        ]
        return torch.stack(losses).mean()

    _train(model_name, "query|key|value|dense", _steps(lessons), loss, adapter)


def tune_entailment(
    model_name: str,
    entailment: int,
    groups: Sequence[Sequence[tuple[str, str, bool]]],
    adapter: Path,
) -> None:
    """A group is claims on one piece of evidence: each premise, claim, and whether it follows.

    They stay in one step, so that what the true and the false share teaches nothing.
    """
    import torch

    def loss(score: Score, step: Sequence[tuple[str, str, bool]]) -> Any:
        follows = score([each[:2] for each in step]).softmax(1)[:, entailment]
        truth = torch.tensor([float(each[2]) for each in step])
        return torch.nn.functional.binary_cross_entropy(follows, truth)

    chance, steps = random.Random(0), [list[tuple[str, str, bool]]()]
    for _ in range(_CLAIM_EPOCHS):
        for group in chance.sample(list(groups), len(groups)):
            steps += [[]] * (len(steps[-1]) >= _CLAIMS_PER_STEP)
            steps[-1] += group
    # DeBERTa's queries and keys also project its positions, which conversion has made constants.
    _train(model_name, "value_proj|value|dense", steps, loss, adapter)


def _train(
    model_name: str, layers: str, steps: Sequence[T], loss: Callable[[Score, T], Any], adapter: Path
) -> None:
    require("Tuning a model", "peft")
    import peft
    import torch
    import transformers

    torch.manual_seed(0)
    with downloading(model_name):
        source = download(model_name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        # Where the processor has 16-bit floats, they and plain attention are twice as fast.
        is_fast = torch.cpu._is_avx512_bf16_supported()
        published = transformers.AutoModelForSequenceClassification.from_pretrained(
            source, attn_implementation="eager", dtype="bfloat16" if is_fast else "float32"
        )
    config = peft.LoraConfig(
        r=_RANK, lora_alpha=_RANK, target_modules=rf".*\.encoder\..*\.(?:{layers})"
    )
    # Left in evaluation mode: on a CPU, dropout costs a third of the time.
    model = peft.get_peft_model(published, config).eval()
    optimizer = torch.optim.AdamW(
        [p for p in model.parameters() if p.requires_grad], _LEARNING_RATE
    )
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, len(steps) // 20, len(steps))
    for step in progress(steps, f"Tuning {model_name}"):
        loss(lambda pairs: _logits(model, tokenizer, pairs), step).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    parts: dict[str, Any] = {
        name.removeprefix("base_model.model.")
        .replace("lora_A.weight", "down")
        .replace("lora_B.weight", "up"): weights.numpy().astype(np.float16)
        for name, weights in peft.get_peft_model_state_dict(model).items()
    }
    np.savez_compressed(adapter, **parts)


def average(adapters: Sequence[Path], out: Path) -> None:
    """Side by side, their low-rank factors multiply to the mean of their changes."""
    loaded = [dict(np.load(adapter)) for adapter in adapters]
    parts: dict[str, Any] = {
        name: np.vstack([each[name] for each in loaded])
        if name.endswith(".down")
        else np.hstack([each[name] for each in loaded]) / len(loaded)
        for name in loaded[0]
    }
    np.savez_compressed(out, **parts)


def _steps(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    """One epoch. The more tempting of the wrong passages are drawn more often."""
    chance, drawn = random.Random(0), []
    for question, right, wrong in chance.sample(list(lessons), len(lessons)):
        order = sorted(range(len(wrong)), key=lambda rank: chance.expovariate(1 / (rank + 2)))
        rivals = [wrong[rank] for rank in order[: _PASSAGES_PER_QUESTION - len(right)]]
        drawn.append(Lesson(question, right, rivals))
    return [drawn[n : n + _QUESTIONS_PER_STEP] for n in range(0, len(drawn), _QUESTIONS_PER_STEP)]


def _logits(model: Any, tokenizer: Any, pairs: Sequence[tuple[str, str]]) -> Any:
    import torch

    order = sorted(range(len(pairs)), key=lambda n: len(pairs[n][0] + pairs[n][1]))
    parts = []
    for first in range(0, len(order), _PAIRS_PER_PASS):
        inputs = tokenizer(
            [pairs[n] for n in order[first : first + _PAIRS_PER_PASS]],
            padding=True,
            pad_to_multiple_of=16,
            truncation=True,
            max_length=_MOST_TOKENS,
            return_tensors="pt",
        )
        with torch.autocast("cpu", enabled=model.base_model.dtype == torch.bfloat16):
            parts.append(model(**inputs).logits.float())
    return torch.cat(parts)[torch.tensor(order).argsort()]
