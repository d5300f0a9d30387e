name: shaped
description: Check models' types and shapes, with annotations and a summary. See docs/guides/ci.md.

inputs:
  command:
    description: >-
      What follows `shaped`, such as `compat baseline.json model.onnx`. Quotes and wildcards work, and nothing else of
      a shell does.
    required: true
  working-directory:
    description: Where to run it.
    default: .
  binary:
    description: A `shaped` that is installed already. Without one, the action builds its own on Debian or Ubuntu.
    default: ""

outputs:
  verdict:
    description: One of `yes`, `no`, `cannot-tell` and `problem`. All but `yes` fail the step.
    value: ${{ steps.check.outputs.verdict }}
  report:
    description: The path of the report in Markdown, for a pull request's comment.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/deploy/action.sh"'
