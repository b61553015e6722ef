# Build from the repository's root: docker build -f deploy/Dockerfile -t muster .
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /muster .

# Workers run your project's commands, so give them an image that adds its toolchain to this one.
FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home muster \
 && install -d -o muster -g muster -m 700 /var/lib/muster
COPY --from=build /muster /usr/local/bin/muster
USER 10001
ENV MUSTER_HOME=/var/lib/muster/state
# The init reaps what is left if a job's supervisor is killed.
ENTRYPOINT ["tini", "--", "muster"]
CMD ["--help"]
