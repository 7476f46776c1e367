# Litestream's settings in docker-compose.litestream.yml. The Helm chart has the same.
logging: {level: warn}
socket: {enabled: true, path: /data/litestream.sock}
dbs:
  - path: /data/rackpulse.db
    monitor-interval: 0s # Rackpulse says when to copy
    replica:
      url: ${LITESTREAM_REPLICA_URL}
