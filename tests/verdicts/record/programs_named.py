#!/usr/bin/env python3
"""Records the `programs_named` suite: small exports whose positions, loops or calling conventions decide a verdict.

Needs what `gate` needs. The archive is from torch 2.10. Each case is asked of a file and of its saved interface.
"""

from collections import namedtuple
from collections.abc import Callable, Iterator
from typing import Any

import torch
from gate_truth import Call, Family, Outcome, Pt2, export, f32, failure, main, torch_arguments
from torch import Tensor, nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim
from torch.nn import functional as F
from torch.utils import _pytree as pytree

EXAMPLE, BY_ROWS = {"x": f32(4, 4)}, ({0: Dim.AUTO},)
Forward = Callable[[Any, Tensor], Any]


def rows(*sizes: int) -> list[Call]:
    return [{"x": f32(size, 4)} for size in sizes]


def count(x: Tensor) -> Tensor:
    return torch.arange(x.shape[0])


def with_tables(name: str, forward: Forward, *sizes: int, **members: Tensor) -> Family:
    """A program with a table of 8 rows, and with one of 16, which it may replace."""
    models = {
        f"rows{length}": export(forward, EXAMPLE, BY_ROWS, table=torch.zeros(length, 4), **members)
        for length in (16, 8)
    }
    return Family(name, models, rows(*sizes or (3, 8, 9, 17, 300)), "rows8>rows16")


# ---- Positions ----


def written_at_a_buffer(self: nn.Module, x: Tensor) -> Tensor:
    self.table.index_copy_(0, count(x) + self.start, x)
    return self.table.sum(0)


def buckets(x: Tensor, last: int, exact: int = 4) -> Tensor:
    """As T5 makes them of relative positions."""
    apart = (count(x)[:, None] - count(x)).abs()
    far = 4 + (torch.log(apart.float() / 4) * 3.0).long()
    return torch.where(apart < exact, apart, torch.min(far, torch.full_like(far, last)))


def followed() -> Iterator[Family]:
    yield with_tables("buffer-start", written_at_a_buffer, 3, 6, 7, 14, 15, start=torch.tensor(2))
    forwards: dict[str, Forward] = {
        "literal-start": lambda self, x: self.table[count(x) + torch.tensor(1)],
        "targets": lambda self, x: F.cross_entropy(x @ self.table.T, count(x)),
        "likelihood": lambda self, x: F.nll_loss(x @ self.table.T, count(x), ignore_index=0),
        "masked-scatter": lambda self, x: x.masked_scatter(torch.ones_like(x, dtype=torch.bool), self.table),
        "wrapped": lambda self, x: self.table.take_along_dim(count(x)[:, None], 0),
        "sorted": lambda self, x: self.table[x[:, 0].argsort()],
        "ranked": lambda self, x: self.table[x[:, 0].topk(x.shape[0]).indices],
        "shuffled": lambda self, x: self.table[torch.randperm(x.shape[0])],
        "flipped": lambda self, x: self.table[count(x).flip(0)],
        "copied": lambda self, x: self.table[torch.empty_like(x[:, 0], dtype=torch.long).copy_(count(x))],
        "expanded": lambda self, x: self.table.gather(0, count(x)[:, None].expand_as(x)),
    }
    for name, forward in forwards.items():
        yield with_tables(name, forward)
    yield with_tables("buckets", lambda self, x: self.table[buckets(x, 7)], 3, 300)

    def looked_up(self: nn.Module, x: Tensor) -> Tensor:
        return self.table[self.places[0, : x.shape[0]].long()]

    for name, places in {"long": torch.arange(512), "strided": torch.arange(1024).short()[2::2]}.items():
        yield with_tables(f"{name}-buffer", looked_up, 3, 4, 8, 9, 17, places=places[None])


def stored() -> Iterator[Family]:
    def picking(places: list[Any]) -> Pt2:
        return export(lambda self, x: x[self.places], EXAMPLE, BY_ROWS, places=torch.tensor(places))

    yield Family("buffer-rows", {"near": picking([0, 1]), "far": picking([0, 3])}, rows(2, 4), "far>near")

    def masking(*mask: int) -> Pt2:
        return export(lambda self, x: x[:, self.mask], EXAMPLE, BY_ROWS, mask=torch.tensor(mask).bool())

    models = {"two": masking(1, 1, 0, 0), "three": masking(1, 1, 1, 0), "others": masking(0, 1, 0, 1)}
    yield Family("buffer-mask", models, rows(3), "two=others")


class Advancing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.start = nn.Buffer(torch.zeros(8, 4)), nn.Buffer(torch.tensor(0))

    def forward(self, x: Tensor) -> Tensor:
        result = self.table[count(x) + self.start]
        self.start.add_(x.shape[0])
        return result


def changing() -> Iterator[Family]:
    """Each call moves the buffer on, so there is only one."""
    program = torch.export.export(Advancing(), *torch_arguments(EXAMPLE), dynamic_shapes=BY_ROWS)
    yield Family("advanced", {"decomposed": Pt2(program.run_decompositions())}, rows(3))
    yield Family("advancing", {"in-place": Pt2(program)}, rows(3))


def shifted_in_place(self: nn.Module, x: Tensor) -> Tensor:
    places = count(x)
    places[1:] += 2
    return self.table[places]


def unfollowed() -> Iterator[Family]:
    """Sizes decide these too. "Cannot tell" is allowed, and a false pass is not."""
    forwards: dict[str, Forward] = {
        "shifted-in-place": shifted_in_place,
        "scaled": lambda self, x: self.table[(count(x) * 1.5).floor().long()],
        "scaled-by-literal": lambda self, x: self.table[(count(x) * torch.tensor(1.5)).long()],
        "squared": lambda self, x: self.table[(count(x).float() ** 2).long()],
        "grid": lambda self, x: self.table[torch.meshgrid(*[count(x).float()] * 2, indexing="ij")[0].long()],
        "logarithms": lambda self, x: self.table[(torch.log(count(x)[None] + 1.0) * 4).long()],
        "many-buckets": lambda self, x: self.table[buckets(x, 8)],
        "negative-buckets": lambda self, x: F.embedding(buckets(x, 7, 0), self.table),
        "last-flipped": lambda self, x: self.table[count(x).flip(0)[:2]],
        "triangle": lambda self, x: x.masked_scatter(torch.ones_like(x, dtype=torch.bool).tril(), self.table),
    }
    for name, forward in forwards.items():
        yield with_tables(name, forward, 3, 7, 10, 40)

    many = torch.arange(70000).clamp(max=99)
    yield with_tables("huge-buffer", lambda self, x: self.table[self.places[: x.shape[0]]], 3, 9, places=many)

    def looking_up(places: Tensor) -> Pt2:
        def forward(self: nn.Module, x: Tensor) -> Tensor:
            return self.table[self.places[: x.shape[0]].long()]

        return export(forward, EXAMPLE, BY_ROWS, table=torch.zeros(8, 4), places=places)

    for name, places in {"huge": many, "huge-narrow": many.short(), "float": many[:99].float()}.items():
        models = {"near": looking_up(places.clamp(max=7)), "far": looking_up(places)}
        yield Family(f"{name}-places", models, rows(3, 9))

    def first(length: int) -> Pt2:
        return export(lambda self, x: x[count(x) < length], EXAMPLE, BY_ROWS)

    yield Family("computed-mask", {"first2": first(2), "first3": first(3)}, rows(2, 5))

    def moved_through_a_view(self: nn.Module, x: Tensor) -> Tensor:
        self.places[:1].copy_(torch.full([1], x.shape[0]))
        return self.table[self.places]

    yield with_tables("buffer-written", moved_through_a_view, 3, 9, places=torch.tensor([0, 1]))


# ---- Loops ----


def row_at(table: Tensor, place: Tensor) -> Tensor:
    return table.index_select(0, place[None])[0]


def counted_up(self: nn.Module, x: Tensor) -> Tensor:
    first = torch.zeros((), dtype=torch.long), torch.zeros(4)
    return while_loop(lambda i, _: i < x.shape[0], lambda i, total: (i + 1, total + row_at(self.table, i)), first)[1]


def scanned(self: nn.Module, x: Tensor) -> Tensor:
    def step(place: Tensor, row: Tensor) -> tuple[Tensor, Tensor]:
        return place + 1, row + row_at(self.table, place)

    return scan(step, torch.zeros((), dtype=torch.long), x)[1]


def mapped(self: nn.Module, x: Tensor) -> Tensor:
    return map_rows(lambda place, table: row_at(table, place) + 1, torch.arange(12), self.table) + x.sum()


def loops() -> Iterator[Family]:
    yield with_tables("while", counted_up)
    yield with_tables("scan", scanned)
    yield with_tables("map", mapped, 3)


# ---- Calling conventions ----


def relied_on(result: Any, path: str = "result") -> Iterator[tuple[str, tuple[str, list[int]]]]:
    """All that a caller may unpack, look up or measure."""
    if isinstance(result, Tensor | int):
        yield path, (str(result.dtype), list(result.shape)) if isinstance(result, Tensor) else ("int", [result])
        return
    yield path, ("dict" if isinstance(result, dict) else f"{len(result)} items {getattr(result, '_fields', '')}", [])
    for key, member in result.items() if isinstance(result, dict) else enumerate(result):
        yield from relied_on(member, f"{path}[{key!r}]")


class Unpacked(Pt2):
    def run(self, call: Call) -> Outcome:
        arguments, keywords = torch_arguments(call)
        try:
            return Outcome(dict(relied_on(self.module(*arguments, **keywords))))
        except Exception as error:
            return failure(error)


def returning(name: str, holds: str = "", **forwards: Callable[[Tensor], Any]) -> Family:
    def program(forward: Callable[[Tensor], Any]) -> Pt2:
        model = export(lambda self, x: forward(x), EXAMPLE, BY_ROWS)
        model.__class__ = Unpacked
        return model

    return Family(name, {key: program(forward) for key, forward in forwards.items()}, [], holds, rows(3))


def conventions() -> Iterator[Family]:
    forwards, backwards = namedtuple("Forwards", "p q"), namedtuple("Backwards", "q p")
    for kind in forwards, backwards:
        pytree._register_namedtuple(kind, serialized_type_name=kind.__name__)
    yield returning("fields", forwards=lambda x: forwards(x + 1, x * 2), backwards=lambda x: backwards(x + 1, x * 2))
    yield returning("length", pair=lambda x: (x + 1, x * 2), triple=lambda x: (x + 1, x * 2, x - 1))
    yield returning("empty-item", has=lambda x: (x + 1, []), lacks=lambda x: (x + 1,))
    yield returning("empty-member", has=lambda x: {"y": x + 1, "more": []}, lacks=lambda x: {"y": x + 1})
    yield returning("member", "one>two", one=lambda x: {"y": x + 1}, two=lambda x: {"z": x * 2, "y": x + 1})
    yield returning("keys", one=lambda x: {1: x + 1}, three=lambda x: {3: x + 1}, text=lambda x: {"1": x + 1})
    yield returning(
        "number",
        "size=again",
        size=lambda x: (x.sum(), x.shape[0]),
        twice=lambda x: (x.sum(), 2 * x.shape[0]),
        again=lambda x: (x.mean(), (x + 1).shape[0]),
    )


def families() -> Iterator[Family]:
    for kind in followed, stored, changing, conventions:
        yield from kind()


if __name__ == "__main__":
    groups = {"decided": families, "loops": loops, "unfollowed": unfollowed}
    main(__doc__, {name: lambda recorder, seed, kind=kind: recorder.families(kind()) for name, kind in groups.items()})
