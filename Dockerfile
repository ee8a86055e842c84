# A kept worker. docker-compose.yml builds and starts it.

# Debian, because Temporal's native module needs glibc.
FROM node:26-bookworm-slim AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN npm run setup && npm pack --pack-destination /tmp

# Installing the package would ignore the lock file, so it is unpacked beside it.
WORKDIR /opt/kept
RUN tar --extract --gzip --strip-components=1 --file /tmp/kept-*.tgz \
    && cp /source/package-lock.json . \
    && npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/*

# The npm packages of agent CLIs, separated by spaces.
ARG AGENT_PACKAGES=""
RUN if [ -n "$AGENT_PACKAGES" ]; then \
      npm install --global $AGENT_PACKAGES && npm cache clean --force; \
    fi

COPY --from=build /opt/kept /opt/kept
RUN ln -s /opt/kept/bin/kept.js /usr/local/bin/kept

# git refuses a repository that another user owns, so this has to be the id of their owner.
ARG USER_ID=1000
RUN usermod --non-unique --uid "$USER_ID" node
USER node
WORKDIR /home/node

# Each further malloc arena costs memory, which every spawn would copy.
ENV KEPT_HOME=/home/node/.kept MALLOC_ARENA_MAX=1
# A new volume takes its owner and mode from the image.
RUN mkdir -m 0700 "$KEPT_HOME"

# Agents and gates are detached, so process 1 has to reap them.
ENTRYPOINT ["tini", "--"]
CMD ["kept", "worker"]
