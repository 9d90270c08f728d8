FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY exporter exporter
COPY dashboards/json dashboards/json
RUN python -m venv --without-pip /opt/dwx
RUN python -m pip --python /opt/dwx/bin/python install --no-cache-dir .

FROM python:3.11-slim
COPY --from=build /opt/dwx /opt/dwx
ENV PATH=/opt/dwx/bin:$PATH HOME=/tmp
# A number, so that runAsNonRoot can check it. Any other id works too.
USER 65532:65532
EXPOSE 8490
ENTRYPOINT ["dwx"]
CMD ["serve", "--listen", "0.0.0.0:8490"]
