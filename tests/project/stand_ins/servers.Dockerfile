# This stands in for postgres:17 and redis:8, which Debian 13 has the same versions of. The tests reach no registry.
FROM debian:trixie-slim AS servers
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends postgresql-17 redis-server \
    && install -d -o postgres -g postgres /var/lib/postgresql/data /run/postgresql \
    && install -d -o redis -g redis /data


FROM servers AS postgres
ENV PATH=/usr/lib/postgresql/17/bin:/usr/bin PGDATA=/var/lib/postgresql/data
COPY postgres.sh /
CMD ["sh", "/postgres.sh"]
STOPSIGNAL SIGINT


FROM servers AS redis
WORKDIR /data
