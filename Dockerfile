FROM node:20.19.5-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts
COPY . .
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts

# Commands run in this image. Build on it to add what your repositories need.
FROM node:20.19.5-bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git openssh-client procps socat \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /var/lib/belay
COPY --from=build /source/package.json /opt/belay/
COPY --from=build /source/node_modules /opt/belay/node_modules
COPY --from=build /source/dist /opt/belay/dist
COPY --from=build /source/skills /opt/belay/skills
USER node
ENV BELAY_HOME=/var/lib/belay
# A volume with no name, because each worker needs a home of its own.
VOLUME /var/lib/belay
ENTRYPOINT ["node", "/opt/belay/dist/belay.js"]
CMD ["worker"]
