#!/bin/sh
# temporal.sh in the syntax of tctl v1, Temporal's former CLI.
# Its flags were checked against tctl's source, but it has not been run.
set -eu

exports=$(kept env)
eval "$exports"
input=$(node -p 'JSON.stringify({ plan: path.resolve(process.argv[1]) })' "${2:-plan.md}")

case "${1:-}" in
start)
  tctl workflow start --taskqueue kept --workflow_type planRun --workflow_id example --input "$input"
  ;;
inspect)
  tctl workflow list --query "KeptKind = 'run'"
  tctl workflow describe --workflow_id example
  tctl workflow query --workflow_id example --query_type progress
  ;;
pause | resume)
  tctl workflow signal --workflow_id example --name "$1"
  ;;
wait)
  tctl workflow observe --workflow_id example
  ;;
schedule)
  tctl schedule create --schedule_id nightly --cron '0 2 * * *' \
    --taskqueue kept --workflow_type planRun --workflow_id nightly --input "$input"
  ;;
unschedule)
  tctl schedule delete --schedule_id nightly
  ;;
*)
  echo "Usage: $0 start [PLAN] | inspect | pause | resume | wait | schedule [PLAN] | unschedule" >&2
  exit 2
  ;;
esac
