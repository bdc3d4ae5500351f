.PHONY: help setup demo test lint install

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "%-20s %s\n", $$1, $$2 }'

setup: ## Install nats-server and PostgreSQL for this user, if they are missing
	@scripts/setup.sh

demo: setup ## Watch three disputes go through the real pipeline; ARGS="--play buyer" to join in
	cargo run --locked --bin tregua -- demo $(ARGS)

test: setup ## Run the tests
	cargo test --locked --workspace

lint: ## Run rustfmt, clippy and shellcheck
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	shellcheck .ci/run $(wildcard scripts/*.sh)

install: setup ## Put `tregua` in Cargo's bin folder
	cargo install --locked --path services/tregua
