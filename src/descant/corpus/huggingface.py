"""A prepared data set in Hugging Face's formats: Parquet files and a tokenizer."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from descant.corpus.items import Item
from descant.corpus.lists import COLUMNS
from descant.encodings.base import Encoding
from descant.encodings.tokens import BOS, EOS, PAD, TokenEncoding
from descant.errors import DescantError, require
from descant.text import printable

FOLDER = "data"
_TEXT_COLUMNS = ("name", *(name for name in COLUMNS if name != "split"), "variant_of")
_ROW_GROUP = 256  # pieces that a writer or a streaming reader holds in memory at a time


class Exporter:
    """Writes pieces, and their ids if there is an `encoding`, for `datasets` and `transformers`."""

    def __init__(self, encoding: Encoding | None) -> None:
        if encoding is not None and not isinstance(encoding, TokenEncoding):
            raise DescantError(
                f"--parquet holds token ids, and {encoding.name} is a grid. "
                "Give --as a token encoding such as remi, or leave out --as for MIDI alone."
            )
        self.encoding = encoding
        self.arrow = require("pyarrow", "huggingface", "--parquet")
        if encoding:
            self.tokenizers = require("tokenizers", "huggingface", "--parquet")

    def write_split(
        self, folder: Path, split: str, pieces: Iterable[tuple[dict[str, Any], Item]]
    ) -> str:
        """Write pairs of a row of the index and its item. Return the file's path in `folder`."""
        from pyarrow.parquet import ParquetWriter

        arrow = self.arrow
        columns = dict.fromkeys(_TEXT_COLUMNS, arrow.string())
        columns |= {"notes": arrow.int64(), "midi": arrow.binary()}
        if self.encoding:
            columns["input_ids"] = arrow.list_(arrow.int32())
        schema = arrow.schema(columns)
        # `load_dataset` takes the splits from names of this pattern.
        name = f"{FOLDER}/{'validation' if split == 'valid' else split}-00000-of-00001.parquet"
        (folder / FOLDER).mkdir(exist_ok=True)
        rows = self._rows(pieces)
        with open(folder / name, "wb") as file, ParquetWriter(file, schema) as writer:
            while group := list(islice(rows, _ROW_GROUP)):
                writer.write_table(arrow.Table.from_pylist(group, schema))
        return name

    def _rows(self, pieces: Iterable[tuple[dict[str, Any], Item]]) -> Iterator[dict[str, Any]]:
        for piece, item in pieces:
            row: dict[str, Any] = {n: printable(piece[n]) for n in _TEXT_COLUMNS if n in piece}
            row |= {"notes": piece["notes"], "midi": item.midi}
            if encoding := self.encoding:
                array = np.frombuffer(item.raw_array(), item.facts["dtype"])
                stream = encoding.to_stream(array.reshape(piece["shape"]))
                row["input_ids"] = encoding.with_special_tokens(stream).astype(np.int32)
            yield row

    def write_tokenizer(self, folder: Path) -> list[str]:
        """Write the files that `AutoTokenizer` loads, if there are ids. Return their names."""
        if not (encoding := self.encoding):
            return []
        ids = {token: index for index, token in enumerate(encoding.stream_vocabulary)}
        tokenizer = self.tokenizers.Tokenizer(self.tokenizers.models.WordLevel(ids))
        tokenizer.pre_tokenizer = self.tokenizers.pre_tokenizers.WhitespaceSplit()
        tokenizer.add_special_tokens([PAD, BOS, EOS])
        tokenizer.post_processor = self.tokenizers.processors.TemplateProcessing(
            single=f"{BOS} $A {EOS}", special_tokens=[(BOS, ids[BOS]), (EOS, ids[EOS])]
        )
        config = {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "pad_token": PAD,
            "bos_token": BOS,
            "eos_token": EOS,
            "model_input_names": ["input_ids", "attention_mask"],
            "clean_up_tokenization_spaces": False,
        }
        texts = {
            "tokenizer.json": tokenizer.to_str(),
            "tokenizer_config.json": json.dumps(config, indent=1),
        }
        for name, text in texts.items():
            (folder / name).write_text(text + "\n", "utf-8")
        return list(texts)
