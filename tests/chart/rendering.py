"""Renders the chart, and answers questions about its objects as a cluster would."""

import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/tregua"
LEAST = "config=a = 1,image.repository=tregua,secrets.privateKey.name=own"
BUNDLED = "nats.bundled=true,postgresql.bundled=true"
PRODUCTION = ("--values", str(ROOT / "tests/deploy/production.yaml"))


class Refused(Exception):
    """Helm's error."""


@dataclass
class Pod:
    """A pod as its workload, the `owner`, would make it."""

    owner: Object
    labels: dict[str, str]
    spec: Object

    @property
    def container(self) -> Object:
        [only] = self.spec["containers"]
        return dict(only)

    def volume(self, name: str) -> Object:
        return next((it for it in self.spec["volumes"] if it["name"] == name), {})

    def secrets(self) -> list[str]:
        sources = self.volume("secrets").get("projected", {}).get("sources", [])
        return sorted(item["path"] for it in sources for item in it["secret"]["items"])

    def matches(self, selector: Object) -> bool:
        return bool(selector.items() <= self.labels.items())


@dataclass
class Release:
    objects: list[Object]

    def all(self, kind: str) -> list[Object]:
        return [it for it in self.objects if it["kind"] == kind]

    def one(self, kind: str, name: str) -> Object:
        [found] = [it for it in self.all(kind) if it["metadata"]["name"] == name]
        return found

    def pods(self) -> dict[str, Pod]:
        """By component."""
        pods = {}
        for owner in self.objects:
            spec = owner.get("spec", {})
            spec = spec.get("jobTemplate", {}).get("spec", spec)
            if pod := owner if owner["kind"] == "Pod" else spec.get("template"):
                labels = pod["metadata"]["labels"]
                pods[labels["app.kubernetes.io/component"]] = Pod(owner, labels, pod["spec"])
        return pods

    def tregua_pods(self) -> dict[str, Pod]:
        return {name: it for name, it in self.pods().items() if it.container["name"] == "tregua"}

    def policies(self, pod: Pod) -> list[Object]:
        every = self.all("NetworkPolicy")
        return [it for it in every if pod.matches(it["spec"]["podSelector"]["matchLabels"])]

    def egress(self, pod: Pod) -> set[int]:
        [policy] = self.policies(pod)
        return {port["port"] for rule in policy["spec"]["egress"] for port in rule["ports"]}

    def admits(self, server: Pod, client: Pod) -> bool:
        [policy] = self.policies(server)
        peers = [peer for rule in policy["spec"]["ingress"] for peer in rule["from"]]
        return any(client.matches(peer["podSelector"]["matchLabels"]) for peer in peers)


def hook(found: Object, setting: str = "") -> list[str]:
    """The events of a hook, or one of its settings, such as `-weight`."""
    text = found["metadata"].get("annotations", {}).get(f"helm.sh/hook{setting}")
    return text.split(",") if text else []


@functools.cache
def render(values: str, *options: str, chart: Path = CHART, name: str = "tregua") -> Release:
    command = ["helm", "template", name, str(chart), "--set", f"{LEAST},{values}", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refused(done.stderr)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return Release([it for it in yaml.load_all(done.stdout, loader) if it])
