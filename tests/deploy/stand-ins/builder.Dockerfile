# Stands in for the rust image: this machine's toolchain and crates, at the same paths, so that
# what this machine has already compiled stays fresh.
ARG DEBIAN_IMAGE
FROM ${DEBIAN_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
ARG CARGO_HOME
ARG SYSROOT
ADD rust.tar /
ENV PATH=$SYSROOT/bin:$PATH CARGO_HOME=$CARGO_HOME CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=/cache
