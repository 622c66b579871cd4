ARG BASE=python:3.11-slim-trixie

FROM ${BASE} AS dependencies
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
COPY requirements.txt ./
# py-rattler only fetches the embedded Postgres of `duely up`, and is the largest dependency by far.
RUN python -m venv --without-pip /opt/duely \
 && pip --python /opt/duely/bin/python install --require-hashes --only-binary :all: --requirement requirements.txt \
 && pip --python /opt/duely/bin/python uninstall --yes py-rattler

FROM dependencies AS build
COPY pyproject.toml README.md ./
COPY libs libs
COPY services services
RUN pip --python /opt/duely/bin/python install --no-deps .

# For `skaffold dev`: runs from /src, and restarts the service when a file there changes.
FROM dependencies AS dev
RUN pip --python /opt/duely/bin/python install --no-deps watchfiles==1.3.0
COPY docker/reload.sh /opt/duely/reload.sh
COPY pyproject.toml README.md ./
COPY --chown=10001:10001 libs libs
COPY --chown=10001:10001 services services
RUN pip --python /opt/duely/bin/python install --no-deps --editable .
ENV PATH=/opt/duely/bin:$PATH PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
USER 10001:10001
ENTRYPOINT ["sh", "/opt/duely/reload.sh"]

FROM ${BASE}
RUN groupadd --gid 10001 duely && useradd --uid 10001 --gid 10001 --no-create-home --shell /usr/sbin/nologin duely
COPY --from=build /opt/duely /opt/duely
ENV PATH=/opt/duely/bin:$PATH PYTHONUNBUFFERED=1
USER 10001:10001
EXPOSE 8080
ENTRYPOINT ["duely"]
CMD ["--help"]
