# Rackpulse's image. See docs/install.md.

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN --mount=type=cache,target=/root/.cache/go-build go build -trimpath -o /rackpulse ./cmd/server

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 rackpulse \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /data rackpulse \
    && install -d -o rackpulse -g rackpulse /data
COPY --from=build /rackpulse /usr/local/bin/rackpulse

# A numeric user, so that Kubernetes can verify that it is not root.
USER 10001:10001
# The database is rackpulse.db in the working directory.
WORKDIR /data
VOLUME /data
ENV RACKPULSE_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${RACKPULSE_LISTEN##*:}/healthz"
ENTRYPOINT ["rackpulse"]
