"""GGUF: encodings in answers and in `compat`, damaged headers, splits, and the wording of findings.

What llama.cpp loads is recorded in the `weights` suite.
"""

import json
import struct
import tempfile
import unittest
from pathlib import Path

import model_files as files
from harness import ROOT, SANITIZED, shaped
from model_files import Hole
from peak_memory import peak_memory

TINY, CONTRADICTED = (ROOT / f"docs/examples/{name}.gguf" for name in ("tiny", "contradicted"))
F32, F16, Q4_0, Q8_0 = 0, 1, 2, 8
U16, U32, I32, REAL, STRING, ARRAY = 2, 4, 5, 6, 8, 9
PATTERN = "attention.sliding_window_pattern"
USUAL_KEYS = {
    "context_length": 8,
    "embedding_length": 32,
    "block_count": 4,
    "vocab_size": 8,
    "attention.head_count": 2,
    "attention.layer_norm_rms_epsilon": 0.1,
    "attention.sliding_window": 8,
}
OWN_KEYS = {
    "gemma4": {"attention.key_length_swa": 16, "attention.value_length_swa": 16, "embedding_length_per_layer_input": 0},
    "deepseek2": {
        "attention.q_lora_rank": 8,
        "attention.kv_lora_rank": 8,
        "rope.dimension_count": 8,
        "expert_count": 2,
        "expert_used_count": 1,
        "expert_feed_forward_length": 8,
        "expert_shared_count": 1,
    },
}


def string(text):
    return struct.pack("<Q", len(text.encode())) + text.encode()


def key(name, kind, value):
    return string(name) + struct.pack("<I", kind) + value


def tensor(name, sizes, kind, offset=0):
    """The sizes are in the file's order, the row first."""
    return string(name) + struct.pack(f"<I{len(sizes)}qIQ", len(sizes), *sizes, kind, offset)


def gguf(tensors, keys=(), nbytes=4096):
    header = b"GGUF" + struct.pack("<I2Q", 3, len(tensors), len(keys)) + b"".join([*keys, *tensors])
    return [header, Hole(-len(header) % 32 + nbytes)]


def split(number, tensors, total=2):
    keys = key("split.no", U16, struct.pack("<H", number)), key("split.count", U16, b"\2\0")
    return gguf(tensors, [*keys, key("split.tensors.count", I32, struct.pack("<i", total))])


class Gguf(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, parts, name="model.gguf"):
        return files.write(self.folder / name, parts)

    def answer(self, code, *arguments, **options):
        result = shaped(*arguments, "--json", **options)
        self.assertEqual(result.returncode, code, result.stdout + result.stderr)
        return json.loads(result.stdout)

    def assert_refused(self, path, words, **options):
        result = shaped("model", path, **options)
        self.assertEqual(result.returncode, 2)
        self.assertIn(words, result.stderr.decode())

    def test_an_encoding_is_saved_and_counted(self):
        saved = self.answer(0, "model", self.write(gguf([tensor("w", [64, 3], Q4_0)])))
        self.assertEqual(saved["weights"], [{"name": "w", "type": "f32[3,64]", "encoding": "Q4_0"}])
        self.assertEqual((saved["parameters"], saved["nbytes"]), (192, 6 * 18))
        self.assertEqual(self.answer(0, "model", "-", stdin=json.dumps(saved)), saved)
        for change, words in (({"encoding": "Q4_9"}, "/weights/0/encoding"), ({"type": "f32[3,40]"}, "do not divide")):
            self.assert_refused("-", words, stdin=json.dumps({"weights": [saved["weights"][0] | change]}))

    def test_rows_fold_only_within_an_encoding(self):
        path = self.write(gguf([tensor(f"blk.{i}.w", [32], kind, 32 * i) for i, kind in enumerate((Q4_0, Q4_0, Q8_0))]))
        rows = [row.split() for row in shaped("model", path).stdout.decode().splitlines()[2:4]]
        self.assertEqual([(row[0], row[3]) for row in rows], [("blk.{0..1}.w", "Q4_0"), ("blk.2.w", "Q8_0")])

    def test_compat_sees_encodings(self):
        old = self.write(
            [json.dumps({"weights": [{"name": "w", "type": "f32[32]", "encoding": "Q4_0"}]}).encode()], "old"
        )
        keys = [key("general.architecture", STRING, string("novel"))]
        self.answer(0, "compat", old, self.write(gguf([tensor("w", [32], Q4_0)], keys)))
        for kind in (Q8_0, F32, F16):
            new = self.write(gguf([tensor("w", [32], kind)], keys))
            self.assertEqual(
                [found["rule"] for found in self.answer(1, "compat", old, new)["breaks"]], ["weight-encoding"]
            )
            self.answer(0, "compat", old, new, "--waive", "weight-encoding")

    def test_a_contradicted_model_stands_in_for_none(self):
        saved = self.write([json.dumps(self.answer(0, "model", CONTRADICTED)).encode()], "saved.json")
        for new in (CONTRADICTED, saved):
            self.assertIn("head_count_kv is 2", self.answer(1, "compat", TINY, new)["reason"])
            self.answer(0, "compat", new, TINY)

    def test_a_finding_has_both_shapes_and_every_place(self):
        found = self.answer(1, "verify", CONTRADICTED)["errors"][0]
        self.assertEqual((found["rule"], found["old"], found["new"]), ("weight-shape", "[32, 32]", "[16, 32]"))
        self.assertEqual(found["paths"], [f"/weights/blk.{block}.attn_k.weight" for block in (0, 1)])
        self.answer(1, "verify", f"{CONTRADICTED}#blk.0")

    def test_what_is_not_modelled_cannot_be_told(self):
        for name, value, rule in (
            ("general.name", "a", "architecture-unknown"),
            ("general.type", "adapter", "not-modelled"),
        ):
            keys = key("general.architecture", STRING, string("novel")), key(name, STRING, string(value))
            self.assertEqual(self.answer(3, "verify", self.write(gguf([], keys)))["unchecked"][0]["rule"], rule)
        norm = tensor("output_norm.weight", [32], F32)[:-8]
        # Each of these takes 128 bytes.
        integers = TINY.read_bytes().replace(norm, tensor("output_norm.weight", [32], 26)[:-8])
        self.assertEqual(self.answer(3, "verify", self.write([integers]))["unchecked"][0]["rule"], "weight-type")

    def test_damaged_headers(self):
        one = key("a", U32, bytes(4))
        for parts, words in (
            (gguf([], [one, one]), 'key "a" twice'),
            (gguf([], [key("", U32, bytes(4))]), "empty"),
            (gguf([], [key("a", ARRAY, struct.pack("<IQ", ARRAY, 0))]), "arrays within"),
            (gguf([], [key("a", ARRAY, struct.pack("<IQ", U32, 2**62))]), "length"),
            (gguf([], [key("general.alignment", U32, b"\3\0\0\0")]), "power of two"),
            (gguf([tensor("w", [8], F32), tensor("w", [8], F32, 32)]), 'two tensors are named "w"'),
            (gguf([tensor("w", [8], F32, 32)]), "should be at 0"),
            (gguf([tensor("w" * 64, [8], F32)]), "63 bytes"),
            (gguf([tensor("w", [1] * 5, F32)]), "5 dimensions"),
            (gguf([tensor("w", [-1], F32)]), "size -1"),
            (gguf([tensor("w", [2**40, 2**40], F32)]), "64 bits"),
            (gguf([tensor("w", [32], 31)]), "no longer reads"),
            (gguf([tensor("w", [32], 500)]), "does not know"),
            ([b"GGUF\0\0\0\3", Hole(64)], "big-endian"),
        ):
            with self.subTest(words):
                self.assert_refused(self.write(parts), words)

    def test_cut_off_anywhere(self):
        content = TINY.read_bytes()
        for size in (*range(4, 2000, 97), len(content) - 1):
            self.assert_refused("-", "cut off", stdin=content[:size])

    def test_splits(self):
        first = self.write(split(0, [tensor("a", [8], F32)]), "net/m-00001-of-00002.gguf")
        second = "net/m-00002-of-00002.gguf"
        self.write(split(1, [tensor("b", [8], F32)]), second)
        self.assertEqual([weight["name"] for weight in self.answer(0, "model", first.parent)["weights"]], ["a", "b"])
        self.assert_refused("-", "did not come with it", stdin=first.read_bytes())
        self.assert_refused(self.write([first.read_bytes()]), "must end in -00001-of-00002.gguf")
        for parts, words in (
            (split(0, [tensor("b", [8], F32)]), "under the name of split 2"),
            (split(1, [tensor("a", [8], F32)]), "two tensors"),
            (split(1, []), "split.tensors.count is 2"),
        ):
            self.write(parts, second)
            self.assert_refused(first, words)

    def test_only_the_header_is_touched(self):
        text = key("tokenizer.huggingface.json", STRING, string("x" * 20_000_000))
        path = self.write(gguf([tensor("w", [2**15, 2**20], Q8_0)], [text], 34 * 2**30))
        self.assertEqual(self.answer(0, "model", path)["nbytes"], 34 * 2**30)
        if not SANITIZED:
            self.assertLess(peak_memory("model", path), 16 << 20)

    def test_tokens_of_the_type_byte(self):
        counts = "context_length", "embedding_length", "block_count", "attention.head_count"
        for kind, token, refused in [
            *((kind, token, token == "é") for kind in ("llama", "gpt2", "gemma4", "t5") for token in ("é", "€", "")),
            ("bert", "<0x0A>", True),
            ("rwkv", "a", False),
        ]:
            texts = b"".join(map(string, ["b", "c", token]))
            keys = [
                key("general.architecture", STRING, string("llama")),
                *(key(f"llama.{name}", U32, struct.pack("<I", USUAL_KEYS[name])) for name in counts),
                key("llama.attention.layer_norm_rms_epsilon", REAL, struct.pack("<f", 0.1)),
                key("tokenizer.ggml.model", STRING, string(kind)),
                key("tokenizer.ggml.tokens", ARRAY, struct.pack("<IQ", STRING, 3) + texts),
                key("tokenizer.ggml.token_type", ARRAY, struct.pack("<IQ3i", I32, 3, 1, 1, 6)),
            ]
            with self.subTest(kind, token=token):
                errors = self.answer(1, "verify", self.write(gguf([], keys)))["errors"]
                self.assertEqual("tokenizer" in {found["rule"] for found in errors}, refused)

    def test_keys_at_which_the_first_token_stops(self):
        def encoded(name, value):
            if isinstance(value, list):
                return key(name, ARRAY, struct.pack(f"<IQ{len(value)}i", I32, len(value), *value))
            if isinstance(value, str):
                return key(name, STRING, string(value))
            return key(
                name, *((U32, struct.pack("<I", value)) if isinstance(value, int) else (REAL, struct.pack("<f", value)))
            )

        def contradicts(architecture, change):
            own = USUAL_KEYS | OWN_KEYS.get(architecture, {}) | change
            keys = {"general.architecture": architecture, "tokenizer.ggml.model": "none"}
            keys |= {f"{architecture}.{name}": value for name, value in own.items()}
            errors = self.answer(1, "verify", self.write(gguf([], [encoded(*pair) for pair in keys.items()])))["errors"]
            return {found["rule"] for found in errors} - {"weight-missing"}

        for architecture, name, sound, unsound in (
            ("gemma2", "block_count", [2, 3], [1]),
            ("gemma3", "block_count", [6], [5]),
            ("olmo2", "block_count", [4], [3]),
            ("gemma3", PATTERN, [2, 4], [0, 1, 5, [1, 0, 1, 0]]),
            ("gemma3", "attention.sliding_window", [0], [8]),
            ("gemma4", PATTERN, [[1, 0, 1, 0]], [1, [1] * 4, [0] * 4]),
            ("qwen2vl", "rope.dimension_sections", [[4, 0, 0, 0]], [[0, 0, 0, 4], [8, 8, 1, 0]]),
            ("llama", "attention.layer_norm_rms_epsilon", [0.0], [-1.0]),
            ("deepseek2", "expert_gating_func", [3], [4]),
            ("deepseek2", "attention.temperature_scale", [0.0], [0.1]),
        ):
            for value in sound + unsound:
                with self.subTest(architecture, name=name, value=value):
                    self.assertEqual(
                        contradicts(architecture, {name: value}), set() if value in sound else {"key-value"}
                    )
