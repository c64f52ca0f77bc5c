# The PACS node. This file has not been built or run by the project.
#
#   docker build --file deploy/Dockerfile --tag foveadent .
#   docker run --volume foveadent:/var/lib/foveadent --publish 11112:11112 \
#       --volume "$PWD/pacs.toml:/etc/foveadent/pacs.toml:ro" foveadent
#
# In pacs.toml, set host = "0.0.0.0" and name the callers under `allow`.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/foveadent
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
COPY apps apps
COPY monai_bundle monai_bundle
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --torch-backend cpu --constraints constraints.txt . \
    && useradd --system foveadent \
    && install --directory --owner foveadent --mode 700 /var/lib/foveadent

USER foveadent
VOLUME /var/lib/foveadent
EXPOSE 11112
ENTRYPOINT ["foveadent", "pacs"]
CMD ["listen", "--config", "/etc/foveadent/pacs.toml"]
