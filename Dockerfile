# One image for every process: web, beat, worker and the migration step.

FROM debian:trixie-slim AS python
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*


FROM python AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-venv
RUN python3 -m venv /opt/crossver
ENV PATH=/opt/crossver/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source

# The dependencies go first, so that an edit of the source does not fetch them again.
COPY pyproject.toml constraints.txt ./
RUN python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
print(*project["dependencies"], *project["optional-dependencies"]["postgres"], sep="\n")' >requirements.txt \
    && pip install --constraint constraints.txt --requirement requirements.txt
COPY . .
RUN pip install --no-deps .


FROM python
# newuidmap and newgidmap are left as the only programs that gain a privilege: one capability each, and not root.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        bubblewrap curl debian-archive-keyring git libcap2-bin mmdebstrap mount uidmap \
    && rm -rf /var/lib/apt/lists/* \
    && find / -xdev -type f -perm /6000 -exec chmod a-s {} + \
    && setcap cap_setuid=ep /usr/bin/newuidmap cap_setgid=ep /usr/bin/newgidmap

# A container's ids are the host's, so those of the sandboxes lie far above any account's.
# Under userns-remap the image's owners are shifted and the worker's id is not, so the cache is open to any user.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/crossver --shell /usr/sbin/nologin crossver \
    && echo crossver:1878982656:65536 | tee /etc/subuid >/etc/subgid \
    && install -d -o crossver -g crossver /var/lib/crossver \
    && install -d -o crossver -g crossver -m 1777 /var/cache/crossver
COPY --from=build /opt/crossver /opt/crossver

ENV PATH=/opt/crossver/bin:$PATH LANG=C.UTF-8 CROSSVER_HOME=/var/lib/crossver CROSSVER_CACHE=/var/cache/crossver
USER 10001:10001
WORKDIR /var/lib/crossver
EXPOSE 8765
ENTRYPOINT ["crossver"]
CMD ["serve", "--host", "0.0.0.0"]
