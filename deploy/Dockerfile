# From the root of a checkout: docker build -f deploy/Dockerfile -t refloat .
# No test builds this image. test/real/package.test.ts runs its npm steps.

FROM node:26-bookworm-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack && mkdir /opt/refloat && tar -xzf refloat-*.tgz -C /opt/refloat --strip-components=1 \
  && cp package-lock.json /opt/refloat && cd /opt/refloat && npm ci --omit=dev --ignore-scripts

FROM node:26-bookworm-slim
COPY --from=build /opt/refloat /opt/refloat
RUN ln -s /opt/refloat/dist/cli/main.js /usr/local/bin/refloat && install -d -o node -g node -m 700 /data

# What `refloat doctor --require-commit` goes by.
ARG REFLOAT_COMMIT
ENV NODE_ENV=production REFLOAT_COMMIT=$REFLOAT_COMMIT

USER node
WORKDIR /data
VOLUME /data
EXPOSE 8470 8471
# The config needs `listen: 0.0.0.0:8470` to be reached from outside the container.
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8470/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["refloat"]
CMD ["serve"]
