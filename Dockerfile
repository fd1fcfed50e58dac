FROM python:3.11-slim-trixie AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/guidegraph \
    && /opt/guidegraph/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-trixie
# pg_dump and pg_restore, for backups. Debian 13 has version 17, as compose.yaml does.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 guidegraph \
    && install --directory --owner guidegraph /data /models
COPY --from=build /opt/guidegraph /opt/guidegraph
ENV PATH=/opt/guidegraph/bin:$PATH \
    GUIDEGRAPH_LIBRARY=/data/library \
    GUIDEGRAPH_MODELS_DIR=/models \
    GUIDEGRAPH_TOKENS_FILE=/data/tokens
USER guidegraph
WORKDIR /data
# With the models in the image, a container needs no network to start.
RUN guidegraph doctor --fetch-models /models

VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["guidegraph"]
CMD ["serve", "--host", "0.0.0.0"]
