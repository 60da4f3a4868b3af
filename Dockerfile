FROM python:3.11-slim-trixie AS build
WORKDIR /source
COPY requirements/run.txt .
RUN python -m venv /opt/agentdesk && /opt/agentdesk/bin/pip install --no-cache-dir --no-deps -r run.txt
COPY . .
RUN /opt/agentdesk/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-trixie
# For `agentdesk backup` and `restore`. Its major version matches the server in compose.yaml.
RUN apt-get update \
    && apt-get install -y --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/agentdesk agentdesk
COPY --from=build /opt/agentdesk /opt/agentdesk
ENV PATH=/opt/agentdesk/bin:$PATH AGENTDESK_HOME=/var/lib/agentdesk AGENTDESK_LOG_FORMAT=json AGENTDESK_LOG_LEVEL=info
USER agentdesk
WORKDIR /var/lib/agentdesk
EXPOSE 8000
ENTRYPOINT ["agentdesk"]
CMD ["web", "--host", "0.0.0.0"]
