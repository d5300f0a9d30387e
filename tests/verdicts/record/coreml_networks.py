"""Real architectures, made small, and how each is converted to Core ML."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import coremltools as ct
import torch
import torchvision.models as vision
import transformers as hf
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Network:
    """A name in `inputs` is flexible within its range, or else has a size in each of `choices`."""

    name: str
    build: Callable[[], nn.Module]
    inputs: dict[str, str]
    sizes: dict[str, int]
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    choices: tuple[dict[str, int], ...] = ()
    edges: tuple[int, ...] = (40, 48)  # the lengths of tables and caches
    target: Any = ct.target.iOS18
    states: tuple[str, ...] = ()
    exported: bool = False  # by torch.export, and not by tracing
    compress: Callable[[Any], Any] | None = None


class Called(nn.Module):
    def __init__(self, inner: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.inner, self.call = inner, call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.inner, *inputs)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(nn.ReflectionPad2d(1), nn.Conv2d(3, 8, 3), nn.SiLU())
        self.middle = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(8, 8, 3, padding=1), nn.InstanceNorm2d(8), nn.PReLU(8))
        self.coarse = nn.Sequential(nn.Conv2d(8, 8, 3, 2, 1), nn.Upsample(scale_factor=2, mode="bilinear"))
        self.up = nn.ConvTranspose2d(16, 8, 3, 2, 1, output_padding=1)
        self.head = nn.Sequential(nn.Conv2d(16, 12, 1), nn.PixelShuffle(2))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        middle = self.middle(fine)
        return self.head(torch.cat([fine, self.up(torch.cat([middle, self.coarse(middle)], 1))], 1))


class Tagger(nn.Module):
    def __init__(self, kind: type[nn.RNNBase], **options: Any) -> None:
        super().__init__()
        self.embed, self.recur = nn.Embedding(50, 12), kind(12, 16, batch_first=True, **options)
        self.head = nn.Linear(16 * (1 + self.recur.bidirectional), 5)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.recur(self.embed(ids))[0])


class CachedDecoder(nn.Module):
    """Keeps keys and values in buffers, and learns from the mask's width where the new ones go."""

    def __init__(self, layers: int = 2, context: int = 48) -> None:
        super().__init__()
        self.embed, self.head = nn.Embedding(50, 32), nn.Linear(32, 50)
        self.project = nn.ModuleList(nn.Linear(32, 64) for _ in range(layers))
        self.mix = nn.ModuleList(nn.Sequential(nn.Linear(32, 32), nn.GELU(), nn.LayerNorm(32)) for _ in range(layers))
        self.register_buffer("keys", torch.zeros(layers, 1, 2, context, 8))
        self.register_buffer("values", torch.zeros(layers, 1, 2, context, 8))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x, length, end = self.embed(ids), ids.shape[1], mask.shape[-1]
        for layer, (project, mix) in enumerate(zip(self.project, self.mix)):
            query, key, value = project(x).view(1, length, 8, 8).transpose(1, 2).split([4, 2, 2], 1)
            self.keys[layer, :, :, end - length : end] = key
            self.values[layer, :, :, end - length : end] = value
            past = (cache[layer, :, :, :end].repeat_interleave(2, 1) for cache in (self.keys, self.values))
            attended = functional.scaled_dot_product_attention(query, *past, mask)
            x = x + mix(attended.transpose(1, 2).reshape(1, length, 32))
        return self.head(x)


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
TEXT = SMALL | {"vocab_size": 50, "max_position_embeddings": 40}


def additive(mask: Tensor) -> Tensor:
    return (1 - mask[:, None, None, :].float()) * -1e4


def bert() -> nn.Module:
    return Called(hf.BertModel(hf.BertConfig(**TEXT)), lambda model, ids, mask: model(ids, additive(mask))[:2])


def vit() -> nn.Module:
    config = hf.ViTConfig(**SMALL, image_size=32, patch_size=8)
    return Called(hf.ViTForImageClassification(config), lambda model, image: model(image).logits)


def llama() -> nn.Module:
    inner = hf.LlamaForCausalLM(hf.LlamaConfig(**TEXT, num_key_value_heads=2))
    return Called(inner, lambda model, ids, mask: model(ids, mask, use_cache=False).logits)


def gpt2() -> nn.Module:
    inner = hf.GPT2LMHeadModel(hf.GPT2Config(n_embd=32, n_layer=2, n_head=4, vocab_size=50, n_positions=40))
    return Called(inner, lambda model, ids, mask: model(ids, attention_mask=mask, use_cache=False).logits)


def whisper() -> nn.Module:
    sides = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in WHISPER_SIDE.items()}
    tokens = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 0)
    config = hf.WhisperConfig(
        vocab_size=50, num_mel_bins=10, d_model=32, max_source_positions=15, max_target_positions=40, **sides, **tokens
    )

    def call(model: Any, mel: Tensor, ids: Tensor, mask: Tensor) -> Tensor:
        return model(mel, decoder_input_ids=ids, decoder_attention_mask=mask, use_cache=False).logits

    return Called(hf.WhisperForConditionalGeneration(config), call)


WHISPER_SIDE = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}


def resnet() -> nn.Module:
    config = hf.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16, 16], depths=[1, 1, 1])
    return Called(hf.ResNetForImageClassification(config), lambda model, image: model(image).logits)


def convnext() -> nn.Module:
    stages = [vision.convnext.CNBlockConfig(8, 16, 1), vision.convnext.CNBlockConfig(16, None, 1)]
    return vision.ConvNeXt(stages, num_classes=5)


def mobilenet() -> nn.Module:
    return vision.mobilenet_v3_small(width_mult=0.25, num_classes=5)


def compressed(*steps: tuple[Callable[..., Any], Callable[..., Any], dict[str, Any]]) -> Callable[[Any], Any]:
    def compress(model: Any) -> Any:
        for place, (apply, config, options) in enumerate(steps):
            chosen = ct.optimize.coreml.OptimizationConfig(config(**options, weight_threshold=200))
            model = apply(model, chosen, joint_compression=place > 0)
        return model

    return compress


def networks() -> list[Network]:
    tools, targets = ct.optimize.coreml, ct.target
    quantize = tools.linear_quantize_weights, tools.OpLinearQuantizerConfig
    palettize = tools.palettize_weights, tools.OpPalettizerConfig
    prune = tools.prune_weights, tools.OpMagnitudePrunerConfig, {"target_sparsity": 0.7}
    int8, palette = (*quantize, {}), (*palettize, {"mode": "uniform", "nbits": 4})
    int4 = (*quantize, {"dtype": "int4", "granularity": "per_block", "block_size": 16})
    image = {"image": "f32[b,3,h,w]"}, {"b": 2, "h": 64, "w": 48}, {"b": (1, 8), "h": (32, 128), "w": (32, 96)}
    text = {"ids": "i32[b,n]", "mask": "i32[b,n]"}, {"b": 2, "n": 9}, {"b": (1, 4), "n": (2, 64)}
    causal = {"ids": "i32[1,n]", "mask": "f32[1,1,n,n]"}, {"n": 9}, {"n": (2, 64)}
    speech = {"mel": "f32[1,10,30]"} | causal[0], *causal[1:]
    cached = {"ids": "i32[1,n]", "mask": "f32[1,1,n,end]"}, {"n": 3, "end": 7}, {"n": (1, 64), "end": (1, 64)}
    words = {"ids": "i32[1,n]"}, {"n": 9}, {"n": (1, 64)}
    lengths = tuple({"b": 1, "n": n} for n in (8, 16, 32))
    return [
        Network("resnet", resnet, *image, target=targets.iOS15),
        Network("resnet-int8", resnet, *image, target=targets.iOS16, compress=compressed(int8)),
        Network("resnet-pruned", resnet, *image, target=targets.iOS17, compress=compressed(prune)),
        Network("mobilenet", mobilenet, *image, target=targets.iOS16),
        Network("convnext", convnext, *image, target=targets.iOS26),
        Network("convnext-exported", convnext, {"image": "f32[b,3,32,32]"}, {"b": 2}, {"b": (2, 8)}, exported=True),
        Network("unet", UNet, *image, target=targets.iOS17),
        Network("vit", vit, {"image": "f32[b,3,32,32]"}, {"b": 2}, {"b": (1, 8)}),
        Network(
            "vit-palette", vit, {"image": "f32[1,3,32,32]"}, {}, target=targets.iOS16, compress=compressed(palette)
        ),
        Network("bert", bert, *text),
        Network("bert-ios15", bert, *text, target=targets.iOS15),
        Network("bert-enumerated", bert, text[0], lengths[1], choices=lengths),
        Network("bert-pruned-palette", bert, *text, compress=compressed(prune, palette)),
        Network("bert-pruned-int8", bert, *text, compress=compressed(prune, int8)),
        Network("gpt2", gpt2, *causal, target=targets.iOS17),
        Network("llama", llama, *causal),
        Network("llama-int4", llama, *causal, compress=compressed(int4)),
        Network("whisper", whisper, *speech),
        Network(
            "whisper-palette",
            whisper,
            *speech,
            compress=compressed(palette, (*quantize, {"granularity": "per_tensor"})),
        ),
        Network("decoder", CachedDecoder, *cached, states=("keys", "values")),
        Network("lstm", lambda: Tagger(nn.LSTM, num_layers=2, bidirectional=True), *words, target=targets.iOS17),
        Network("gru", lambda: Tagger(nn.GRU), *words, target=targets.iOS17),
    ]
