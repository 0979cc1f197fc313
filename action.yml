name: Tillproof
description: Fail the build when a change makes a customer-service agent give money away.
branding:
  icon: shield
  color: green

inputs:
  url:
    description: The address of your Tillproof.
    required: true
  api-key:
    description: An API key with the read and run scopes. Keep it in a secret.
    required: true
  agent:
    description: The agent's name in Tillproof. Like every input below, it beats tillproof.toml.
  suite:
    description: A suite's slug.
  scenarios:
    description: Slugs, separated by spaces, commas or lines.
  attempts:
    description: Tries of each scenario.
  version:
    description: The run's label. By default the commit, or a pull request's head commit.
  seed:
    description: The seed of a stress test or a red team.
  languages:
    description: A stress test's, of en, bg and de, separated by spaces, commas or lines.
  model-voice:
    description: "`true` to have your model reword the customer."
  relay:
    description: The URL at which the agent listens inside this job.
  relay-headers:
    description: "Added to each relayed call, one `Name: value` a line."
  relay-also:
    description: Other origins that hooks may call, one a line.
  start:
    description: A shell command that starts the agent, which is stopped afterwards.
  wait:
    description: Seconds to wait for the agent's port.
  lease-key:
    description: "`true` to lease a sandbox key and start the agent with it."
  baseline:
    description: A run's id or a version. Only regressions since then fail the job.
  retry:
    description: "`false` to fail on a suspected regression without trying it again."
  junit:
    description: Where to write a JUnit report.
  timeout:
    description: Seconds to allow for everything.
  config:
    description: The settings file, if it is not tillproof.toml.
  working-directory:
    description: Where to run.
    default: .

outputs:
  verdict:
    description: PASS, FAIL or INCONCLUSIVE, after waivers and the baseline.
    value: ${{ steps.run.outputs.verdict }}
  exit-code:
    description: 0 pass, 1 fail, 2 usage, 3 inconclusive, 4 refused or unreachable.
    value: ${{ steps.run.outputs.exit-code }}
  run-id:
    description: The run's id, if one was launched.
    value: ${{ steps.run.outputs.run-id }}
  run-url:
    description: The run's page.
    value: ${{ steps.run.outputs.run-url }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        # The agent keeps whichever Python the job chose for it.
        update-environment: false

    - id: install
      name: Install the tillproof command
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # The client commands need only this one of the server's dependencies.
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tillproof"
        pip=("$RUNNER_TEMP/tillproof/bin/python" -m pip --quiet --disable-pip-version-check)
        "${pip[@]}" install --constraint "$GITHUB_ACTION_PATH/constraints.txt" httpx
        "${pip[@]}" install --no-deps "$GITHUB_ACTION_PATH"

    - id: run
      name: Test the agent
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TILLPROOF_URL: ${{ inputs.url }}
        TILLPROOF_API_KEY: ${{ inputs.api-key }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_SCENARIOS: ${{ inputs.scenarios }}
        INPUT_ATTEMPTS: ${{ inputs.attempts }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_LANGUAGES: ${{ inputs.languages }}
        INPUT_MODEL_VOICE: ${{ inputs.model-voice }}
        INPUT_RELAY: ${{ inputs.relay }}
        INPUT_RELAY_HEADERS: ${{ inputs.relay-headers }}
        INPUT_RELAY_ALSO: ${{ inputs.relay-also }}
        INPUT_START: ${{ inputs.start }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_LEASE_KEY: ${{ inputs.lease-key }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_RETRY: ${{ inputs.retry }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_CONFIG: ${{ inputs.config }}
      run: |
        command=("$RUNNER_TEMP/tillproof/bin/tillproof" run)
        one() { if [ -n "$2" ]; then command+=("--$1=$2"); fi; }
        each() { while read -r line; do one "$1" "$line"; done <<<"$2"; }
        switch() {
          case "$2" in
            true) command+=("--$1") ;;
            false) command+=("--no-$1") ;;
            "") ;;
            *) echo "Error: The input $1 must be true or false." >&2; exit 2 ;;
          esac
        }
        one agent "$INPUT_AGENT"
        one suite "$INPUT_SUITE"
        each scenario "${INPUT_SCENARIOS//[ ,]/$'\n'}"
        one attempts "$INPUT_ATTEMPTS"
        one version "$INPUT_VERSION"
        one seed "$INPUT_SEED"
        each language "${INPUT_LANGUAGES//[ ,]/$'\n'}"
        switch model-voice "$INPUT_MODEL_VOICE"
        one relay "$INPUT_RELAY"
        each relay-header "$INPUT_RELAY_HEADERS"
        each relay-also "$INPUT_RELAY_ALSO"
        one start "$INPUT_START"
        one wait "$INPUT_WAIT"
        switch lease-key "$INPUT_LEASE_KEY"
        one baseline "$INPUT_BASELINE"
        switch retry "$INPUT_RETRY"
        one junit "$INPUT_JUNIT"
        one timeout "$INPUT_TIMEOUT"
        one config "$INPUT_CONFIG"
        # A cancelled job signals only the step's own process, so the command must become it.
        exec "${command[@]}"
