# From the repository's top: docker build -f docker/Dockerfile -t heelwork .
FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY runtime runtime
COPY api api
COPY flows flows
COPY locales locales
RUN python -m venv /opt/heelwork && /opt/heelwork/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/heelwork /opt/heelwork
RUN install -d -o 10001 -g 10001 /data
USER 10001:10001
# The key file, the signing key and a SQLite store are kept here.
WORKDIR /data
VOLUME /data
ENV PATH=/opt/heelwork/bin:$PATH HEELWORK_HOST=0.0.0.0 HEELWORK_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD python -c "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/healthz' % os.environ['HEELWORK_PORT'])"
ENTRYPOINT ["heelwork"]
CMD ["serve"]
