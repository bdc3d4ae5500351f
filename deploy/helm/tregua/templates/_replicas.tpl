{{/*
How `kubectl scale` and Helm share a Deployment's `replicas`. Whoever scales a Deployment comes to own
that field, and Helm 4 stops halfway through an upgrade that gives it another value.

It takes the root context and a role. If someone else owns the field, it gives a dict:
  count       what they set
  serverSide  whether Helm applies this release on the server
  changed     whether the role's `replicas` value differs from that of the last upgrade
*/}}
{{- define "tregua.scaledByHand" -}}
{{- $root := first . }}
{{- $live := lookup "apps/v1" "Deployment" $root.Release.Namespace (printf "%s-%s" (include "tregua.name" $root) (last .)) }}
{{- $byHand := false }}
{{- $serverSide := false }}
{{- range ($live.metadata).managedFields }}
{{- $owns := dig "fieldsV1" "f:spec" dict . }}
{{- if hasKey $owns "f:selector" }}
{{- $serverSide = or $serverSide (eq .operation "Apply") }}
{{- else if hasKey $owns "f:replicas" }}
{{- $byHand = true }}
{{- end }}
{{- end }}
{{- if $byHand }}
{{- $wanted := (get (include "tregua.roles" $root | fromYaml) (last .)).replicas | int | toString }}
{{- $last := dig "annotations" "tregua/replicas" $wanted $live.metadata }}
{{- dict "count" $live.spec.replicas "serverSide" $serverSide "changed" (ne $last $wanted) | toJson }}
{{- else -}}
{}
{{- end }}
{{- end -}}

{{/* The field itself, or nothing. A count that was set by hand stays, until the value changes. */}}
{{- define "tregua.replicas" -}}
{{- $root := first . }}
{{- $role := last . }}
{{- $wanted := (get (include "tregua.roles" $root | fromYaml) $role).replicas | int }}
{{- $hand := include "tregua.scaledByHand" . | fromJson }}
{{- if not $hand -}}
replicas: {{ $wanted }}
{{- else if not $hand.serverSide -}}
replicas: {{ $hand.changed | ternary $wanted $hand.count }}
{{- else if and $hand.changed (ne $wanted (int $hand.count)) }}
{{- $command := printf "kubectl -n %s scale deployment %s-%s --replicas %d" $root.Release.Namespace (include "tregua.name" $root) $role $wanted }}
{{- fail (printf "%s was scaled by hand to %d, so Helm cannot set it to %d. Nothing was changed. Run this, and upgrade again: %s" $role (int $hand.count) $wanted $command) }}
{{- end }}
{{- end -}}
