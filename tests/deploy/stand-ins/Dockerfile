# Stand-ins for the public images, for a machine that cannot pull them. Each keeps the part of its
# image's interface that Tregua's deployment files use, and proves nothing about the image itself.
ARG DEBIAN_IMAGE

FROM ${DEBIAN_IMAGE} AS tools
RUN apt-get update && apt-get install --yes --no-install-recommends socat wget

FROM tools AS nats
COPY nats-server /usr/local/bin/
CMD ["nats-server"]

FROM tools AS jaeger
COPY collector.sh /usr/local/bin/
CMD ["collector.sh"]

FROM tools AS postgres
RUN useradd --uid 999 --user-group --home-dir /var/lib/postgresql postgres \
    && mkdir /etc/postgresql-common \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
    && apt-get install --yes --no-install-recommends -o Dpkg::Options::=--force-confold postgresql-15 \
    && install --directory --owner postgres --mode 1777 /var/lib/postgresql/data /var/run/postgresql
ENV PATH=/usr/lib/postgresql/15/bin:$PATH PGDATA=/var/lib/postgresql/data
COPY postgres.sh /usr/local/bin/
STOPSIGNAL SIGINT
ENTRYPOINT ["postgres.sh"]
CMD ["postgres"]
