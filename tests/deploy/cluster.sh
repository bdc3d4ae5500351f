# shellcheck shell=bash
# A cluster for the chart's tests, with its files in $CLUSTER. Its one node is an emulated machine.

# The machine and its pods reach the control plane, DNS and the simulator at $HOST, and nothing else.
readonly HOST=10.200.0.1 PODS=10.201.0.0/24
readonly GUEST_IMAGE=tregua-stand-in/guest:local PAUSE_IMAGE=tregua-stand-in/pause:local

# background NAME COMMAND...: it logs to NAME.log, and runs until stop_background.
background() {
  "${@:2}" &>"$CLUSTER/$1.log" &
  echo $! >"$CLUSTER/$1.pid"
  disown
}

stop_background() {
  local file
  for file in "$CLUSTER"/*.pid; do kill -KILL "$(<"$file")" 2>/dev/null || true; done
}

# start_api_server ADDRESS
start_api_server() {
  local client peer api token
  client=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) api=$(free_port)
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$CLUSTER/tokens.csv"
  openssl genrsa -out "$CLUSTER/accounts.key" 2048
  background etcd etcd --data-dir "$CLUSTER/etcd" --unsafe-no-fsync --listen-client-urls "$client" \
    --advertise-client-urls "$client" --listen-peer-urls "$peer" \
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  background api kube-apiserver --etcd-servers "$client" --bind-address "$1" --secure-port "$api" \
    --advertise-address "$1" --endpoint-reconciler-type none --cert-dir "$CLUSTER/certs" \
    --token-auth-file "$CLUSTER/tokens.csv" --service-cluster-ip-range 10.96.0.0/16 \
    --kubelet-preferred-address-types InternalIP \
    --service-account-issuer test --service-account-key-file "$CLUSTER/accounts.key" \
    --service-account-signing-key-file "$CLUSTER/accounts.key"

  export KUBECONFIG=$CLUSTER/kubeconfig
  {
    kubectl config set-cluster test --server "https://$1:$api" \
      --certificate-authority "$CLUSTER/certs/apiserver.crt"
    kubectl config set-credentials test --token "$token"
    kubectl config set-context test --cluster test --user test --namespace tregua
    kubectl config use-context test
  } >/dev/null
  eventually "the API server" kubectl get --raw /readyz
  kubectl create namespace tregua
  # A workload draws only a warning, which check_admission takes as an error.
  kubectl label namespace tregua pod-security.kubernetes.io/{enforce,warn}=restricted
}

guest_images() {
  build --build-arg DEBIAN_IMAGE="$RUNTIME_IMAGE" --target pause --tag "$PAUSE_IMAGE" tests/deploy/guest
  build --build-arg DEBIAN_IMAGE="$RUNTIME_IMAGE" --target guest --tag "$GUEST_IMAGE" tests/deploy/guest
}

# start_cluster IMAGE...: in a new network namespace only.
start_cluster() {
  [[ -z $(ip route) ]] || fail "the cluster needs a network namespace of its own"
  ip link set lo up
  ip tuntap add tap0 mode tap
  ip address add "$HOST/24" dev tap0
  ip link set tap0 up
  ip route add "$PODS" via 10.200.0.2

  start_api_server "$HOST"
  local shared=(--kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0)
  background controllers kube-controller-manager "${shared[@]}" --node-monitor-grace-period 1h
  background scheduler kube-scheduler "${shared[@]}"
  touch "$CLUSTER/hosts"
  background dnsmasq dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --user=root \
    --no-resolv --no-hosts --local=/#/ --addn-hosts="$CLUSTER/hosts"
  background names publish_names

  make_disk "$@"
  boot
  eventually "the node" kubectl wait node/guest --for condition=Ready --timeout 10s
  make_volumes
}

# In place of CoreDNS: each Service's name stands for its ready pods.
publish_names() {
  kubectl get endpointslices --watch --output name | while read -r _; do
    while read -rt 0.2 _; do :; done
    kubectl get endpointslices --output json | jq -r '.items[]
      | .metadata.labels["kubernetes.io/service-name"] as $service
      | .endpoints[]? | select(.conditions.ready)
      | "\(.addresses[0]) \($service).tregua.svc.cluster.local"' >"$CLUSTER/hosts"
    kill -HUP "$(<"$CLUSTER/dnsmasq.pid")"
  done
}

# make_disk IMAGE...
make_disk() {
  local root=$CLUSTER/root container
  say "making the machine's disk"
  mkdir "$root"
  container=$(docker create "$GUEST_IMAGE" true)
  docker export "$container" | tar -C "$root" --exclude .dockerenv -x
  docker rm "$container" >/dev/null
  cp "$TOOLS/deploy/bin/kubelet" "$root/usr/local/bin/"
  kubectl config view --flatten >"$root/etc/kubeconfig"
  docker save "$PAUSE_IMAGE" "$@" | unshare --root "$root" --pid --fork --mount-proc /import.sh >/dev/null
  mv "$root/boot/vmlinuz" "$CLUSTER"
  mkfs.ext4 -q -O ^has_journal -d "$root" "$CLUSTER/disk" 20G >/dev/null
  rm -rf "$root"
}

# With fixed addresses (norandmaps), the emulator translates a program once for all its processes.
boot() {
  background machine qemu-system-x86_64 -accel tcg,tb-size=2048 -cpu Nehalem \
    -smp "${TREGUA_GUEST_CPUS:-1}" -m 6G -nodefaults -display none -serial stdio -no-reboot \
    -drive "file=$CLUSTER/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=disk \
    -netdev tap,id=net,ifname=tap0,script=no,downscript=no -device virtio-net-pci,netdev=net,romfile= \
    -kernel "$CLUSTER/vmlinuz" -append "root=/dev/nvme0n1 rootwait rw init=/init.sh TREGUA_GUEST=1 \
      console=ttyS0 quiet panic=-1 norandmaps mitigations=off preempt=none apparmor=0 init_on_alloc=0 \
      nvme_core.io_timeout=240" </dev/null
}

# A volume whose claim is deleted is never bound again.
make_volumes() {
  local number
  for number in {1..5}; do
    kubectl create --filename - <<VOLUME
apiVersion: v1
kind: PersistentVolume
metadata: { name: volume-$number }
spec:
  capacity: { storage: 8Gi }
  accessModes: [ReadWriteOnce]
  local: { path: /volumes/$number }
  nodeAffinity:
    required:
      nodeSelectorTerms: [{ matchExpressions: [{ key: kubernetes.io/hostname, operator: In, values: [guest] }] }]
VOLUME
  done >/dev/null
}
