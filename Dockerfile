FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/weir ./cmd/weir \
    && mkdir /out/empty

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/weir /usr/local/bin/weir
# A new volume takes its owner from the folder that it is mounted on.
COPY --from=build --chown=nonroot:nonroot /out/empty /var/lib/weir
COPY --from=build --chown=nonroot:nonroot /out/empty /project
WORKDIR /project
EXPOSE 8470
ENTRYPOINT ["weir"]
CMD ["--help"]
