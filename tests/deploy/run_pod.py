#!/usr/bin/env python3
"""Starts a workload's pod as a Docker container, from what the API server holds and nothing else.

usage: run_pod.py KIND/NAME NETWORK FOLDER

It prints the container's id. The pod's probe is the container's health check, and its volumes are
made under FOLDER. It is no kubelet: it knows only the fields that the chart uses.
"""

import base64
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

Object = dict[str, Any]


def main(workload: str, network: str, folder: str) -> None:
    found = get(workload)
    template, name = found["spec"]["template"], found["metadata"]["name"]
    pod = template["spec"]
    [container] = pod["containers"]
    user, limits = pod["securityContext"], container["securityContext"]

    command = ["docker", "run", "--detach", "--network", network, "--label", network]
    command += ["--name", f"{network}-{name}", "--memory", memory(container)]
    command += ["--user", f"{user['runAsUser']}:{user['runAsGroup']}"]
    command += [f"--read-only={limits['readOnlyRootFilesystem']}"]
    command += [f"--security-opt=no-new-privileges={not limits['allowPrivilegeEscalation']}"]
    command += [f"--cap-drop={capability}" for capability in limits["capabilities"]["drop"]]
    command += [f"--network-alias={service}" for service in services(template)]
    command += [f"--env={it['name']}={value(it)}" for it in container.get("env", [])]
    command += health_check(container)

    claims = [claim["metadata"] for claim in found["spec"].get("volumeClaimTemplates", [])]
    volumes = {volume["name"]: volume for volume in pod["volumes"] + claims}
    for mount in container["volumeMounts"]:
        path = Path(folder, name, mount["name"])
        fill(path, volumes[mount["name"]], user["fsGroup"])
        access = "ro" if mount.get("readOnly") else "rw"
        command += [f"--volume={path}:{mount['mountPath']}:{access}"]

    program = container.get("command", [])
    command += [f"--entrypoint={first}" for first in program[:1]]
    command += [container["image"], *program[1:], *container.get("args", [])]
    subprocess.run(command, check=True)


def get(what: str) -> Object:
    found: Object = json.loads(subprocess.check_output(["kubectl", "get", what, "-o", "json"]))
    return found


def secret(name: str) -> dict[str, str]:
    data = get(f"secret/{name}")["data"]
    return {key: base64.b64decode(text).decode() for key, text in data.items()}


def value(variable: Object) -> str:
    if "value" in variable:
        return str(variable["value"])
    reference = variable["valueFrom"]["secretKeyRef"]
    return secret(reference["name"])[reference["key"]]


def memory(container: Object) -> str:
    return str(container["resources"]["limits"]["memory"]).removesuffix("i")


def services(template: Object) -> list[str]:
    labels = template["metadata"]["labels"].items()
    every = get("services")["items"]
    return [it["metadata"]["name"] for it in every if it["spec"]["selector"].items() <= labels]


def health_check(container: Object) -> list[str]:
    """Every HTTP probe must answer 200, and every command must succeed."""
    ports = {port["name"]: port["containerPort"] for port in container.get("ports", [])}
    checks = []
    for probe in (container[key] for key in container if key.endswith("Probe")):
        if "exec" in probe:
            checks.append(shlex.join(probe["exec"]["command"]))
            continue
        port, path = ports[probe["httpGet"]["port"]], probe["httpGet"]["path"]
        ask = f"exec 3<>/dev/tcp/$HOSTNAME/{port}; printf 'GET {path} HTTP/1.0\\r\\n\\r\\n' >&3"
        checks.append(shlex.join(["bash", "-c", f"{ask}; grep -q '^HTTP/1.. 200' <&3"]))
    if not checks:
        return ["--no-healthcheck"]
    return [
        "--health-interval=5s",
        "--health-timeout=30s",
        "--health-cmd",
        " && ".join(checks),
    ]


def fill(path: Path, volume: Object, group: int) -> None:
    """As Kubernetes leaves a volume: owned by root, and open to the pod's group."""
    path.mkdir(parents=True, exist_ok=True)
    os.chown(path, 0, group)
    path.chmod(0o2775)
    files: dict[str, str] = {}
    mode = 0
    if source := volume.get("configMap"):
        files, mode = get(f"configmap/{source['name']}")["data"], source["defaultMode"]
    for source in volume.get("projected", {}).get("sources", []):
        data, mode = (
            secret(source["secret"]["name"]),
            volume["projected"]["defaultMode"],
        )
        items = source["secret"].get("items")
        files |= {item["path"]: data[item["key"]] for item in items} if items else data
    for name, text in files.items():
        (path / name).write_text(text)
        (path / name).chmod(mode)


if __name__ == "__main__":
    main(*sys.argv[1:])
