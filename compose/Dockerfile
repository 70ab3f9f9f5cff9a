FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /ekmcd ./cmd/ekmcd && mkdir /state

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /ekmcd /usr/bin/ekmcd
COPY --from=build --chown=nonroot /state /var/lib/ekmcd
ENTRYPOINT ["/usr/bin/ekmcd", "run", "--config", "/etc/ekmcd/config.toml"]
