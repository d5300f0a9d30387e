/* formats/onnx/kernels.h: what each release of ONNX Runtime loads, as lines of text in bytewise order.
 *
 *     #ir 9 10 10                       the greatest IR version, or opset of a domain, in each release
 *     Conv 1 21 3 7 i0=f16,f32 o0=f32   an operator, its first and last opset, two sets of releases, and the dtypes
 *                                       that it takes at some of its inputs and outputs
 *
 * A set is in hexadecimal, with bit 0 for the first release. The first set loads the operator on the CPU, and the
 * second with CUDA, which leaves to the CPU what it lacks. "Conv+dilations+SAME" is a form of a node that needs more
 * than its operator does. The forms of com.microsoft's are an attribute, "do_rotary!=0" for one that is not 0, or an
 * operand that the node has or lacks: "input_6", "no_output_1". */
#ifndef SHAPED_FORMATS_ONNX_KERNELS_H
#define SHAPED_FORMATS_ONNX_KERNELS_H

#include "base/context.h"

extern const int runtime_first_release, runtime_release_count; /* 17 stands for 1.17, and no release is left out */
extern const char runtime_table[];
extern const size_t runtime_table_size;

#endif
