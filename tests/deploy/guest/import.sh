#!/bin/bash
# Unpacks the images on standard input into the guest's root, before it boots: under emulation that takes minutes.
set -eu
printf '%s\n' 'version = 2' 'disabled_plugins = ["io.containerd.grpc.v1.cri"]' >/run/import.toml
containerd --config /run/import.toml --log-level error &
until [[ -S /run/containerd/containerd.sock ]]; do
  kill -0 $!
  sleep 0.2
done
ctr --namespace k8s.io images import -
kill $!
wait
