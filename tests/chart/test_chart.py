"""What the rendered chart promises. What needs a cluster is in tests/deploy."""

import shutil
import tempfile
import unittest
from pathlib import Path

from rendering import BUNDLED, CHART, PRODUCTION, Refused, Release, hook, render

ROLES = ["classifier", "console", "ingest", "reader", "reply-gate", "sender", "session", "writer"]
DIGEST = "sha256:" + "0123456789abcdef" * 4
EVERYTHING = (
    f"{BUNDLED},backup.enabled=true,backup.claim=kept,secrets.modelKey.name=model,"
    "secrets.consoleToken.name=own"
)


def production(values: str = "caConfigMap=authorities") -> Release:
    return render(values, *PRODUCTION)


def with_values_of_the_release(values: str) -> Release:
    """As `helm upgrade --reuse-values` renders an installation of 0.1.0."""
    with tempfile.TemporaryDirectory() as folder:
        chart = Path(shutil.copytree(CHART, Path(folder, "tregua")))
        shutil.copy(Path(__file__).with_name("values-0.1.0.yaml"), chart / "values.yaml")
        return render(values, chart=chart)


class Upgrades(unittest.TestCase):
    def test_another_config_is_another_config_map_which_cannot_be_edited(self) -> None:
        names = []
        for text in "a = 1", "a = 2":
            release = render(f"{BUNDLED},config={text}")
            [name] = {release.pods()[it].volume("config")["configMap"]["name"] for it in ROLES}
            self.assertEqual(release.one("ConfigMap", name)["data"], {"tregua.toml": text})
            self.assertTrue(release.one("ConfigMap", name)["immutable"])
            names.append(name)
        self.assertNotEqual(*names)

    def test_the_config_is_checked_without_secrets_before_the_migration(self) -> None:
        pods = render(BUNDLED).pods()
        check, migrate = pods["check-config"], pods["migrate"]
        self.assertEqual(check.container["args"][:2], ["doctor", "--config-only"])
        self.assertEqual((check.secrets(), migrate.secrets()), ([], ["database-url"]))
        self.assertEqual(check.owner["spec"]["backoffLimit"], 0)
        [first], [second] = hook(check.owner, "-weight"), hook(migrate.owner, "-weight")
        self.assertLess(int(first), int(second))
        for pod in check, migrate:
            self.assertEqual(hook(pod.owner), ["pre-upgrade", "pre-rollback"])
            self.assertEqual(hook(pod.owner, "-output-log-policy"), ["hook-failed"])

    def test_a_hook_has_the_new_config_and_policy_before_it_starts(self) -> None:
        release = production("networkPolicy.egress.postgresql[0].ports[0].port=6432")
        for name, ports in ("check-config", set()), ("migrate", {53, 6432}):
            pod = release.pods()[name]
            config = release.one("ConfigMap", pod.volume("config")["configMap"]["name"])
            self.assertEqual(config["data"], {"tregua.toml": "a = 1"})
            self.assertEqual(release.egress(pod), ports)
            for needed in config, *release.policies(pod):
                self.assertEqual(hook(needed), hook(pod.owner))
                self.assertLess(int(*hook(needed, "-weight")), int(*hook(pod.owner, "-weight")))
                # Helm would delete 0.1.0's own objects to make room for a hook of that name.
                self.assertNotIn(needed["metadata"]["name"], ["tregua-migrate", "tregua-config"])
            self.assertNotIn("serviceAccountName", pod.spec, "the account is made after the hooks")

    def test_only_a_failed_job_outlives_its_hook_and_not_for_long(self) -> None:
        hooks = [it for it in render(EVERYTHING).objects if hook(it)]
        self.assertTrue(hooks)
        for it in hooks:
            wanted = ["before-hook-creation", "hook-succeeded"]
            if it["kind"] == "Job":
                self.assertEqual(it["spec"]["ttlSecondsAfterFinished"], 24 * 60 * 60)
            else:
                wanted.append("hook-failed")
            self.assertCountEqual(hook(it, "-delete-policy"), wanted)

    def test_the_values_of_the_release_render_what_todays_do(self) -> None:
        outside = "nats.secret=n,nats.hasReader=true,postgresql.secret=p"
        added = (
            "backup.enabled=true,backup.claim=kept,serviceAccount.create=true,"
            "secrets.heartbeatUrl.name=beat,ingress.enabled=true,ingress.host=a.example.org,"
            "networkPolicy.consoleFrom[0].ipBlock.cidr=10.0.0.0/8"
        )
        for values in BUNDLED, f"{outside},{added}", f"{outside},maintenance=true":
            old, new = with_values_of_the_release(values), render(values)
            for before, now in zip(old.objects, new.objects, strict=True):
                if now["kind"] != "Secret":
                    self.assertEqual(before, now)

    def test_the_fields_that_cannot_change_are_those_of_the_release(self) -> None:
        release = production()
        for name, pod in [*release.pods().items(), *render(BUNDLED).pods().items()]:
            if pod.owner["kind"] in ("Deployment", "StatefulSet"):
                labels = {"name": "tregua", "instance": "tregua", "component": name}
                labels = {f"app.kubernetes.io/{key}": text for key, text in labels.items()}
                self.assertEqual(pod.owner["metadata"]["name"], f"tregua-{name}")
                self.assertEqual(pod.owner["spec"]["selector"], {"matchLabels": labels})
        for server, size in ("nats", "4Gi"), ("postgresql", "8Gi"):
            spec = render(BUNDLED).one("StatefulSet", f"tregua-{server}")["spec"]
            claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
            claims = [{"metadata": {"name": "data"}, "spec": claim}]
            self.assertEqual(spec["volumeClaimTemplates"], claims)
            self.assertEqual(spec["serviceName"], f"tregua-{server}")

    def test_replicas_are_left_to_an_autoscaler(self) -> None:
        pods = production().pods()
        self.assertNotIn("replicas", pods["classifier"].owner["spec"])
        self.assertEqual(pods["session"].owner["spec"]["replicas"], 2)

    def test_the_reader_does_not_wait_for_a_key_that_an_older_secret_lacks(self) -> None:
        pods = render("nats.secret=older,postgresql.bundled=true").pods()
        self.assertEqual([name for name in pods if "reader" in name], [])


class Confinement(unittest.TestCase):
    def test_each_pod_has_only_its_secrets_and_ports(self) -> None:
        model = (["model-key", "nats-url"], {53, 443, 4222})
        key = (["nats-url", "private-key"], {53, 443, 4222})
        database = (["database-url"], {53, 5432})
        wanted = {"classifier": model, "reply-gate": model, "writer": model}
        wanted |= {"ingest": key, "sender": key, "reader": (["nats-url"], {53, 4222})}
        wanted["session"] = (["database-url", "nats-url"], {53, 4222, 5432})
        wanted["console"] = (["console-token", "database-url", "nats-url"], {53, 4222, 5432})
        wanted |= {f"test-{role}": wanted[role] for role in ROLES}
        wanted |= {"migrate": database, "backup": database, "check-config": ([], set())}
        release = render(EVERYTHING)
        pods = release.tregua_pods().items()
        self.assertEqual({name: (it.secrets(), release.egress(it)) for name, it in pods}, wanted)

    def test_a_bundled_server_admits_just_the_pods_that_have_its_url(self) -> None:
        for release in render(EVERYTHING), render(f"{EVERYTHING},maintenance=true"):
            for server, url in ("nats", "nats-url"), ("postgresql", "database-url"):
                for name, pod in release.tregua_pods().items():
                    admitted = release.admits(release.pods()[server], pod)
                    self.assertEqual(admitted, url in pod.secrets(), f"{name} at {server}")

    def test_only_session_gets_the_secrets_and_the_port_for_alerts_or_a_heartbeat(self) -> None:
        alerts = "config=[[alerts]],secrets.alerts.name=phones,secrets.alerts.variables={HOOK}"
        heartbeat = "secrets.heartbeatUrl.name=beat"
        for values, variable in (alerts, "HOOK_FILE"), (heartbeat, "TREGUA_HEARTBEAT_URL_FILE"):
            release = render(f"{BUNDLED},{values}")
            pods = release.tregua_pods()
            names = {name: [it["name"] for it in pods[name].container["env"]] for name in pods}
            holders = [name for name in pods if variable in names[name]]
            self.assertCountEqual(holders, ["session", "test-session"])
            self.assertEqual(release.egress(pods["session"]), {53, 443, 4222, 5432})

    def test_every_pod_is_restricted(self) -> None:
        for release in render(EVERYTHING), production(), production("maintenance=true"):
            for name, pod in release.pods().items():
                limits = pod.container["securityContext"]
                self.assertIs(pod.spec["automountServiceAccountToken"], False, name)
                self.assertIs(pod.spec["securityContext"]["runAsNonRoot"], True, name)
                self.assertIs(limits["readOnlyRootFilesystem"], True, name)
                self.assertEqual(limits["capabilities"], {"drop": ["ALL"]}, name)

    def test_policies_can_be_turned_off(self) -> None:
        release = render(f"{EVERYTHING},networkPolicy.enabled=false")
        self.assertEqual(release.all("NetworkPolicy"), [])


class Tasks(unittest.TestCase):
    def test_helm_test_examines_each_role_from_a_pod_that_takes_no_traffic(self) -> None:
        release = render(EVERYTHING)
        selectors = [it["spec"]["selector"] for it in release.all("Service")]
        selectors += [it["spec"]["selector"]["matchLabels"] for it in release.all("Deployment")]
        for role in ROLES:
            pod = release.pods()[f"test-{role}"]
            self.assertEqual(hook(pod.owner), ["test"])
            self.assertEqual(pod.container["args"][-3:], ["--role", role, "--live"])
            self.assertEqual(pod.container["env"], release.pods()[role].container["env"])
            self.assertFalse(any(map(pod.matches, selectors)))

    def test_backups_go_to_the_operators_claim(self) -> None:
        self.assertEqual(render(BUNDLED).all("CronJob"), [])
        release = render(f"{EVERYTHING},backup.keep=1000000,backup.schedule=0 * * * *")
        pod = release.pods()["backup"]
        self.assertEqual(pod.container["args"][-4:], ["--dir", "/backups", "--keep", "1000000"])
        self.assertEqual(pod.volume("backups")["persistentVolumeClaim"], {"claimName": "kept"})
        self.assertEqual(pod.owner["spec"]["schedule"], "0 * * * *")
        self.assertEqual(release.all("PersistentVolumeClaim"), [])

    def test_in_maintenance_nothing_else_touches_the_database(self) -> None:
        release = render(f"{EVERYTHING},maintenance=true,defaults.autoscaler=hpa")
        pods = release.tregua_pods()
        running = [name for name in pods if hook(pods[name].owner) != ["test"]]
        self.assertCountEqual(running, ["check-config", "maintenance"])
        self.assertEqual(release.all("HorizontalPodAutoscaler"), [])
        self.assertEqual(pods["maintenance"].secrets(), ["database-url"])
        self.assertEqual(release.egress(pods["maintenance"]), {53, 5432})
        self.assertTrue(pods["maintenance"].volume("backups"))


class Values(unittest.TestCase):
    def test_a_roles_settings_reach_every_pod_of_treguas(self) -> None:
        release = production(f"image.digest={DIGEST}")
        for name, pod in release.tregua_pods().items():
            self.assertEqual(pod.container["image"], f"tregua@{DIGEST}", name)
            self.assertEqual(pod.labels["team"], "disputes", name)
            self.assertEqual(pod.spec["priorityClassName"], "mediation", name)
            self.assertEqual(pod.volume("prompts")["configMap"], {"name": "prompts"}, name)
            self.assertIn("/prompts", [it["mountPath"] for it in pod.container["volumeMounts"]])
            if "pre-upgrade" not in hook(pod.owner):
                self.assertEqual(pod.spec["serviceAccountName"], "mediator", name)
        account = release.one("ServiceAccount", "mediator")
        self.assertEqual(account["metadata"]["annotations"], {"team": "disputes"})

    def test_an_account_of_the_operators_is_used_by_the_hooks_too(self) -> None:
        release = render(f"{BUNDLED},serviceAccount.name=theirs")
        accounts = {pod.spec["serviceAccountName"] for pod in release.tregua_pods().values()}
        self.assertEqual((accounts, release.all("ServiceAccount")), ({"theirs"}, []))

    def test_a_tag_stays_beside_a_digest(self) -> None:
        for values, image in [
            ("image.tag=", "tregua:0.2.0"),
            (f"image.tag=new,image.digest={DIGEST}", f"tregua:new@{DIGEST}"),
        ]:
            pod = render(f"{BUNDLED},{values}").pods()["session"]
            self.assertEqual(pod.container["image"], image)

    def test_a_label_cannot_take_a_pod_from_its_deployment(self) -> None:
        pod = render(rf"{BUNDLED},defaults.podLabels.app\.kubernetes\.io/name=x").pods()["session"]
        self.assertTrue(pod.matches(pod.owner["spec"]["selector"]["matchLabels"]))

    def test_the_bundled_servers_take_resources(self) -> None:
        values = "nats.resources.limits.memory=2Gi,postgresql.resources.limits.memory=3Gi"
        pods = render(f"{BUNDLED},{values}").pods()
        for server, memory in ("nats", "2Gi"), ("postgresql", "3Gi"):
            self.assertEqual(pods[server].container["resources"]["limits"], {"memory": memory})

    def test_the_ingress_leads_to_the_console(self) -> None:
        self.assertEqual(render(BUNDLED).all("Ingress"), [])
        spec = production().one("Ingress", "tregua-console")["spec"]
        [rule], [tls] = spec["rules"], spec["tls"]
        self.assertEqual(tls, {"hosts": ["disputes.example.org"], "secretName": "console-tls"})
        self.assertEqual((rule["host"], spec["ingressClassName"]), (*tls["hosts"], "public"))
        service = rule["http"]["paths"][0]["backend"]["service"]
        [port] = production().one("Service", service["name"])["spec"]["ports"]
        self.assertEqual(service["port"], {"name": port["name"]})

    def test_the_longest_release_name_gives_valid_and_distinct_names(self) -> None:
        release = render(EVERYTHING, name="n" * 53)
        names = [(it["kind"], it["metadata"]["name"]) for it in release.objects]
        self.assertEqual(len(names), len(set(names)))
        for kind, name in names:
            self.assertLessEqual(len(name), 52 if kind in ("CronJob", "StatefulSet") else 63, name)

    def test_a_wrong_value_is_refused_with_advice(self) -> None:
        for wrong, advice in {
            "config=": "--set-file config",
            "image.repository=": "set image.repository",
            "image.digest=latest": "digest",
            "secrets.privateKey.name=": "set secrets.privateKey.name",
            "secrets.alerts.variables={HOOK}": "set secrets.alerts.name",
            "nats.secret=urls": "set one of nats.secret and nats.bundled",
            "postgresql.bundled=false": "set one of postgresql.secret and postgresql.bundled",
            "roles.console.autoscaler=keda": "console works no queue",
            "roles.writer.autoscaler=hpa,roles.writer.replicas=9": "raise roles.writer.maxReplicas",
            "roles.clasifier.replicas=2": "clasifier",
            "defaults.replicas=0": "replicas",
            "defaults.extraVolumes[0].name=config": "another name",
            "defaults.podLabels.number=1": "podLabels",
            "backup.enabled=true": "set backup.claim",
            "backup.keep=0": "keep",
            "ingress.enabled=true": "set ingress.host",
            "ingress.enabled=true,ingress.host=a.example.org": "set networkPolicy.consoleFrom",
        }.items():
            with self.subTest(wrong), self.assertRaisesRegex(Refused, advice):
                render(f"{BUNDLED},{wrong}")
