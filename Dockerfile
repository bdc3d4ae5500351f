# docker build -t tregua .                      builds from source
# docker build -t tregua --target prebuilt .    takes target/release/tregua as it is
#
# The builder's glibc, or the prebuilt binary's, must be no newer than the runtime's.
ARG BUILDER_IMAGE=rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${RUNTIME_IMAGE} AS postgres-clients
# For backups. The first of these Debian suites that the mirror serves gives PostgreSQL's client programs.
ARG POSTGRES_CLIENT_SUITES="forky trixie"
COPY deploy/docker/postgres-clients.sh /
RUN bash /postgres-clients.sh /opt/postgresql $POSTGRES_CLIENT_SUITES

FROM ${RUNTIME_IMAGE} AS runtime
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
        tesseract-ocr tesseract-ocr-spa tesseract-ocr-por poppler-utils fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --user-group --no-create-home --shell /usr/sbin/nologin tregua
COPY --from=postgres-clients /opt/postgresql /opt/postgresql
COPY deploy/docker/tregua-ready /usr/local/bin/
USER 65532:65532
ENV TREGUA_CONFIG=/etc/tregua/tregua.toml PATH=/opt/postgresql/bin:$PATH
EXPOSE 8480
HEALTHCHECK --interval=5s --timeout=4s --start-period=60s CMD ["tregua-ready"]
ENTRYPOINT ["tregua"]
CMD ["run", "--listen", "0.0.0.0:8480"]

FROM runtime AS prebuilt
# The classic builder runs this stage on its way to the last one, when there may be no binary.
# It accepts a pattern that matches nothing, provided that another source exists.
COPY deploy/docker/tregua-ready target/release/tregu[a] /usr/local/bin/

FROM ${BUILDER_IMAGE} AS builder
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY migrations migrations
COPY prompts prompts
COPY shared shared
COPY services services
# Nothing in it is built, but Cargo reads the manifest of every workspace member.
COPY tests tests
RUN cargo install --locked --path services/tregua --root /out

FROM runtime
COPY --from=builder /out/bin/tregua /usr/local/bin/
