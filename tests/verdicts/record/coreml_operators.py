"""A program for each operator of Core ML, labelled by coremltools' type inference with the sizes fixed.

A program is named after its operator. Its flexible sizes are those that the inference holds to something: where it lets
an impossible size pass, as in a crop that leaves nothing, coreml_functions.py has a run instead.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from exports_cases import FAILS, Call, Suite
from exports_coreml import Built, Program, ct, mb, mil, save, verify, zeros

IOS15, IOS16, IOS17, IOS18 = ct.target.iOS15, ct.target.iOS16, ct.target.iOS17, ct.target.iOS18
SIZES, RANGES = (
    {"b": 2, "n": 6, "m": 6, "h": 8, "w": 12},
    {"b": (1, 4), "n": (2, 14), "m": (1, 14), "h": (1, 16), "w": (1, 16)},
)
ROWS, IMAGES, BATCH = "f32[b,n]", "f32[b,4,h,w]", "f32[b,4,8,12]"

UNARY = """abs acos asin atan atanh ceil cos cosh erf exp exp2 floor gelu identity inverse log relu relu6 round rsqrt
    sigmoid sign silu sin sinh softmax softplus softsign sqrt square tan tanh band_part argsort cumsum reverse"""
WITH_ALPHA = "elu leaky_relu thresholded_relu threshold"
WITH_BETA = "clamped_relu linear_activation scaled_tanh sigmoid_hard clip"
BINARY = "add sub mul real_div floor_div mod pow minimum maximum equal not_equal less less_equal greater greater_equal"
REDUCTIONS = "sum prod min max mean l1_norm l2_norm log_sum log_sum_exp sum_square"


def op(name: str, **arguments: Any) -> Any:
    return getattr(mb, name)(**arguments)


def as_output(value: Any) -> Any:
    """Features are arrays of floats or of int32."""
    value = mb.expand_dims(x=value, axes=[0]) if value.rank == 0 else value
    return value if value.dtype in (mil.types.fp32, mil.types.int32) else mb.cast(x=value, dtype="fp32")


def program(name: str, graph: Callable[..., Any], *types: str, target: Any = IOS18, least: int = 1) -> Program:
    """`graph` takes an input for each of the types. No flexible size is below `least`."""

    def named(**inputs: Any) -> dict[str, Any]:
        given = graph(*inputs.values())
        values = given if isinstance(given, tuple | list) else [given]
        return {f"out{place}": as_output(value) for place, value in enumerate(values)}

    used = [size for size in SIZES if any(re.search(rf"\b{size}\b", text) for text in types)]
    inputs = dict(zip(inspect.signature(graph).parameters, types))
    return Program(
        name,
        named,
        inputs,
        {n: SIZES[n] for n in used},
        {n: (max(least, RANGES[n][0]), RANGES[n][1]) for n in used},
        target=target,
    )


def simple(name: str, kind: str = ROWS, target: Any = IOS18, **arguments: Any) -> Program:
    return program(name, lambda x: op(name.partition("-")[0], x=x, **arguments), kind, target=target)


def ints(*shape: int, dtype: Any = np.int32) -> np.ndarray:
    return np.zeros(shape, dtype)


def narrow(name: str, *shape: int, fill: int = 0) -> np.ndarray:
    return np.full(shape, fill, mil.types.nptype_from_builtin(mil.types.string_to_builtin(name)))


def size(x: Any, axis: int) -> Any:
    return mb.gather(x=mb.shape(x=x), indices=axis)


def positive(x: Any) -> Any:
    return mb.greater(x=x, y=0.0)


def pointwise() -> Iterator[Program]:
    for name in UNARY.split():
        yield simple(name)
    for name in WITH_ALPHA.split():
        yield simple(name, alpha=0.5)
    for name in WITH_BETA.split():
        yield simple(name, alpha=0.5, beta=2.0)
    for name in BINARY.split():
        yield program(name, lambda x, y, name=name: op(name, x=x, y=y), "f32[b,1,n]", "f32[3,m]")
    for name in ("logical_and", "logical_or", "logical_xor"):
        yield program(name, lambda x, y, name=name: op(name, x=positive(x), y=positive(y)), ROWS, "f32[m]")
    yield program("logical_not", lambda x: mb.logical_not(x=positive(x)), ROWS)
    yield program("select", lambda x, y: mb.select(cond=positive(x), a=x, b=y), ROWS, "f32[m]")
    yield simple("cast", dtype="int32")
    for name in ("add", "sub", "mul", "floor_div", "mod", "minimum", "maximum"):
        yield program(
            f"{name}-of-sizes",
            lambda x, name=name: mb.fill(
                shape=mb.stack(values=[op(name, x=size(x, 1), y=np.int32(4 if name != "mod" else 15))], axis=0)
            ),
            "f32[1,n]",
            least=5,
        )


def layout() -> Iterator[Program]:
    yield simple("reshape", shape=[-1, 4])
    yield simple("reshape-zero", "f32[2,6,4]", IOS15, shape=[0, -1, 2])
    yield simple("reshape-zero-at-the-back", "f32[2,6,4]", IOS17, shape=[-1, 0])
    yield program(
        "reshape-narrowed",
        lambda x: mb.reshape(
            x=x, shape=mb.concat(values=[mb.cast(x=mb.cast(x=size(x, 1), dtype="int16"), dtype="int32"), -1], axis=0)
        ),
        ROWS,
    )
    yield simple(
        "reshape_like",
        "f32[2,12]",
        ref_tensors=(zeros(2, 3, 5), zeros(7, 4)),
        begins=(0, 1),
        ends=(2, 0),
        end_masks=(False, True),
    )
    yield simple("flatten2d", IMAGES, axis=2)
    yield simple("squeeze", "f32[1,n,1,3]", axes=[0, -1])
    yield simple("squeeze-all", "f32[1,n,1,3]")
    yield simple("expand_dims", axes=[0, -1])
    yield simple("transpose", IMAGES, perm=[0, -1, 1, 2])
    yield simple("reverse_sequence", "f32[2,n]", lengths=[1, 2], seq_axis=1, batch_axis=0)
    yield simple("tile", reps=[2, 3])
    yield simple("sliding_windows", axis=1, size=2, stride=3)
    yield program("stack", lambda x, y: mb.stack(values=[x, y, x], axis=-1), ROWS, "f32[b,m]")
    yield program("concat", lambda x, y: mb.concat(values=[x, y], axis=1), ROWS, "f32[b,m]")
    yield program(
        "concat-interleaved", lambda x, y: mb.concat(values=[x, y], axis=1, interleave=True), ROWS, "f32[b,m]"
    )
    yield simple("split", num_splits=3, axis=1)
    yield simple("split-sizes", "f32[b,6]", split_sizes=[1, 5], axis=-1)
    yield simple("pad", IMAGES, pad=[1, 2, 0, 3])


def indexing() -> Iterator[Program]:
    yield simple("slice_by_index", begin=[0, 1], end=[0, -1], stride=[1, 2], end_mask=[True, False])
    yield simple(
        "slice_by_index-backwards",
        begin=[0, 0],
        end=[1, 0],
        stride=[1, -2],
        begin_mask=[False, True],
        end_mask=[False, True],
        squeeze_mask=[True, False],
    )
    yield simple("slice_by_size", begin=[0, 1], size=[1, -1])
    yield program(
        "slice_update", lambda x, y: mb.slice_update(x=x, update=y, begin=[0, 1], end=[3, 9]), "f32[3,n]", "f32[3,5]"
    )
    yield program("gather", lambda x, at: mb.gather(x=x, indices=at, axis=1), "f32[b,n,3]", "i32[m,2]", target=IOS15)
    yield program(
        "gather-batched", lambda x, at: mb.gather(x=x, indices=at, axis=1, batch_dims=1), "f32[2,n,3]", "i32[2,m]"
    )
    yield program("gather_along_axis", lambda x, at: mb.gather_along_axis(x=x, indices=at, axis=1), ROWS, "i32[b,m]")
    yield program("gather_nd", lambda x, at: mb.gather_nd(x=x, indices=at, batch_dims=1), "f32[2,n,3]", "i32[2,m,1]")
    yield program(
        "scatter", lambda x, at, new: mb.scatter(data=x, indices=at, updates=new, axis=1), ROWS, "i32[m]", "f32[b,m]"
    )
    yield program(
        "scatter_along_axis",
        lambda x, at, new: mb.scatter_along_axis(data=x, indices=at, updates=new, axis=1),
        "f32[2,n]",
        "i32[2,m]",
        "f32[2,m]",
    )
    yield program(
        "scatter_nd", lambda x, at, new: mb.scatter_nd(data=x, indices=at, updates=new), ROWS, "i32[m,1]", "f32[m,n]"
    )
    yield simple("topk", k=4)
    yield simple("topk-values", k=3, return_indices=False)


def creation() -> Iterator[Program]:
    yield simple("shape", IMAGES)
    yield program("fill", lambda x: mb.fill(shape=mb.shape(x=x), value=1), ROWS)
    yield program("fill_like", lambda x: mb.fill_like(ref_tensor=x, value=1), ROWS)
    yield program("range_1d", lambda x: mb.range_1d(start=1, end=size(x, 1), step=3), ROWS)
    yield program("one_hot", lambda x: mb.one_hot(indices=x, one_hot_vector_size=5, axis=1), "i32[b,n]")
    for name in ("random_bernoulli", "random_normal", "random_uniform"):
        yield program(name, lambda x, name=name: op(name, shape=mb.shape(x=x)), ROWS)
    yield simple("random_categorical", size=3)


def products() -> Iterator[Program]:
    yield simple("linear", "f32[b,n,5]", weight=zeros(3, 5), bias=zeros(3))
    yield program("matmul", lambda x, y: mb.matmul(x=x, y=y, transpose_y=True), "f32[b,3,n]", "f32[5,m]")
    yield simple("matmul-mixed", "f32[n,b]", y=zeros(6, 3).astype(np.float16), transpose_x=True)
    yield program(
        "einsum", lambda x, y: mb.einsum(values=(x, y), equation="nchw,nwhu->nchu"), "f32[1,3,2,n]", "f32[1,m,2,5]"
    )
    yield program(
        "scaled_dot_product_attention",
        lambda q, k, v, mask: mb.scaled_dot_product_attention(query=q, key=k, value=v, attn_mask=mask),
        "f32[2,n,4]",
        "f32[2,m,4]",
        "f32[2,m,3]",
        "f32[1,1,m]",
    )
    state = zeros(2, 4)
    for name, gates in (("rnn", 1), ("gru", 3)):
        yield simple(name, "f32[n,2,5]", initial_h=state, weight_ih=zeros(4 * gates, 5), weight_hh=zeros(4 * gates, 4))
    weights = {
        f"weight_{kind}{way}": zeros(16, width) for kind, width in (("ih", 5), ("hh", 4)) for way in ("", "_back")
    }
    yield simple(
        "lstm",
        "f32[n,2,5]",
        initial_h=zeros(2, 8),
        initial_c=zeros(2, 8),
        direction="bidirectional",
        output_sequence=True,
        peephole=zeros(12),
        **weights,
    )


def windows() -> Iterator[Program]:
    yield simple(
        "conv",
        IMAGES,
        weight=zeros(6, 2, 3, 2),
        bias=zeros(6),
        groups=2,
        strides=[2, 3],
        dilations=[2, 1],
        pad_type="custom",
        pad=[1, 0, 0, 2],
    )
    yield simple("conv-same", "f32[b,4,w]", weight=zeros(6, 4, 3), strides=[2], pad_type="same_lower")
    yield simple(
        "conv_transpose",
        IMAGES,
        weight=zeros(4, 3, 3, 2),
        groups=2,
        strides=[2, 3],
        pad_type="custom",
        pad=[1, 0, 0, 1],
    )
    yield simple("conv_transpose-same", IMAGES, weight=zeros(4, 3, 3, 3), strides=[2, 2], pad_type="same")
    yield simple(
        "conv_transpose-stated", "f32[1,4,3,3]", weight=zeros(4, 2, 3, 3), strides=[2, 2], output_shape=[1, 2, 8, 7]
    )
    yield simple("max_pool", IMAGES, kernel_sizes=[3, 2], strides=[2, 3], pad_type="valid", ceil_mode=True)
    yield simple(
        "avg_pool", IMAGES, kernel_sizes=[3, 2], strides=[2, 3], pad_type="custom", pad=[1, 1, 1, 1], ceil_mode=True
    )
    yield simple("l2_pool", IMAGES, kernel_sizes=[3, 3], strides=[2, 2], pad_type="valid")


def neural() -> Iterator[Program]:
    yield simple("batch_norm", IMAGES, mean=zeros(4), variance=zeros(4), gamma=zeros(4))
    yield simple("instance_norm", IMAGES, gamma=zeros(4), beta=zeros(4))
    yield simple("layer_norm", "f32[b,n,5]", axes=[-1], gamma=zeros(5), beta=zeros(5))
    yield simple("l2_norm", IMAGES)
    yield simple("local_response_norm", IMAGES, size=3)
    yield simple("prelu", IMAGES, alpha=zeros(4))
    yield simple("softplus_parametric", IMAGES, alpha=zeros(4), beta=zeros(4))
    for place, name in enumerate(REDUCTIONS.split()):
        yield simple(f"reduce_{name}", IMAGES, axes=[[1, -1], None, [0]][place % 3], keep_dims=place % 2 == 0)
    yield simple("reduce_argmax", axis=0, keep_dims=True)
    yield simple("reduce_argmin", axis=-1, output_dtype="uint16")


def images() -> Iterator[Program]:
    warp = {"sampling_mode": "bilinear", "padding_mode": "constant", "padding_value": 0.0, "align_corners": True}
    warp["coordinates_mode"] = "normalized_minus_one_to_one"
    yield simple("upsample_nearest_neighbor", IMAGES, scale_factor_height=2, scale_factor_width=3)
    yield simple("upsample_bilinear", IMAGES, scale_factor_height=1.5, scale_factor_width=2.25)
    for name in ("resize_nearest_neighbor", "resize_bilinear"):
        yield simple(name, IMAGES, target_size_height=5, target_size_width=7)
    yield simple("resize", IMAGES, shape=[4, 0, 7], resized_dims=np.uint32(2))
    yield program("resample", lambda x, grid: mb.resample(x=x, coordinates=grid, **warp), IMAGES, "f32[b,n,3,2]")
    yield simple("affine", IMAGES, transform_matrix=zeros(1, 6), output_height=3, output_width=5, **warp)
    yield program("crop", lambda x: mb.crop(x=x, crop_height=[1, 2], crop_width=[0, 1]), "f32[1,4,h,w]", least=4)
    yield program(
        "crop_resize",
        lambda x, boxes, at: mb.crop_resize(x=x, boxes=boxes, box_indices=at, target_height=3),
        IMAGES,
        "f32[3,4]",
        "i32[3]",
    )
    yield program(
        "crop_resize-first",
        lambda x, roi: mb.crop_resize(x=x, roi=roi, target_width=3),
        IMAGES,
        "f32[n,1,4,1,1]",
        target=IOS15,
    )
    yield program(
        "non_maximum_suppression",
        lambda x: mb.non_maximum_suppression(boxes=x, scores=x, iou_threshold=0.5, max_boxes=3),
        "f32[b,4,n]",
    )
    yield program(
        "non_maximum_suppression-first",
        lambda x: mb.non_maximum_suppression(boxes=x, scores=x, iou_threshold=0.5, score_threshold=0.1, max_boxes=3),
        "f32[b,n,4]",
        target=IOS15,
    )
    yield simple("depth_to_space", IMAGES, block_size=2)
    yield simple("pixel_shuffle", IMAGES, upscale_factor=2)
    yield simple("space_to_depth", BATCH, block_size=4)
    yield simple("pixel_unshuffle", BATCH, downscale_factor=np.uint32(2))
    yield simple("space_to_batch", BATCH, block_shape=[2, 7], paddings=[[0, 0], [1, 1]])
    yield simple("batch_to_space", IMAGES, block_shape=[2, 1], crops=[[1, 0], [0, 0]])


def compression() -> Iterator[Program]:
    def weighted(name: str, make: Callable[[], Any], target: Any = IOS18) -> Program:
        return program(name, lambda x: mb.matmul(x=x, y=make()), "f32[b,4]", target=target)

    def dense(parts: Any) -> Any:
        return mb.constexpr_sparse_to_dense(mask=parts[0], nonzero_data=parts[1])

    def quantized(x: Any) -> Any:
        return mb.quantize(input=x, scale=zeros(4) + 1, axis=1, output_dtype="int8")

    stored, mask, shape = ints(4, 6, dtype=np.int8), narrow("uint1", 4, 6, fill=1), np.array([4, 6], np.uint32)
    yield program("quantize", quantized, IMAGES)
    yield program("dequantize", lambda x: mb.dequantize(input=quantized(x), scale=0.5), IMAGES)
    yield weighted(
        "constexpr_affine_dequantize",
        lambda: mb.constexpr_affine_dequantize(quantized_data=stored, zero_point=np.int8(0), scale=zeros(6), axis=1),
        IOS16,
    )
    yield weighted(
        "constexpr_cast", lambda: mb.constexpr_cast(source_val=ints(4, 6, dtype=np.float16), output_dtype="fp32"), IOS16
    )
    yield weighted(
        "constexpr_blockwise_shift_scale", lambda: mb.constexpr_blockwise_shift_scale(data=stored, scale=zeros(2, 3))
    )
    yield weighted(
        "constexpr_lut_to_dense",
        lambda: mb.constexpr_lut_to_dense(indices=narrow("uint2", 4, 6), lut=zeros(2, 1, 4, 3), vector_axis=1),
    )
    yield weighted(
        "constexpr_lut_to_dense-packed",
        lambda: mb.constexpr_lut_to_dense(indices=ints(6, dtype=np.uint8), lut=zeros(4), shape=shape),
        IOS16,
    )
    yield weighted("constexpr_sparse_to_dense", lambda: dense((mask, zeros(24))))
    yield weighted(
        "constexpr_sparse_to_dense-packed",
        lambda: mb.constexpr_sparse_to_dense(nonzero_data=zeros(24), mask=np.full(3, 255, np.uint8), shape=shape),
        IOS16,
    )
    yield weighted(
        "constexpr_lut_to_sparse",
        lambda: dense(
            mb.constexpr_lut_to_sparse(
                indices_mask=mask, indices_nonzero_data=narrow("uint2", 24), lut=zeros(1, 1, 4, 2), vector_axis=1
            )
        ),
    )
    yield weighted(
        "constexpr_sparse_blockwise_shift_scale",
        lambda: dense(
            mb.constexpr_sparse_blockwise_shift_scale(
                data_mask=mask, nonzero_data=ints(24, dtype=np.int8), scale=zeros(4, 1)
            )
        ),
    )


def control() -> Iterator[Program]:
    def branched(x: Any) -> Any:
        return mb.cond(pred=positive(mb.reduce_sum(x=x)), _true_fn=lambda: mb.relu(x=x), _false_fn=lambda: mb.tanh(x=x))

    def looped(x: Any) -> Any:
        def body(count: Any, state: Any) -> Any:
            return mb.add(x=count, y=1), mb.linear(x=state, weight=zeros(4, 4))

        return mb.while_loop(_cond=lambda count, _: mb.less(x=count, y=size(x, 0)), _body=body, loop_vars=(0, x))

    def empty() -> Any:
        return mb.make_list(init_length=2, elem_shape=(6,))

    yield program("cond", branched, ROWS)
    yield program("while_loop", looped, "f32[n,4]")
    yield program("make_list", lambda x: mb.add(x=x, y=mb.list_read(ls=empty(), index=1)), "f32[b,6]")
    yield program("list_length", lambda x: mb.add(x=x, y=mb.list_length(ls=empty())), "i32[n]")
    yield program("list_read", lambda x: mb.add(x=x, y=mb.list_read(ls=empty(), index=0)), ROWS)
    yield program(
        "list_write", lambda x: mb.list_read(ls=mb.list_write(ls=empty(), index=2, value=x), index=2), "f32[6]"
    )
    yield program("list_gather", lambda at: mb.list_gather(ls=empty(), indices=at), "i32[n]")
    yield program(
        "list_scatter",
        lambda x: mb.list_gather(ls=mb.list_scatter(ls=empty(), indices=[0, 3, 1], value=x), indices=[3]),
        "f32[3,6]",
    )


class Operator(Built):
    def probes(self, edges: Sequence[int] = ()) -> list[Call]:
        """Two lengths that must be equal are changed together too."""
        return [*super().probes(edges), self.call(n=5, m=5)]


def record_converted(suite: Suite) -> None:
    """Operators that only the converter adds, or whose result has no fixed size. The file declares what is inferred."""

    def stateful(x: Any, total: Any) -> Any:
        return mb.coreml_update_state(
            state=total, value=mb.add(x=mb.read_state(input=total), y=x, name="sum"), name="y"
        )

    half, rows = mil.types.fp16, mb.TensorSpec((1, 3))
    sources = {
        "non_zero": (lambda x: mb.non_zero(x=x, name="y"), [rows], {}),
        "classify": (lambda x: mb.softmax(x=x), [rows], {"classifier_config": ct.ClassifierConfig(["a", "b", "c"])}),
        "classify-numbers": (lambda x: mb.softmax(x=x), [rows], {"classifier_config": ct.ClassifierConfig([4, 5, 6])}),
        "read_state": (stateful, [mb.TensorSpec((1, 3), half), mb.StateTensorSpec((2, 3), half)], {}),
    }
    for name, (graph, specs, options) in sources.items():
        source = mb.program(input_specs=specs, opset_version=IOS18)(graph)
        model = ct.convert(source, minimum_deployment_target=IOS18, skip_model_load=True, **options)
        path = save(suite, name, model.get_spec())
        suite.add(f"verify/{name}", ["verify", path], True, "type inference in coremltools passes")


def record(suite: Suite) -> None:
    record_converted(suite)
    for family in (pointwise, layout, indexing, creation, products, windows, neural, images, compression, control):
        for source in family():
            model = Operator(suite, source)
            verify(suite, model)
            suite.fit(
                model,
                suite.rng.choice(
                    [call for call in model.mixtures() if model.run(call).state != FAILS] or [model.call()]
                ),
            )
            refused = [call for call in model.probes() if model.run(call).state == FAILS and not model.refusal(call)]
            for call in suite.rng.sample(refused, min(2, len(refused))):
                suite.fit(model, call, "graph")
