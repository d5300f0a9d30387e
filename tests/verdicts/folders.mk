# Hugging Face folders. `large/folders` is the recorder's group `all`: its files are sparse and terabytes long, so it is
# kept apart, and only `make check-verdicts/large/folders` unpacks it.

check-verdicts: check-verdicts/folders check-verdicts/quantized
LEAST_RIGHT_quantized := 85
LEAST_RIGHT_folders := 100
LEAST_RIGHT_large/folders := 95
