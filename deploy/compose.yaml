# A cluster on one machine: three NATS servers, PostgreSQL, an S3 store, and three nodes on 127.0.0.1:8750 to 8752.
#
#   export MILLRACE_KEY=$(openssl rand -hex 24) CLUSTER_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build
#
# Keep both: the volumes remember the password. It goes into URLs, so use only letters and digits.
name: millrace

x-nats: &nats
  image: nats:2.15.4-alpine
  command: [nats-server, -c, /etc/nats/millrace.conf]
  configs: [{source: nats, target: /etc/nats/millrace.conf}]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 2s
    start_period: 60s
  restart: unless-stopped

x-nats-environment: &nats-environment
  NATS_LISTEN: '"0.0.0.0:4222"'
  NATS_ROUTE_LISTEN: '"0.0.0.0:6222"'
  NATS_MONITOR: '"127.0.0.1:8222"'
  NATS_DATA: '"/data"'
  NATS_PASSWORD: '"${CLUSTER_PASSWORD:?see the top of compose.yaml}"'
  NATS_ROUTES: '["nats://route:${CLUSTER_PASSWORD}@nats1:6222", "nats://route:${CLUSTER_PASSWORD}@nats2:6222", "nats://route:${CLUSTER_PASSWORD}@nats3:6222"]'

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    MILLRACE_ADMIN_KEY: ${MILLRACE_KEY:?see the top of compose.yaml}
    MILLRACE_NATS: nats://millrace:${CLUSTER_PASSWORD}@nats1:4222,nats://millrace:${CLUSTER_PASSWORD}@nats2:4222,nats://millrace:${CLUSTER_PASSWORD}@nats3:4222
    MILLRACE_DATABASE: postgres://millrace:${CLUSTER_PASSWORD}@postgres/millrace?sslmode=disable
    MILLRACE_ARCHIVE: s3://millrace?endpoint=http://s3:8333
    MILLRACE_PUBLIC_URL: http://127.0.0.1:8750
    AWS_ACCESS_KEY_ID: millrace
    AWS_SECRET_ACCESS_KEY: ${CLUSTER_PASSWORD}
  depends_on:
    nats1: {condition: service_healthy}
    nats2: {condition: service_healthy}
    nats3: {condition: service_healthy}
    postgres: {condition: service_healthy}
    bucket: {condition: service_completed_successfully}
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  node1: {<<: *node, hostname: node1, ports: ["127.0.0.1:8750:8750"]}
  node2: {<<: *node, hostname: node2, ports: ["127.0.0.1:8751:8750"]}
  node3: {<<: *node, hostname: node3, ports: ["127.0.0.1:8752:8750"]}

  nats1: {<<: *nats, environment: {<<: *nats-environment, NATS_NAME: nats1}, volumes: ["nats1:/data"]}
  nats2: {<<: *nats, environment: {<<: *nats-environment, NATS_NAME: nats2}, volumes: ["nats2:/data"]}
  nats3: {<<: *nats, environment: {<<: *nats-environment, NATS_NAME: nats3}, volumes: ["nats3:/data"]}

  postgres:
    image: postgres:17-alpine
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: millrace
      POSTGRES_PASSWORD: ${CLUSTER_PASSWORD}
      POSTGRES_INITDB_ARGS: -E UTF8 --no-locale
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, millrace]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    command: [server, -dir=/data, -ip=s3, -s3, -master.telemetry=false, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment:
      AWS_ACCESS_KEY_ID: millrace
      AWS_SECRET_ACCESS_KEY: ${CLUSTER_PASSWORD}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://s3:8333/healthz"]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c, "printf 's3.bucket.create -name millrace\\ns3.bucket.list\\n' | weed shell -master=s3:9333 | grep -E 'millrace.+size'"]
    depends_on:
      s3: {condition: service_healthy}

configs:
  nats: {file: cluster/nats.conf}

volumes: {nats1: {}, nats2: {}, nats3: {}, postgres: {}, s3: {}}
