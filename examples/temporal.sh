#!/bin/sh
# Drives a plan from Temporal's own CLI.
# The plan has to be committed, in a repository where you have run `kept trust`.
set -eu

exports=$(kept env)
eval "$exports"
input=$(node -p 'JSON.stringify({ plan: path.resolve(process.argv[1]) })' "${2:-plan.md}")

case "${1:-}" in
start)
  temporal workflow start --task-queue kept --type planRun --workflow-id example --input "$input"
  ;;
inspect)
  temporal workflow list --query "KeptKind = 'run'"
  temporal workflow describe --workflow-id example
  temporal workflow query --workflow-id example --name progress
  ;;
pause | resume)
  temporal workflow signal --workflow-id example --name "$1"
  ;;
wait)
  temporal workflow result --workflow-id example
  ;;
schedule)
  temporal schedule create --schedule-id nightly --cron '0 2 * * *' \
    --task-queue kept --type planRun --workflow-id nightly --input "$input"
  ;;
unschedule)
  temporal schedule delete --schedule-id nightly
  ;;
*)
  echo "Usage: $0 start [PLAN] | inspect | pause | resume | wait | schedule [PLAN] | unschedule" >&2
  exit 2
  ;;
esac
