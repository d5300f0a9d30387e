"""compat and fits against brute force, over random interfaces whose names have few sizes."""

import itertools
import os
import random
import re
import unittest
from functools import cache

from harness import ask_all

SEED = int(os.environ.get("SEED", "1"))
PAIRS = int(os.environ.get("PAIRS", "300"))
SIZES = ["a", "b"] * 5 + ["1", "2", "3", "a+1", "2*a", "a+b", "a*b", "b-1", "(a+1)//2", "?:1..2", "?:0..3"]
OUTPUT_SIZES = [*SIZES, "o", "o", "o+1", "min(a,b)"]


class Model:
    """Entries are (sizes, optional), and `listed` holds the enumerated shapes of `x`, if it has any."""

    def __init__(self, ranges, entries, listed):
        self.ranges, self.entries, self.listed = ranges, entries, listed
        self.taken = [name for name in entries if not name.startswith("out")]
        self.given = [name for name in entries if name.startswith("out")]

    def written(self):
        def ranged(found):
            return "({}:{}..{})".format(found[0], *self.ranges[found[0]])

        interface = {"inputs": [], "outputs": [], "states": []}
        for name, (sizes, optional) in self.entries.items():
            text = "f32[" + re.sub(r"\b[abo]\b", ranged, ",".join(sizes)) + "]"
            entry = {"name": name, "type": f"Optional[{text}]" if optional else text}
            if name == "x" and self.listed:
                entry["shapes"] = self.listed
            interface["outputs" if name in self.given else "states" if name == "cache" else "inputs"].append(entry)
        return interface

    def shapes(self, name, point):
        sizes = self.entries[name][0]
        shapes = itertools.product(*(values(size, point) for size in sizes))
        return [s for s in shapes if min(s, default=0) >= 0 and (name != "x" or not self.listed or s in self.listed)]

    def behaviour(self):
        """From each set of inputs that it accepts to all the outputs that it may give for them.

        An interface does not say what comes out when an input is left out.
        """
        table = {}
        for point in itertools.product(*(range(low, high + 1) for low, high in self.ranges.values())):
            outputs = set(itertools.product(*(self.shapes(name, point) for name in self.given)))
            choices = [self.shapes(name, point) + [None] * self.entries[name][1] for name in self.taken]
            for call in itertools.product(*choices):
                table.setdefault(call, set()).update(() if None in call else outputs)
        return table


@cache
def values(size, point):
    if size.startswith("?"):
        return range(int(size[2]), int(size[-1]) + 1)
    return [eval(size, dict(zip("abo", point, strict=True)))]


def random_range(rng):
    low = rng.choice([0, 1, 1, 2])
    return low, low + rng.randint(1, 3)


def random_model(rng):
    names = ["x", *(name for name in ("y", "cache") if rng.random() < 0.5), "out", *["out2"] * rng.randint(0, 1)]
    entries = {}
    for name in names:
        sizes = rng.choices(OUTPUT_SIZES if name.startswith("out") else SIZES, k=rng.randint(1, 2))
        entries[name] = (sizes, name == "y" and rng.random() < 0.3)
    listed = None
    if rng.random() < 0.15:
        entries["x"] = (["?:1..3"] * 2, False)
        listed = rng.sample(list(itertools.product((1, 2, 3), repeat=2)), 3)
    return Model({name: random_range(rng) for name in "abo"}, entries, listed)


def changed(rng, model):
    ranges, entries, listed = dict(model.ranges), dict(model.entries), model.listed
    for _ in range(rng.randint(1, 2)):
        name, change = rng.choice(list(entries)), rng.random()
        sizes, optional = entries[name]
        if change < 0.35:
            ranges[rng.choice("abo")] = rng.choice([random_range(rng), (0, 5)])
        elif change < 0.45 and "y" in entries:
            entries["y"] = (entries["y"][0], not entries["y"][1])
        elif name == "x" and listed:
            listed = rng.choice([None, listed[:2], [*listed, (2, 2)]])
        else:
            at, size = rng.randrange(len(sizes)), rng.choice(OUTPUT_SIZES if name in model.given else SIZES)
            entries[name] = ([*sizes[:at], size, *sizes[at + 1 :]], optional)
    if rng.random() < 0.5:
        swap = {"a": "b", "b": "a", "o": "o"}
        ranges = {name: ranges[swap[name]] for name in "abo"}
        for name, (sizes, optional) in entries.items():
            entries[name] = ([re.sub(r"\b[ab]\b", lambda found: swap[found[0]], size) for size in sizes], optional)
    return Model(ranges, entries, listed)


def sound(model):
    """Whether it takes something, and no output's size is ever negative."""
    behaviour = model.behaviour()
    negative = any(
        min(values(size, tuple(low for low, _ in model.ranges.values()))) < 0
        for name in model.given
        for size in model.entries[name][0]
    )
    return behaviour and not negative


class Oracle(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        rng = random.Random(SEED)
        cls.pairs = []
        while len(cls.pairs) < PAIRS:
            old = random_model(rng)
            new = changed(rng, old)
            if sound(old) and sound(new):
                cls.pairs.append((old, new))

    def agree(self, query, cases, least_decided):
        answers = ask_all((query, request) for request, _ in cases)
        for (request, truth), answer in zip(cases, answers, strict=True):
            with self.subTest(request=request, answer=answer):
                self.assertIn(answer.get("ok", "problem"), (truth, None))
        self.assertGreater(sum(answer["ok"] is not None for answer in answers), least_decided * len(cases))

    def test_compat(self):
        cases = []
        for old, new in self.pairs:
            for direction, promise, keeper in (("backward", old, new), ("forward", new, old)):
                kept = keeper.behaviour()
                truth = all(call in kept and kept[call] <= allowed for call, allowed in promise.behaviour().items())
                cases.append(({"old": old.written(), "new": new.written(), "direction": direction}, truth))
        self.agree("compat", cases, 0.8)

    def test_fits(self):
        rng, cases = random.Random(SEED), []
        for old, new in self.pairs:
            if "cache" not in old.entries:
                call = rng.choice(list(old.behaviour()))
                inputs = {name: f"f32{list(shape)}" for name, shape in zip(old.taken, call, strict=True) if shape}
                cases.append(({"model": new.written(), "inputs": inputs}, call in new.behaviour()))
        self.agree("fits", cases, 0.95)
