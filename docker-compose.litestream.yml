# Adds Litestream to docker-compose.yml, so that the history outlasts this machine:
#
#   export LITESTREAM_REPLICA_URL=s3://BUCKET/rackpulse LITESTREAM_ACCESS_KEY_ID=... LITESTREAM_SECRET_ACCESS_KEY=...
#   docker compose -f docker-compose.yml -f docker-compose.litestream.yml up --build
#
# See docs/operating.md.

x-litestream: &litestream
  image: litestream/litestream:0.5.16
  user: "10001:10001" # Rackpulse's, as they share the files
  environment:
    LITESTREAM_REPLICA_URL: ${LITESTREAM_REPLICA_URL:?name the replica, such as s3://BUCKET/rackpulse}
    LITESTREAM_ACCESS_KEY_ID:
    LITESTREAM_SECRET_ACCESS_KEY:
  volumes:
    - ./deploy/compose/litestream.yml:/etc/litestream/litestream.yml:ro
    - history:/data

services:
  restore:
    <<: *litestream
    command: [restore, -config=/etc/litestream/litestream.yml, -if-db-not-exists, -if-replica-exists, /data/rackpulse.db]

  litestream:
    <<: *litestream
    command: [replicate, -config=/etc/litestream/litestream.yml]
    restart: unless-stopped
    depends_on:
      restore: {condition: service_completed_successfully}

  rackpulse:
    environment:
      RACKPULSE_LITESTREAM_SOCKET: /data/litestream.sock
    depends_on: [litestream] # which therefore stops last, and uploads the last writes
