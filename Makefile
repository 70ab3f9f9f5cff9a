VERSION ?= 0.0.$(shell git rev-list --count HEAD)
ARCHES ?= amd64 arm64
NFPM ?= go run github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
STAGE = dist/stage

.PHONY: package clean
.NOTPARALLEL:

# A .deb and a tarball for each architecture, in dist/.
package: $(ARCHES:%=package-%)

package-%:
	rm -rf $(STAGE)
	mkdir -p $(STAGE)/completions
	CGO_ENABLED=0 GOOS=linux GOARCH=$* go build -ldflags '-s -w -X main.release=$(VERSION)' -o $(STAGE)/ekmcd ./cmd/ekmcd
	for shell in bash zsh fish; do CGO_ENABLED=0 go run ./cmd/ekmcd completion $$shell > $(STAGE)/completions/$$shell || exit; done
	sed -e 's|^# state_dir = "state" *|state_dir = "$${STATE_DIRECTORY:-/var/lib/ekmcd}" |' \
	    -e 's,"\(influx\|nats\)-token","$${CREDENTIALS_DIRECTORY:-credentials}/\1-token",' config.toml > $(STAGE)/config.toml
	CGO_ENABLED=0 GOOS=linux GOARCH=$* packaging/licenses > $(STAGE)/third-party-licenses.txt
	cp -r README.md docs grafana prometheus systemd packaging/sensors.csv $(STAGE)
	ARCH=$* VERSION=$(VERSION) $(NFPM) package --config packaging/nfpm.yaml --packager deb --target dist
	tar -czf dist/ekmcd_$(VERSION)_linux_$*.tar.gz --owner=0 --group=0 -C dist --transform 's|^stage|ekmcd_$(VERSION)|' stage
	rm -rf $(STAGE)

clean:
	rm -rf dist
