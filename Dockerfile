FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin quietbeam \
    && install -D --strip target/release/quietbeam /out/quietbeam \
    && mkdir /out/data

# The C library and root certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/quietbeam /usr/local/bin/quietbeam
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV QUIETBEAM_LISTEN=0.0.0.0:8080 QUIETBEAM_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s CMD ["quietbeam", "health"]
ENTRYPOINT ["quietbeam"]
CMD ["serve"]
