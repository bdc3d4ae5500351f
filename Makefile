.PHONY: help setup demo install dist lint test test-chart test-interop test-faults test-simulation test-upgrade test-deploy test-packages test-browser test-llama test-receipts bench

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "%-20s %s\n", $$1, $$2 }'

setup: ## Install nats-server, PostgreSQL, Tesseract and Poppler for this user, if they are missing
	@scripts/setup.sh

demo: setup ## Watch four disputes go through the real pipeline; ARGS="--play buyer" to join in
	cargo run --locked --bin tregua -- demo $(ARGS)

install: setup ## Put `tregua` in Cargo's bin folder
	cargo install --locked --path services/tregua

dist: ## Put a .tar.gz and a .deb in dist/; TREGUA_BIN names a binary that is built already
	scripts/dist.sh

lint: ## Run rustfmt, clippy, shellcheck, ruff and mypy
	scripts/lint.sh

test: setup ## Run the tests
	cargo test --locked --workspace

test-chart: ## Test the rendered Helm chart
	scripts/test-chart.sh

test-interop: ## Test against the real mostrod, mostro-cli and Serbero
	scripts/test-interop.sh

test-faults: ## Run seeded faults against replicated processes
	scripts/test-faults.sh

test-simulation: ## Simulate 10,000 disputes through the core, and plant bugs for it to catch
	scripts/test-simulation.sh

test-upgrade: ## Upgrade from the last release amid live disputes, and run both side by side
	scripts/test-upgrade.sh

test-deploy: ## Test the image, compose, the chart, a NATS cluster and Jaeger
	scripts/test-deploy.sh

test-packages: ## Test the tarball, the .deb under systemd, `cargo install` and the release workflow
	scripts/test-packages.sh

test-browser: ## Test the console in Chromium
	scripts/test-browser.sh

test-llama: ## Test against a real llama.cpp server
	scripts/test-llama.sh

test-receipts: ## Score the reader on made-up receipts
	scripts/test-receipts.sh

bench: ## Compare release builds of Tregua and Serbero; ARGS go to `tregua bench`
	scripts/bench.sh $(ARGS)
