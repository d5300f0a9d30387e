"""`verify` on folders and adapters: what it says, and what it will not say. Verdicts are in tests/verdicts."""

import base64
import json
import math
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import CASES, Daemon, shaped
from model_files import Hole, checkpoint, checkpoint_of, npy, pickled, pickled_tensor, safetensors, write

CONFIG = {
    "model_type": "llama",
    "architectures": ["LlamaForCausalLM"],
    "hidden_size": 24,
    "intermediate_size": 36,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
    "vocab_size": 50,
}
ATTENTION = {"q_proj": [24, 24], "k_proj": [8, 24], "v_proj": [8, 24], "o_proj": [24, 24]}
MLP = {"gate_proj": [36, 24], "up_proj": [36, 24], "down_proj": [24, 36]}
LORA = {"peft_type": "LORA", "r": 4, "target_modules": ["k_proj"]}


def decoder(mlp=None):
    layer = {f"self_attn.{name}": shape for name, shape in ATTENTION.items()}
    layer |= mlp or {f"mlp.{name}": shape for name, shape in MLP.items()}
    layer |= {"input_layernorm": [24], "post_attention_layernorm": [24]}
    tensors = {f"model.layers.{i}.{name}.weight": shape for i in range(2) for name, shape in layer.items()}
    return tensors | {"model.embed_tokens.weight": [50, 24], "model.norm.weight": [24], "lm_head.weight": [50, 24]}


def without(tensors, ending):
    return {name: shape for name, shape in tensors.items() if not name.endswith(ending)}


def lora(layers=2):
    module = "base_model.model.model.layers.{}.self_attn.k_proj.lora_{}.weight"
    return {module.format(i, part): shape for i in range(layers) for part, shape in (("A", [4, 24]), ("B", [8, 4]))}


class Folders(unittest.TestCase):
    def setUp(self):
        self.top = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.top)

    def folder(self, config=CONFIG, tensors=None, file="model.safetensors", config_name="config.json"):
        folder = Path(tempfile.mkdtemp(dir=self.top))
        (folder / config_name).write_text(config if isinstance(config, str) else json.dumps(config))
        if file:
            write(folder / file, safetensors(decoder() if tensors is None else tensors))
        return folder

    def adapter(self, config=LORA, tensors=None):
        return self.folder(
            config, lora() if tensors is None else tensors, "adapter_model.safetensors", "adapter_config.json"
        )

    def verify(self, code, *arguments):
        done = shaped("verify", "--json", *arguments)
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def only_break(self, *arguments):
        (found,) = self.verify(1, *arguments)["errors"]
        return found

    def doubt(self, *arguments):
        return self.verify(3, *arguments)["unchecked"][0]["rule"]

    def template(self, text):
        (self.top / "template.txt").write_bytes(text.encode())
        return "--template", self.top / "template.txt"

    def test_a_byte_order_mark_is_named_and_hides_nothing(self):
        folder = self.folder()
        (folder / "config.json").write_bytes(b"\xef\xbb\xbf" + (folder / "config.json").read_bytes())
        self.assertEqual(self.only_break(folder)["path"], "/files/config.json")
        self.assertEqual(
            self.verify(0, folder, "--waive", "file-encoding")["weights"], self.verify(0, self.folder())["weights"]
        )

    def test_the_fix_is_the_key_that_cures_every_misfit(self):
        for key, wrong in [
            ("hidden_size", 48),
            ("num_key_value_heads", 3),
            ("intermediate_size", 40),
            ("vocab_size", 9),
        ]:
            with self.subTest(key):
                found = self.only_break(self.folder(CONFIG | {key: wrong}))
                self.assertIn(f"{key} is {wrong}", found["reason"])
                self.assertEqual(found["fix"], f"if the weights are right, set {key} to {CONFIG[key]}")

    def test_no_key_is_blamed_for_one_odd_tensor(self):
        found = self.only_break(self.folder(tensors=decoder() | {"model.layers.1.mlp.up_proj.weight": [37, 24]}))
        self.assertEqual(
            (found["tensor"], found["old"], found["new"]), ("model.layers.1.mlp.up_proj.weight", "[36, 24]", "[37, 24]")
        )
        self.assertNotIn("set ", found["fix"])

    def test_a_missing_weight_is_explained(self):
        for config, tensors, reason in [
            (CONFIG | {"num_hidden_layers": 3}, decoder(), "num_hidden_layers is 3"),
            (CONFIG | {"mlp_bias": True}, decoder(), "mlp_bias is true"),
            (CONFIG, without(decoder(), "lm_head.weight"), "tie_word_embeddings is not true"),
            (CONFIG, {f"_orig_mod.{name}": shape for name, shape in decoder().items()}, 'start with "_orig_mod."'),
        ]:
            with self.subTest(reason):
                self.assertIn(reason, self.only_break(self.folder(config, tensors))["reason"])

    def test_experts_are_merged(self):
        config = CONFIG | {"model_type": "mixtral", "architectures": ["MixtralForCausalLM"], "num_local_experts": 3}
        parts = {"w1": [36, 24], "w2": [24, 36], "w3": [36, 24]}
        mlp = {f"block_sparse_moe.experts.{e}.{name}": shape for e in range(3) for name, shape in parts.items()}
        tensors = decoder(mlp | {"block_sparse_moe.gate": [3, 24]})
        self.verify(0, self.folder(config, tensors))
        self.assertEqual(self.only_break(self.folder(config, without(tensors, "1.w3.weight")))["rule"], "weight-parts")
        self.assertIn(
            "num_local_experts is 3", self.only_break(self.folder(config, without(tensors, "1.w2.weight")))["reason"]
        )

    def test_what_is_skipped_is_said(self):
        answer = self.verify(0, self.folder(CONFIG | {"num_hidden_layers": 1}))
        self.assertEqual(answer["weights"], {"wanted": 12, "loaded": 12, "tied": 0, "unused": 9})
        self.assertEqual(answer["assumed"][0]["rule"], "weight-unused")

    def test_configs_that_transformers_refuses(self):
        for change in [{"num_attention_heads": 5}, {"vocab_size": "50"}, {"rms_norm_eps": 1}, {"pad_token_id": 50}]:
            with self.subTest(change):
                found = self.only_break(self.folder(CONFIG | change))
                self.assertEqual(found["rule"], "config-refused")
                self.assertIn(next(iter(change)), found["reason"])

    def test_what_is_not_recorded_is_never_a_yes(self):
        for change, rule in [
            ({"model_type": "lama"}, "type-unknown"),
            ({"model_type": None}, "type-unknown"),
            ({"architectures": ["LlamaForDancing"]}, "class-unknown"),
            ({"auto_map": {"AutoModelForCausalLM": "own.Model"}}, "remote-code"),
            ({"auto_map": {"AutoModelForCausalLM": "own.Model"}, "vocab_size": 9}, "remote-code"),
            ({"hidden_act": "prelu"}, "config-unknown"),
            ({"rope_scaling": {"type": "spiral"}}, "config-unknown"),
            ({"rope_scaling": {"type": "linear"}}, "config-unknown"),
            ({"num_hidden_layers": 10**12}, "config-unknown"),
            ({"per_layer_config": {"0": {"head_dim": 2}}}, "config-unknown"),
            ({"quantization_config": {"quant_method": "hqq"}}, "quantization-unknown"),
        ]:
            with self.subTest(change):
                self.assertEqual(self.doubt(self.folder(CONFIG | change)), rule)

    def settles(self, config):
        """Whether the config is taken, by how far the check of a folder with the wrong weights gets."""
        done = shaped("verify", "--json", self.folder(config, {"none": [1]}))
        self.assertIn(done.returncode, (1, 3), done.stdout + done.stderr)
        return "weights" in json.loads(done.stdout)

    def test_rotary_settings_go_by_the_type(self):
        linear, length = {"rope_type": "linear", "factor": 2.0}, {"original_max_position_embeddings": 512}
        yarn, dynamic = linear | length | {"rope_type": "yarn"}, linear | {"rope_type": "dynamic"}
        llama3 = yarn | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
        plain = {"rope_type": "default", "rope_theta": 1e4}
        by_layer = {"full_attention": plain, "sliding_attention": plain}

        def long(pairs):
            return {"type": "longrope", "short_factor": [1.0] * pairs, "long_factor": [1.0] * pairs}

        for name, taken, keys in [
            ("llama", True, {"rope_scaling": llama3}),
            ("llama", True, {"rope_scaling": yarn, "head_dim": None}),
            ("llama", False, {"rope_scaling": {"type": "mrope"}}),
            ("llama", False, {"rope_scaling": yarn | {"beta_fast": "32"}}),
            ("llama", False, {"rope_scaling": llama3 | {"low_freq_factor": 0}}),
            ("llama", False, {"rope_parameters": yarn | {"rope_theta": 1}}),
            ("qwen2", True, {"rope_scaling": yarn}),
            ("qwen2", False, {"rope_parameters": by_layer}),
            ("qwen2_5_vl", True, {"rope_scaling": {"type": "mrope", "mrope_section": [16, 24, 24]}}),
            ("mixtral", True, {"rope_scaling": linear}),
            ("mixtral", True, {"rope_scaling": yarn, "head_dim": 128}),
            ("mixtral", False, {"rope_scaling": yarn}),
            ("mixtral", False, {"rope_parameters": dynamic, "head_dim": None}),
            ("deepseek_v3", True, {"rope_scaling": yarn | {"mscale": 1.0, "mscale_all_dim": 0, "beta_fast": 32}}),
            ("deepseek_v3", False, {"rope_scaling": yarn, "head_dim": None}),
            ("deepseek_v3", False, {"rope_scaling": long(32)}),
            ("glm4_moe", True, {"rope_scaling": yarn, "head_dim": 128}),
            ("glm4_moe", True, {"rope_scaling": dynamic}),
            ("glm4_moe", False, {"rope_scaling": yarn}),
            ("gpt_neox", True, {"rope_scaling": long(12)}),
            ("gpt_neox", False, {"rope_scaling": long(48)}),
            ("phi3", True, {"rope_scaling": long(48)}),
            ("phimoe", True, {"rope_scaling": long(64) | {"short_mscale": 1.2, "long_mscale": 1.2}}),
            ("phimoe", False, {"rope_scaling": linear}),
            ("recurrent_gemma", False, {"rope_scaling": yarn, "num_hidden_layers": 2}),
            ("gemma3_text", True, {"rope_scaling": linear}),
            ("gemma3_text", True, {"rope_parameters": by_layer | {"full_attention": linear}}),
            ("gemma3_text", False, {"rope_parameters": linear}),
            ("gemma3_text", False, {"rope_parameters": by_layer | {"full_attention": llama3}, "num_hidden_layers": 2}),
            ("gemma4_text", True, {"rope_parameters": by_layer}),
            ("gemma4_text", False, {"rope_parameters": {"sliding_attention": plain}}),
            ("gemma4_text", False, {"rope_parameters": by_layer | {"full_attention": linear}}),
            ("gemma4_text", False, {"rope_parameters": by_layer, "rope_scaling": linear}),
            ("gemma4_text", False, {"rope_scaling": None}),
            ("mistral4", False, {"head_dim": None}),
            ("nomic_bert", True, {"rope_scaling": dynamic}),
            ("t5gemma2", True, {"decoder": {"rope_scaling": linear}}),
            ("paddleocr_vl", True, {"rope_scaling": {"rope_type": "default", "mrope_section": [16, 24, 24]}}),
            ("bloom", True, {"rope_scaling": linear, "rope_theta": 1e4}),
            ("bloom", False, {"rope_scaling": yarn, "rope_theta": 1e4}),
        ]:
            with self.subTest(name, **keys):
                self.assertEqual(self.settles({"model_type": name} | keys), taken)

    def test_a_trained_number_must_start_as_a_float(self):
        self.assertTrue(self.settles({"model_type": "clip", "logit_scale_init_value": 2.0}))
        found = self.only_break(self.folder({"model_type": "clip", "logit_scale_init_value": 2}))
        self.assertEqual((found["rule"], found["path"]), ("config-refused", "/config/logit_scale_init_value"))

    def test_layers_that_a_quantizer_may_not_find(self):
        for name, settings in [
            ("bert", {"quant_method": "gptq", "bits": 4}),
            ("gpt2", {"quant_method": "gptq", "bits": 4}),
            ("gpt2", {"quant_method": "awq"}),
            ("llama", {"quant_method": "gptq", "bits": 4, "block_name_to_quantize": "model.blocks"}),
        ]:
            with self.subTest(name=name, settings=settings):
                folder = self.folder({"model_type": name, "quantization_config": settings})
                self.assertEqual(self.doubt(folder), "quantization-unknown")

    def test_only_another_spelling_of_a_type_is_suggested(self):
        for name, suggested in [("GPT-NeoX", True), ("gpt_neox2", False)]:
            (found,) = self.verify(3, self.folder(CONFIG | {"model_type": name}))["unchecked"]
            self.assertEqual('"gpt_neox"' in found["fix"], suggested)

    def test_settings_that_can_stop_a_load(self):
        for change in [
            {"attn_implementation": "flash_attention_2"},
            {"fusion_config": {"a": 1}},
            {"max_new_tokens": 0},
        ]:
            with self.subTest(change):
                folder = self.folder(CONFIG | change)
                self.assertEqual(self.doubt(folder), "setting-unknown")
                self.verify(0, folder, "--waive", f"setting-unknown:/config/{next(iter(change))}")
                self.verify(1, self.folder(CONFIG | change | {"vocab_size": 9}))
        self.verify(1, self.folder(CONFIG | {"architectures": "LlamaForCausalLM"}))
        folder = self.folder()
        for code, text in [
            (3, '{"num_return_sequences": 3}'),
            (0, '{"num_return_sequences": 3, "do_sample": true}'),
            (3, '{"num_return_sequences": 3, "num_beams": 2}'),
            (3, '{"suppress_tokens": [1, 2], "forced_eos_token_id": 2}'),
            (0, '{"pad_token_id": -1, "eos_token_id": [1, 2]}'),
            (3, '{"pad_token_id": [0, 1]}'),
            (3, '{"pad_token_id": "0"}'),
            (3, "[]"),
        ]:
            (folder / "generation_config.json").write_text(text)
            self.verify(code, folder)
        folder = self.folder(CONFIG | {"max_new_tokens": 0})
        (folder / "generation_config.json").write_text("{}")
        self.verify(3, folder)
        for code, config in [(3, CONFIG), (0, CONFIG | {"dtype": "float32"})]:
            file = self.folder(config) / "model.safetensors"
            file.write_bytes(file.read_bytes().replace(b'"F32"', b'"I32"'))
            self.verify(code, file)

    def test_a_waived_setting_hides_no_other(self):
        for change in [
            {"experts_implementation": "a", "attn_implementation": "b"},
            {"attribute_map": {"a": "b"}, "sub_configs": {"a": "b"}},
            {"max_new_tokens": 0, "streamer": 1, "assistant_model": 1},
        ]:
            folder = self.folder(CONFIG | change)
            paths = {found["path"] for found in self.verify(3, folder)["unchecked"]}
            self.assertEqual(paths, {f"/config/{key}" for key in change})
            self.verify(3, folder, "--waive", f"setting-unknown:/config/{next(iter(change))}")

    def test_elements_smaller_than_a_byte_are_not_loaded(self):
        header = json.dumps({"w": {"dtype": "F4", "shape": [24], "data_offsets": [0, 12]}})
        folder = self.folder(tensors=without(decoder(), "model.norm.weight"), file="a.safetensors")
        header = header.replace('"w"', '"model.norm.weight"').encode()
        write(folder / "b.safetensors", [len(header).to_bytes(8, "little"), header, Hole(12)])
        places = dict.fromkeys(decoder(), "a.safetensors") | {"model.norm.weight": "b.safetensors"}
        (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))
        self.assertEqual(self.doubt(folder), "weight-unknown")

    def test_a_config_beside_weights_of_another_format(self):
        folder = self.folder(file=None)
        write(folder / "x.npy", npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", 8))
        self.assertEqual(self.doubt(folder), "file-format")
        self.verify(0, folder / "x.npy")

    def test_shards_that_disagree(self):
        folder = self.folder(file="a.safetensors")
        index = {"metadata": {}, "weight_map": dict.fromkeys(decoder(), "a.safetensors") | {"x": "b.safetensors"}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
        for code, shape in [(0, [50, 24]), (2, [3, 3])]:
            write(folder / "b.safetensors", safetensors({"x": [1], "lm_head.weight": shape}))
            self.verify(code, folder)

    def test_a_config_as_python_or_an_editor_writes_it(self):
        text = json.dumps(CONFIG, indent=2)[:-1] + ', "a": -Infinity, "b": NaN, "c": 1000000000000000019884624838656}'
        self.verify(0, self.folder(text.replace("{", '{"vocab_size": 1, "NaN \\" ": 0,', 1).replace("\n", "\r\n")))
        for broken in ["", "{", "[]"]:
            self.assertIn("config.json", self.verify(2, self.folder(broken))["detail"])

    def test_files_that_the_loader_would_not_read(self):
        folder = self.folder(file="weights.safetensors")
        self.assertEqual(self.only_break(folder)["rule"], "file-name")
        self.verify(0, folder / "weights.safetensors")
        index = {"weight_map": dict.fromkeys(decoder(), "weights.safetensors")}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
        self.assertEqual(self.only_break(folder)["rule"], "file-index")
        (folder / "model.safetensors.index.json").write_text(json.dumps(index | {"metadata": {}}))
        self.verify(0, folder / "model.safetensors.index.json")

    def test_weights_without_a_config(self):
        for file in ("model.safetensors", "model.fp16.safetensors", "adapter_model.safetensors"):
            folder = self.folder(file=file, config_name="other.json")
            self.assertEqual(self.only_break(folder)["rule"], "config-missing")
            self.assertEqual(self.verify(0, folder / file)["assumed"][0]["rule"], "only-wholeness")
        self.assertIn(b"only the wholeness", shaped("verify", folder / file).stdout)
        self.verify(0, self.folder(file="own.safetensors", config_name="other.json"))

    def test_a_loader_tells_the_format_by_the_name(self):
        self.assertEqual(self.only_break(self.folder(file="pytorch_model.bin"))["rule"], "file-format")
        folder = self.folder(file=None)
        write(folder / "pytorch_model.bin", checkpoint(decoder()))
        self.verify(0, folder)
        for parts in (checkpoint(decoder()), npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}\n", 8)):
            write(folder / "model.safetensors", parts)
            self.assertEqual(self.only_break(folder)["rule"], "file-format")
        folder = self.folder(file="part.bin")
        index = {"metadata": {}, "weight_map": dict.fromkeys(decoder(), "part.bin")}
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index))
        self.assertIn("ending of its name", self.only_break(folder)["reason"])

    def test_a_pickle_must_be_one_dict_of_tensors(self):
        tensors = b"".join(pickled(name) + pickled_tensor(shape, name) for name, shape in decoder().items())
        storages = {f"archive/data/{name}": [Hole(4 * math.prod(shape))] for name, shape in decoder().items()}
        folder = self.folder(file=None)
        for code, opcodes in [
            (3, b"}(" + tensors + pickled("args") + b"cargparse\nNamespace\n)\x81u"),
            (1, b"cown\nModel\n)\x81}(" + tensors + b"ub"),
            (1, b"}(" + pickled("model") + b"}(" + tensors + b"uu"),
        ]:
            write(folder / "pytorch_model.bin", checkpoint_of(opcodes, storages))
            answer = self.verify(code, folder)
            self.assertEqual([found["rule"] for found in answer["errors"] or answer["unchecked"]], ["file-format"])
        self.verify(0, f"{folder}/pytorch_model.bin#model")
        index = {"metadata": {}, "weight_map": {"model.lm_head.weight": "pytorch_model.bin"}}
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index))
        self.assertIn("a shard of", self.only_break(folder / "pytorch_model.bin.index.json")["reason"])
        file = write(folder / "pytorch_model.bin", checkpoint(decoder()))
        file.write_bytes(file.read_bytes().replace(b"\x80\x02}(", b"\x80\x04}(", 1))
        self.assertIn("protocol", self.only_break(folder)["reason"])

    def test_an_adapter_in_a_models_folder_is_loaded_too(self):
        folder = self.folder()
        (folder / "adapter_config.json").write_text(json.dumps(LORA))
        self.assertIn("delete adapter_config.json", self.only_break(folder)["fix"])
        write(folder / "adapter_model.safetensors", safetensors(lora()))
        self.assertEqual(self.verify(0, folder)["adapter"], {"modules": 2, "loaded": 4})
        write(folder / "adapter_model.safetensors", safetensors(lora(3)))
        self.assertEqual(self.only_break(folder)["rule"], "adapter-dropped")
        self.verify(0, folder / "model.safetensors")

    def test_a_graph_beside_a_config_is_still_a_graph(self):
        folder = self.folder(file=None)
        shutil.copy(CASES / "onnx" / "concat-sum.onnx", folder)
        self.assertIn("inputs", self.verify(0, folder))
        self.assertIn("only for weights", self.verify(2, folder, "--tensor-parallel", 2)["detail"])
        self.assertIn("only for a graph", self.verify(2, self.folder(), "--dim", "n=2")["detail"])

    def test_tensor_parallel(self):
        folder = self.folder()
        self.assertEqual(self.verify(0, folder, "--tensor-parallel", 2)["tensor_parallel"], [1, 2])
        self.assertIn("2 key-value heads", self.verify(1, folder, "--tensor-parallel", 3)["reason"])
        waiver = "--waive", "tensor-parallel:/config/num_key_value_heads"
        self.assertIn("vocab_size is 50", self.verify(1, folder, "--tensor-parallel", 6, *waiver)["reason"])
        self.verify(0, folder, "--tensor-parallel", 6, *waiver, "--waive", "tensor-parallel:/config/vocab_size")
        self.assertIn("the 50 features evenly", self.verify(1, folder, "--tensor-parallel", 6, *waiver)["reason"])
        self.verify(2, folder, "--tensor-parallel", 0)

    def test_waivers_formats_and_check_files(self):
        folder = self.folder(CONFIG | {"vocab_size": 9})
        self.verify(1, folder, "--waive", "weight-shape:/weights/lm_head.weight")
        self.verify(0, folder, "--waive", "weight-shape:/weights/*")
        for form in ("text", "junit", "github", "markdown"):
            self.assertIn(b"has 50 rows", shaped("verify", folder, "--format", form).stdout)
        request = {"file": self.adapter().name, "base": {"file": self.folder().name}, "tensor_parallel": 2}
        (self.top / "checks.json").write_text(
            json.dumps({"checks": [{"name": "a", "query": "verify", "request": request}]})
        )
        done = shaped("check", self.top / "checks.json")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_an_adapter_and_its_base(self):
        adapter = self.adapter()
        self.assertEqual(self.verify(0, adapter, "--base", self.folder())["adapter"], {"modules": 2, "loaded": 4})
        self.verify(0, adapter, "--base", self.folder(file=None))
        self.assertEqual(self.doubt(adapter), "base-unknown")
        self.assertEqual(self.doubt(adapter, "--base", self.folder(CONFIG | {"model_type": "own"})), "type-unknown")
        other = self.folder(CONFIG | {"num_key_value_heads": 3}, file=None)
        self.assertIn("num_key_value_heads is 3", self.only_break(adapter, "--base", other)["reason"])
        self.assertTrue(
            self.only_break(adapter, "--base", self.folder(CONFIG | {"vocab_size": 9}))["path"].startswith("/base/")
        )
        self.assertIn("only an adapter", self.verify(2, self.folder(), "--base", self.folder())["detail"])
        self.verify(2, adapter, "--base", self.top / "nowhere")

    def test_adapters_that_peft_refuses_or_that_are_not_known(self):
        base = "--base", self.folder()
        self.assertIn("set r to 4", self.only_break(self.adapter(LORA | {"r": 8}))["fix"])
        self.assertEqual(self.only_break(self.adapter(tensors={}), *base)["rule"], "adapter-missing")
        for targets in (["k_proj", "mlp"], ["k_proj", "norm"], ["key"]):
            self.assertEqual(
                self.only_break(self.adapter(LORA | {"target_modules": targets}), *base)["rule"], "adapter-target"
            )
        self.assertEqual(self.only_break(self.adapter(LORA | {"lora_dropout": 2}), *base)["rule"], "config-refused")
        for change in [
            {"init_lora_weights": "pissa_niter_x"},
            {"alpha_pattern": None},
            {"alpha_pattern": {"(": 1}},
            {"peft_type": "IA3"},
            {"target_modules": "(?i).*K_PROJ"},
            {"target_parameters": ["a"]},
            {"use_bdlora": {"nblocks": 2}},
        ]:
            self.assertEqual(self.doubt(self.adapter(LORA | change), *base), "config-unknown")
        self.assertEqual(
            self.verify(0, self.adapter(tensors=lora(1)), *base)["assumed"][0]["rule"], "adapter-untrained"
        )

    def test_targets_that_may_have_no_weights(self):
        base = "--base", self.folder()
        for targets in (
            ["k_proj", "act_fn"],
            ["k_proj", "model.rotary_emb"],
            r".*(k_proj|mlp\..*)",
            r".*(k_proj|s\.1\.mlp\..*)",
            ".*(k_proj|_emb)",
        ):
            self.assertEqual(self.doubt(self.adapter(LORA | {"target_modules": targets}), *base), "target-unknown")
        for targets in (["k_proj", "fc1", "proj", "attn.softmax"], ".*_proj", ".*proj.*", "all-linear"):
            self.verify(0, self.adapter(LORA | {"target_modules": targets}), *base)

    def test_each_type_has_its_own_modules_without_weights(self):
        config = {"model_type": "bert", "architectures": ["BertForMaskedLM"], "hidden_size": 24}
        base = "--base", self.folder(config, file=None)
        module = "base_model.model.cls.predictions.transform.dense"
        tensors = {f"{module}.lora_A.weight": [4, 24], f"{module}.lora_B.weight": [24, 4]}
        self.verify(0, self.adapter(LORA | {"target_modules": r".*transform\.dense"}, tensors), *base)
        targets = r".*transform\.(dense|transform.*)"
        answer = self.verify(3, self.adapter(LORA | {"target_modules": targets}, tensors), *base)
        self.assertIn("cls.predictions.transform.transform_act_fn", answer["reason"])

    def test_a_template_may_list_its_modules_without_weights(self):
        base = "--base", self.folder({}, file=None)
        tensors = {"base_model.model.net.0.lora_A.weight": [4, 3], "base_model.model.net.0.lora_B.weight": [5, 4]}
        for code, targets, listed in [
            (0, ["net.0"], ""),
            (3, ["net.0", "gate"], ""),
            (3, r"net\.\d", ""),
            (0, r"net\.\d", "weightless"),
            (3, r"net\.\d", "weightless net.*"),
            (0, r"net\.0|.*gate", "weightless net.* side side.act"),
            (3, r"net\.0|.*act", "weightless net.* side side.act"),
        ]:
            template = self.template(f"net.0: linear [5, 3]\n{listed}")
            self.verify(code, self.adapter(LORA | {"target_modules": targets}, tensors), *base, *template)

    def test_modules_without_weights_in_a_numbered_or_parametrized_one(self):
        base = "--base", self.folder({}, file=None)
        tensors = {f"base_model.model.expert_3.fc.lora_{side}.weight": [4, 4] for side in "AB"}
        layers = "expert_3.fc: linear [4, 4]\nconv.parametrizations.weight.original0: [4]\nweightless *.act"
        for code, targets in (0, r"expert_\d\.fc"), (3, r"expert_\d\..*"), (3, ["fc", "weight.0"]):
            adapter = self.adapter(LORA | {"target_modules": targets}, tensors)
            self.verify(code, adapter, *base, *self.template(layers))

    def test_an_adapter_that_peft_would_fill_with_values_of_its_own(self):
        for change, tensors in [
            ({}, without(lora(), "1.self_attn.k_proj.lora_A.weight")),
            ({"use_dora": True}, lora()),
            ({"init_lora_weights": False}, lora(1)),
        ]:
            found = self.only_break(self.adapter(LORA | change, tensors), "--base", self.folder())
            self.assertEqual(found["rule"], "adapter-missing")

    def test_a_base_that_is_not_whole(self):
        shard = self.folder(file="model-00001-of-00002.safetensors")
        self.assertIn("index", self.verify(2, self.adapter(), "--base", shard)["detail"])
        self.verify(1, self.adapter(), "--base", self.folder(CONFIG | {"vocab_size": 9}, file="model.fp16.safetensors"))
        self.verify(3, self.adapter(), "--base", self.folder(CONFIG | {"max_new_tokens": 0}, file=None))

    def test_an_adapter_brings_its_own_head(self):
        adapter = self.adapter(LORA | {"task_type": "SEQ_CLS"}, lora() | {"base_model.model.score.weight": [2, 24]})
        self.assertEqual(self.verify(0, adapter, "--base", self.folder())["class"], "LlamaForSequenceClassification")

    def test_two_tensors_for_one_tied_weight(self):
        config = LORA | {"target_modules": ["k_proj", "embed_tokens", "lm_head"]}
        names = "model.embed_tokens", "lm_head"
        embedding, head = ({f"base_model.model.{name}.base_layer.weight": [50, 24]} for name in names)
        tied = "--base", self.folder(CONFIG | {"tie_word_embeddings": True})
        both = self.adapter(config, lora() | embedding | head)
        self.assertEqual(self.doubt(both, *tied), "adapter-tied")
        self.verify(0, both, *tied, "--waive", "adapter-tied")
        self.verify(0, both, "--base", self.folder())
        self.verify(0, self.adapter(config, lora() | embedding), *tied)
        copies = {f"base_model.model.{name}.weight": [50, 24] for name in names}
        self.assertEqual(self.doubt(self.adapter(LORA, lora() | copies), *tied), "adapter-tied")
        self.verify(0, self.adapter(LORA | {"modules_to_save": ["embed_tokens", "lm_head"]}, lora() | copies), *tied)

    def test_a_task_that_generates_needs_a_class_that_does(self):
        classifier = CONFIG | {"architectures": ["LlamaForSequenceClassification"]}
        tensors = without(decoder(), "lm_head.weight") | {"score.weight": [2, 24]}
        adapter = self.adapter(LORA | {"task_type": "CAUSAL_LM"})
        self.verify(0, self.adapter(), "--base", self.folder(classifier, tensors))
        self.assertEqual(self.only_break(adapter, "--base", self.folder(classifier, tensors))["rule"], "adapter-task")
        self.assertEqual(self.doubt(adapter, "--base", self.folder(classifier, file=None)), "weight-unknown")
        tied = "--base", self.folder(classifier | {"tie_word_embeddings": True}, tensors)
        self.assertEqual(self.verify(0, adapter, *tied)["class"], "LlamaForCausalLM")
        self.assertEqual(
            self.only_break(self.adapter(LORA | {"task_type": "SEQ_2_SEQ_LM"}), *tied)["rule"], "adapter-task"
        )
        layer = "model.layers.0.self_attn.k_proj: linear [8, 24]"
        adapter = self.adapter(LORA | {"task_type": "CAUSAL_LM"}, lora(1))
        for code, classes in (0, ""), (0, "class A\n  generates"), (1, "class A\n  b: [1]\nclass B\n  generates"):
            self.verify(code, adapter, "--base", self.folder({}, file=None), *self.template(f"{layer}\n{classes}"))

    def test_the_class_for_a_task_may_have_weights_that_nobody_brings(self):
        template = self.template(
            "model.layers.0.self_attn.k_proj: linear [8, 24]\nclass Own\n  b: [1]\n"
            "class OwnForSequenceClassification\n  pooler: [3]\n  score: linear [2, 24]"
        )
        adapter = self.adapter(LORA | {"task_type": "SEQ_CLS"}, lora(1) | {"base_model.model.score.weight": [2, 24]})
        tensors = {"model.layers.0.self_attn.k_proj.weight": [8, 24], "b": [1]}
        self.assertEqual(self.doubt(adapter, "--base", self.folder({}, tensors), *template), "weight-unknown")
        self.verify(0, adapter, "--base", self.folder({}, tensors | {"pooler": [3]}), *template)

    def test_all_biases_of_a_module_that_is_saved_whole(self):
        layers = "model.layers.0.self_attn.k_proj: linear [8, 24]\nscore: linear [2, 8], bias\n"
        base = "--base", self.folder({}, file=None), *self.template(f"{layers}classifier.dense: linear [2, 8], bias")
        saved = {"score.weight": [2, 8], "classifier.dense.weight": [2, 8]}
        saved |= dict.fromkeys(["score.bias", "score.original_module.bias", "score.modules_to_save.bias"], [2])
        saved |= dict.fromkeys(["classifier.dense.bias", "classifier.modules_to_save.default.dense.bias"], [2])
        tensors = lora(1) | {f"base_model.model.{name}": shape for name, shape in saved.items()}
        config = LORA | {"task_type": "SEQ_CLS", "bias": "all"}
        self.verify(0, self.adapter(config, tensors), *base)
        self.verify(1, self.adapter(config | {"bias": "none"}, tensors), *base)
        self.verify(1, self.adapter(config, without(tensors, "score.bias")), *base)

    def test_an_adapter_on_multihead_attention(self):
        config = {"model_type": "siglip_vision_model", "hidden_size": 24}
        sizes = {"lora_A": [4, 24], "lora_B": [72, 4]}
        sizes |= {"base_layer.out_proj.lora_A": [4, 24], "base_layer.out_proj.lora_B": [24, 4]}
        tensors = {f"base_model.model.head.attention.{name}.weight": shape for name, shape in sizes.items()}
        adapter = self.adapter(LORA | {"target_modules": ["attention"]}, tensors)
        self.assertEqual(self.doubt(adapter, "--base", self.folder(config, file=None)), "adapter-target")

    def test_an_adapter_of_a_later_peft(self):
        base = "--base", self.folder()
        config, tensors = LORA | {"modules_to_save": ["norm"]}, lora() | {"base_model.model.model.norm.weight": [24]}
        later = config | {"peft_version": "0.22.0", "use_bdlora": None}
        self.verify(1, self.adapter(config | {"peft_version": "0.18.1"}, tensors), *base)
        self.assertEqual(self.doubt(self.adapter(later, tensors), *base), "release-unknown")
        self.assertEqual(self.only_break(self.adapter(later), *base)["rule"], "adapter-missing")
        self.verify(0, self.adapter(later | {"modules_to_save": ["model.norm"]}, tensors), *base)

    def test_a_module_that_names_its_layers_has_no_numbered_members(self):
        base = "--base", self.folder({"model_type": "qwen2_5_vl", "vision_config": {"hidden_size": 16}}, file=None)
        module = "base_model.model.visual.merger.mlp.0"
        tensors = {f"{module}.lora_A.weight": [4, 64], f"{module}.lora_B.weight": [64, 4]}
        for code, targets in (0, ["mlp.0"]), (3, ["mlp.0", "mlp.1"]):
            self.verify(code, self.adapter(LORA | {"target_modules": targets}, tensors), *base)

    def test_a_template_solves_for_what_the_config_lacks(self):
        template = self.template("\ufeff# Mine\r\n\r\na: linear [2*n, width], bias\r\nb: [n + 1, _]  # any\r\n")
        tensors = {"a.weight": [6, 5], "a.bias": [6], "b": [4, 9]}
        self.verify(0, self.folder({"width": 5}, tensors), *template)
        self.assertIn("width is 4", self.only_break(self.folder({"width": 4}, tensors), *template)["reason"])
        self.assertEqual(self.only_break(self.folder({}, tensors | {"b": [5, 9]}), *template)["tensor"], "b")
        self.assertNotEqual(shaped("verify", self.folder({}, {"a": [7]}), *self.template("a: [2*n]")).returncode, 0)

    def test_a_bad_template_is_an_error_with_its_line(self):
        for text, detail in [
            ("a: [1]\nb [2]", "line 2"),
            ("a: [1 +]", "line 1: expected a formula"),
            ("a:\n    b: [1]\n  c: [1]", "line 3 is indented"),
            ("use Nothing", "no part called Nothing"),
            ("a: [nothing(1)]", "no function nothing"),
            ("part A\n  use A\nuse A", "nesting"),
            ("a: [" + "(" * 5000, "nesting"),
            ("for i in range(60000)\n  for j in range(60000)\n    known true", ""),
        ]:
            with self.subTest(text[:30]):
                self.assertIn(detail, self.verify(2, self.folder(), *self.template(text))["detail"])

    def test_the_daemon_takes_a_template_and_opens_no_base(self):
        data = (self.folder(tensors={"a": [2, 4]}) / "model.safetensors").read_bytes()
        request = {"base64": base64.b64encode(data).decode(), "template": "a: [n, 2*n]"}
        with Daemon() as daemon:
            self.assertIs(json.loads(daemon.request("POST", "/v1/verify?template=a:[n,n]", data).data)["ok"], False)
            line = json.dumps({"query": "verify", "request": request})
            self.assertIs(json.loads(daemon.request("POST", "/v1/batch", line).data)["ok"], True)
            line = json.dumps({"query": "verify", "request": request | {"base": {"file": str(self.folder())}}})
            self.assertEqual(json.loads(daemon.request("POST", "/v1/batch", line).data)["status"], 400)

    def test_compat_sees_through_ties_and_no_further(self):
        tied = CONFIG | {"tie_word_embeddings": True}
        once = without(decoder(), "lm_head.weight")
        self.assertEqual(shaped("compat", self.folder(tied), self.folder(tied, once)).returncode, 0)
        self.assertEqual(shaped("compat", self.folder(tied), self.folder(CONFIG, once)).returncode, 1)
        self.assertEqual(shaped("compat", self.folder(tied), self.folder(tied, once | {"more": [1]})).returncode, 1)

    def test_a_folder_that_would_not_load_stands_in_for_none(self):
        sound, broken = self.folder(), self.folder(CONFIG | {"vocab_size": 9})
        saved = write(self.top / "saved.json", [shaped("model", sound, "--json").stdout])
        for code, *arguments in [
            (1, sound, broken),
            (1, saved, broken),
            (1, broken, sound, "--direction", "forward"),
            (1, self.adapter(), self.adapter(LORA | {"r": 8})),
            (0, broken, sound),
            (0, broken, broken),
            (0, sound, broken / "model.safetensors"),
            (0, f"{sound}#model", f"{broken}#model"),
        ]:
            done = shaped("compat", *arguments)
            self.assertEqual(done.returncode, code, done.stdout + done.stderr)
