#!/bin/sh
# Runs a plan from Temporal's own CLI: examples/run-plan.sh /absolute/path/to/plan.md
# The plan has to be committed, in a repository where you have run `kept trust`.
set -eu

eval "$(kept env)"
input=$(node -p 'JSON.stringify({ plan: process.argv[1] })' "$1")
temporal workflow execute --task-queue kept --type planRun --input "$input"
