# Debian 12 with systemd. What the package depends on is downloaded and not installed, so the test
# can install it with no network.
ARG DEBIAN_IMAGE
FROM ${DEBIAN_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends systemd
ARG DEPENDS
RUN apt-get satisfy --yes --download-only --no-install-recommends "$DEPENDS"
COPY boot.sh /
ENV container=docker DEBIAN_FRONTEND=noninteractive
STOPSIGNAL SIGRTMIN+3
CMD ["/boot.sh"]
