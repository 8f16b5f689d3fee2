ARG BASE=node:20-bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN npm ci --include=dev && npm pack --pack-destination /tmp

FROM ${BASE}
COPY --from=build /tmp/venire-*.tgz /tmp/
RUN npm install --global --ignore-scripts /tmp/venire-*.tgz && rm /tmp/venire-*.tgz
USER node
WORKDIR /home/node
ENTRYPOINT ["venire"]
CMD ["demo"]
