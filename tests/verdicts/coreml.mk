# Core ML programs, with what coremltools inferred and what their source models did.

check-verdicts: check-verdicts/coreml
LEAST_RIGHT_coreml := 99
