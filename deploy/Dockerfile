# From the top of the checkout: docker build -f deploy/Dockerfile -t millrace .
FROM golang:1.26-alpine AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /millrace ./cmd/millrace

FROM alpine:3
RUN adduser -S -u 8750 -h /data millrace
COPY --from=build /millrace /usr/local/bin/millrace
USER 8750
# Only an embedded server uses /data. A cluster's node keeps nothing.
ENV MILLRACE_LISTEN=:8750 MILLRACE_DATA=/data
EXPOSE 8750
HEALTHCHECK --interval=5s --start-period=60s CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8750/readyz"]
ENTRYPOINT ["millrace"]
CMD ["serve"]
