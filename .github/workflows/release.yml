# A tag such as v1.2.3 makes a draft release, with the packages and the image for x86-64 and Arm.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    strategy:
      matrix: &machines
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    # Debian 12, whose glibc is the oldest that the packages run on.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$PWD"
      - name: Check that the tag is the version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: apt-get update && apt-get install --yes --no-install-recommends build-essential debhelper help2man
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.arch }}
          path: dist/tregua*
          if-no-files-found: error

  image:
    needs: packages
    strategy:
      matrix: *machines
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: packages-${{ matrix.arch }}
          path: dist
      - name: Build the image around the packages' binary
        env:
          ARCH: ${{ matrix.arch }}
        run: |
          version=${GITHUB_REF_NAME#v}
          mkdir -p target/release
          tar -xzf dist/*.tar.gz -C target/release --strip-components=2 --wildcards '*/bin/tregua'
          docker build --target prebuilt --tag "tregua:$version" .
          docker run --rm "tregua:$version" --version
          docker save "tregua:$version" | gzip >"tregua-image-$version-$ARCH.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: tregua-image-*
          if-no-files-found: error

  release:
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum tregua* >SHA256SUMS
          notes=$GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/docs/upgrading.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag \
            --notes "Before you upgrade, read $notes" tregua* SHA256SUMS
