# Two replicas on PostgreSQL and Qdrant. See docs/deployment.md.
name: guidegraph

services:
  guidegraph:
    build: .
    environment:
      GUIDEGRAPH_LIBRARY: postgresql://guidegraph@postgres/guidegraph
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
      GUIDEGRAPH_QDRANT: http://qdrant:6333
      # Passed on if they are set, here or in .env.
      GUIDEGRAPH_ALLOWED_HOSTS:
      GUIDEGRAPH_AUDIT_LOG:
      GUIDEGRAPH_MODEL:
      GOOGLE_API_KEY:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
    ports: ["127.0.0.1:8000-8001:8000"]
    volumes: ["data:/data"]
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy
      qdrant:
        condition: service_started
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: guidegraph
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=guidegraph"]
      interval: 5s
      retries: 12
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]
    restart: unless-stopped

volumes:
  data:
  postgres:
  qdrant:
