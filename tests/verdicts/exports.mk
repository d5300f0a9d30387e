# TensorFlow Lite, jax.export and Core ML files; each TensorFlow Lite operator; and converted architectures.

check-verdicts: $(addprefix check-verdicts/,exports tflite_operators tflite_converted)
LEAST_RIGHT_exports := 100
LEAST_RIGHT_tflite_operators := 99
LEAST_RIGHT_tflite_converted := 100
