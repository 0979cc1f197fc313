FROM python:3.11-slim-bookworm AS build
ENV PIP_CONSTRAINT=/src/constraints.txt \
    PIP_BUILD_CONSTRAINT=/src/constraints.txt \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src

# The libraries come first, so that a change to our code does not install them again.
COPY pyproject.toml constraints.txt deploy/requirements.py ./
RUN python -m venv /opt/tillproof \
    && python requirements.py > requirements.txt \
    && /opt/tillproof/bin/pip install --requirement requirements.txt

COPY . .
RUN /opt/tillproof/bin/pip install --no-deps .


FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin tillproof
COPY --from=build /opt/tillproof /opt/tillproof
ENV PATH=/opt/tillproof/bin:$PATH \
    PYTHONUNBUFFERED=1
USER 10001
EXPOSE 8000
CMD ["tillproof", "web", "--host", "0.0.0.0"]
