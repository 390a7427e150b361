"""How commands print: tables for people, JSON lines for programs."""

import json
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fathomline.messages import Message


def json_line(message: "Message") -> str:
    return f'{{"topic":{json.dumps(message.topic)},{message.model_dump_json()[1:]}'


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    # Wide enough that no cell is ever cut short. Users' text is never read as markup.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)
