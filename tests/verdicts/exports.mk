# TensorFlow Lite, jax.export and Core ML files; each TensorFlow Lite operator; converted architectures; and models
# that were exported to four formats.

check-verdicts: $(addprefix check-verdicts/,exports tflite_operators tflite_converted twins)
LEAST_RIGHT_exports := 100
LEAST_RIGHT_tflite_operators := 99
LEAST_RIGHT_tflite_converted := 100
LEAST_RIGHT_twins := 100
