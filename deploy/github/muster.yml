# Runs a mission, and opens a pull request with its result. Copy this file to .github/workflows/.
# docs/operations.md lists the secrets and variables that it needs.
name: Muster

on:
  workflow_dispatch:
    inputs:
      goal:
        description: What the agents should achieve
        required: true
      budget:
        description: The most to spend, as in 5usd or 2M
        default: 5usd

permissions:
  contents: write
  pull-requests: write

jobs:
  mission:
    runs-on: ubuntu-latest
    # Longer than --deadline, so that there is time to open the pull request and to save the state.
    timeout-minutes: 75
    steps:
      # Muster is built from a clone. Pin MUSTER_REF to a commit.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.MUSTER_REPOSITORY }}
          ref: ${{ vars.MUSTER_REF }}
          token: ${{ secrets.MUSTER_SOURCE_TOKEN || github.token }}
          path: muster
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: muster/go.mod
          cache-dependency-path: muster/go.sum
      - name: Install Muster
        working-directory: muster
        run: go install .

      # The runner is thrown away afterwards. With user namespaces, jobs reuse its build caches and share one install.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # No token is left in the checkout. Install what your gate needs after this step.
      - uses: actions/checkout@v5
        with:
          path: project
          persist-credentials: false

      # A key attaches only where the state is kept. With a fleet, that is the fleet.
      - name: Restore the state of an earlier attempt
        uses: actions/cache/restore@v4
        with:
          path: |
            ${{ runner.temp }}/muster/.muster-state
            ${{ runner.temp }}/muster/jetstream
          key: muster-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: muster-${{ github.run_id }}-

      - name: Run the mission
        working-directory: project
        env:
          GOAL: ${{ inputs.goal }}
          BUDGET: ${{ inputs.budget }}
          MUSTER_HOME: ${{ runner.temp }}/muster
          MUSTER_NATS_URL: ${{ secrets.MUSTER_NATS_URL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # Other workflows do not start by themselves on a pull request that the job's own token opens.
          GH_TOKEN: ${{ secrets.MUSTER_GITHUB_TOKEN || github.token }}
        # With exec, the signal that cancels the job reaches Muster.
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          git config credential.helper '!gh auth git-credential'
          exec muster run --key "$GITHUB_RUN_ID" --budget "$BUDGET" --deadline 60m --cancel-on-exit --pr -- "$GOAL"

      - name: Save the state for a rerun
        if: always()
        uses: actions/cache/save@v4
        with:
          path: |
            ${{ runner.temp }}/muster/.muster-state
            ${{ runner.temp }}/muster/jetstream
          key: muster-${{ github.run_id }}-${{ github.run_attempt }}
