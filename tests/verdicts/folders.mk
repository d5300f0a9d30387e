# Hugging Face folders. `folders_all` is the recorder's group `all`: its files are sparse and terabytes long, so it is
# kept apart, and only `make check-verdicts/folders_all` unpacks it.

check-verdicts: check-verdicts/folders check-verdicts/quantized
LEAST_RIGHT_folders := 100
LEAST_RIGHT_folders_all := 94
LEAST_RIGHT_quantized := 90
