name: foldcheck
description: Prove or refute the rewrites that an MLIR opt tool makes of your tests.
inputs:
  paths:
    description: The files and folders to check, one a line.
    default: .
  command:
    description: opt, verify or prove.
    default: opt
  tool:
    description: The opt tool. By default, that of foldcheck.toml, or one on PATH.
    default: ""
  flags:
    description: The opt tool's flags, one a line. By default, those of each file's RUN lines.
    default: ""
  baseline:
    description: The file of known faults.
    default: ""
  fail-on:
    description: The verdicts that fail the step, with commas between them.
    default: ""
  shard:
    description: I/N, to do the Ith of N parts.
    default: ""
  assume-no-poison:
    description: true, to assume that no argument holds poison.
    default: "false"
  assume-elided-equal:
    description: true, to assume that elided constants at corresponding positions hold the same data.
    default: "false"
  index-bitwidth:
    description: The width of index where no data layout specifies one. By default, that of foldcheck.toml, or 64.
    default: ""
  sarif:
    description: A file to write SARIF to, in place of annotations.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.15"
        update-environment: false
    - name: Install foldcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/foldcheck"
        "$RUNNER_TEMP/foldcheck/bin/pip" install -q "$GITHUB_ACTION_PATH"
    - name: Run foldcheck
      shell: bash
      # Inputs come through the environment, so that the shell never reads them as code.
      env:
        PATHS: ${{ inputs.paths }}
        COMMAND: ${{ inputs.command }}
        TOOL: ${{ inputs.tool }}
        FLAGS: ${{ inputs.flags }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        SHARD: ${{ inputs.shard }}
        ASSUME_NO_POISON: ${{ inputs.assume-no-poison }}
        ASSUME_ELIDED_EQUAL: ${{ inputs.assume-elided-equal }}
        INDEX_BITWIDTH: ${{ inputs.index-bitwidth }}
        SARIF: ${{ inputs.sarif }}
      run: |
        words=("$COMMAND" ${TOOL:+"--tool=$TOOL"} ${BASELINE:+"--baseline=$BASELINE"})
        words+=(${FAIL_ON:+"--fail-on=$FAIL_ON"} ${SHARD:+"--shard=$SHARD"})
        words+=(${INDEX_BITWIDTH:+"--index-bitwidth=$INDEX_BITWIDTH"})
        add_switch() {
          case "$2" in
            true) words+=("--$1") ;;
            false | "") ;;
            *) echo "foldcheck: the input $1 must be true or false, got '$2'" >&2; exit 2 ;;
          esac
        }
        add_switch assume-no-poison "$ASSUME_NO_POISON"
        add_switch assume-elided-equal "$ASSUME_ELIDED_EQUAL"
        add_lines() { while read -r line; do words+=(${line:+"$line"}); done <<<"$1"; }
        add_lines "$PATHS"
        if [ -n "$SARIF" ]; then words+=(--format=sarif); exec >"$SARIF"; else words+=(--format=github); fi
        if [ -n "$FLAGS" ]; then words+=(--); add_lines "$FLAGS"; elif [ "$COMMAND" = opt ]; then words+=(--run-lines); fi
        "$RUNNER_TEMP/foldcheck/bin/foldcheck" "${words[@]}"
