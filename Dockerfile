# One image for the Argo CD sidecar, the wrapper, and kustomize and kpt functions.

ARG GO_IMAGE=docker.io/library/golang:1.26.6@sha256:640a234f4bea3e399c056b7b8f9c667c4939befae8db2f14e9785e16eccd4205
ARG BASE_IMAGE=docker.io/library/ubuntu:26.04@sha256:f3d28607ddd78734bb7f71f117f3c6706c666b8b76cbff7c9ff6e5718d46ff64
# Helm comes from here. Name the release that you run, and charts render as they do natively.
ARG ARGOCD_IMAGE=quay.io/argoproj/argocd:v3.5.1

FROM ${ARGOCD_IMAGE} AS argocd

FROM --platform=${BUILDPLATFORM} ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=${TARGETARCH} go build -trimpath -ldflags='-s -w' -o /out/preadmit .

FROM ${BASE_IMAGE}
# The user comes first, before a package can take its number.
RUN groupadd --gid 999 argocd \
    && useradd --system --uid 999 --gid 999 --home-dir /home/argocd argocd \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/*
COPY --from=argocd /usr/local/bin/helm /usr/local/bin/helm
COPY --from=build /out/preadmit /usr/local/bin/preadmit
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
COPY deploy/wrapper/stand-in.sh /usr/local/share/preadmit/stand-in.sh
# The modes of copied files follow the builder's umask and file system.
RUN chmod -R a+rX /home/argocd /usr/local/share/preadmit && chmod a+rx /usr/local/share/preadmit/stand-in.sh

LABEL org.opencontainers.image.title=preadmit \
      org.opencontainers.image.licenses=Apache-2.0
USER 999
ENTRYPOINT ["/usr/local/bin/preadmit"]
