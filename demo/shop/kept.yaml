agent:
  command: node "$DEMO/agent.mjs"
gates:
  - node --test
retry:
  infra: [1500ms, 5s]
