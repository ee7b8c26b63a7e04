# Installs the wheels of `make bundle`, which must come from Linux and the same Python.
ARG PYTHON_VERSION=3.11
FROM python:${PYTHON_VERSION}-slim-bookworm

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,source=dist/bundle,target=/bundle \
    pip install --no-cache-dir --no-index --find-links /bundle 'aml-pipeline[servers]'

# Compose runs it as the home's owner, who has no name here, and libraries ask for one.
ENV USER=aml HOME=/tmp
USER 10001:10001
WORKDIR /tmp
CMD ["aml", "--help"]
