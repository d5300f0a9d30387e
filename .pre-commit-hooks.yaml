- id: shaped-verify
  name: shaped verify
  description: Check that each model being committed can run, and that what it declares is true.
  entry: shaped verify
  language: python
  files: \.(onnx|pt2|tflite|gguf|mlmodel)$
  exclude: \.mlpackage/

- id: shaped-check
  name: shaped check
  description: Run a check file, or check a Triton model repository. Name it in `args`.
  entry: shaped check
  args: [shapes.json]
  language: python
  pass_filenames: false
  always_run: true
