"""Ways to count the tokens of a message."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from host.base.errors import Invalid
from memory.model import cause_of

# Characters divided by four would only repeat the bytes, and would flatter JSON and checksums, which split finely.
_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,3}|\n|\S")


@dataclass(frozen=True)
class TokenCounter:
    method: str
    count: Callable[[str], int]


ESTIMATE = TokenCounter(
    "an estimate: one for each run of ASCII letters, each three digits or punctuation marks in a row, each line break"
    " and each other character, spaces aside",
    lambda text: len(_PIECE.findall(text)),
)


def load_counter(tokenizer: str) -> TokenCounter:
    """From a tokenizer.json, or by a model's name on the Hugging Face hub."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    try:
        is_file = Path(tokenizer).is_file() or tokenizer.endswith(".json")
        loaded = Tokenizer.from_file(tokenizer if is_file else hf_hub_download(tokenizer, "tokenizer.json"))
        loaded.no_truncation()
        loaded.no_padding()
    except Exception as error:  # noqa: BLE001 - neither library has a base class for its errors
        advice = "give a tokenizer.json, or a model's name on the hub"
        raise Invalid(f"cannot load the tokenizer {tokenizer} ({cause_of(error)}); {advice}") from None
    return TokenCounter(
        f"the tokenizer {tokenizer}, without special tokens",
        lambda text: len(loaded.encode(text, add_special_tokens=False).ids),
    )
