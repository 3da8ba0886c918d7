# shellcheck shell=sh
# This is the setup of the layer for accounting and REST. It does once what every cell would otherwise wait for.

mkdir -p /etc/crossver /var/lib/crossver
cat >/etc/crossver/mariadb.cnf <<'END'
[mysqld]
user = root
datadir = /var/lib/crossver/mariadb
skip-networking
# A cell's files are in memory, and are thrown away.
innodb-log-file-size = 8M
innodb-buffer-pool-size = 32M
innodb-use-native-aio = 0
innodb-flush-log-at-trx-commit = 0
innodb-doublewrite = 0
innodb-stats-persistent = 0
innodb-buffer-pool-load-at-startup = 0
loose-innodb-undo-tablespaces = 0
aria-pagecache-buffer-size = 8M
key-buffer-size = 1M
# slurmdbd asks for these. "loose" lets a MariaDB that lacks the option start.
innodb-lock-wait-timeout = 900
loose-innodb-snapshot-isolation = 0
END
# A newer MariaDB's client insists on TLS, and its server would spend up to a second on making a key at each start.
if command -v openssl; then
    openssl req -x509 -newkey rsa:2048 -nodes -days 36500 -subj /CN=localhost \
        -keyout /var/lib/crossver/mariadb.key -out /var/lib/crossver/mariadb.crt
    printf '%s\n' 'ssl-key = /var/lib/crossver/mariadb.key' 'ssl-cert = /var/lib/crossver/mariadb.crt' \
        >>/etc/crossver/mariadb.cnf
fi
# Without the system tables slurmdbd starts, but never finds an association.
mariadb-install-db --defaults-file=/etc/crossver/mariadb.cnf --auth-root-authentication-method=normal \
    --skip-test-db --skip-name-resolve --force

# Some builds of MariaDB's client library allow a result no columns at all, and so fail slurmdbd's first query.
# quirks.sh preloads this library into slurmdbd. It acts only where it finds that limit, and then says so.
if command -v cc && grep -qs MARIADB_OPT_MAX_COLUMNS /usr/include/mariadb/mysql.h; then
    cc -shared -fPIC -I/usr/include/mariadb -o /var/lib/crossver/column-limit.so -x c - -Wl,--no-as-needed -lmariadb <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mysql.h>
#include <stdio.h>

MYSQL *mysql_real_connect(MYSQL *db, const char *host, const char *user, const char *password, const char *name,
                          unsigned int port, const char *socket, unsigned long flags)
{
    __typeof__(mysql_real_connect) *connect = dlsym(RTLD_NEXT, "mysql_real_connect");
    unsigned int limit = 1, usual = 65535;
    FILE *report;

    mysql_get_optionv(db, MARIADB_OPT_MAX_COLUMNS, &limit);
    if (limit == 0) {
        mysql_optionsv(db, MARIADB_OPT_MAX_COLUMNS, &usual);
        if ((report = fopen("/run/crossver/reports/workarounds", "w"))) {
            fprintf(report, "MariaDB's client library %s allowed slurmdbd 0 columns, so crossver raised that to %u\n",
                    mysql_get_client_info(), usual);
            fclose(report);
        }
    }
    return connect(db, host, user, password, name, port, socket, flags);
}
END
fi
