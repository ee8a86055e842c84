# The worker's $KEPT_HOME/config.yaml. After a change: docker compose restart worker
host: docker
temporal:
  address: temporal:7233
  namespace: kept
