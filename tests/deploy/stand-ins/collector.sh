#!/bin/bash
# Stands in for Jaeger: answers 200 on its two ports, and logs each request line.
set -euo pipefail

if [[ ${1:-} != answer ]]; then
  trap exit TERM
  socat TCP-LISTEN:4318,fork,reuseaddr EXEC:"$0 answer" &
  socat TCP-LISTEN:16686,fork,reuseaddr EXEC:"$0 answer" &
  wait -n
  exit 1
fi
read -r request
length=0
while IFS=$': \r' read -r name value _ && [[ -n $name ]]; do
  [[ ${name,,} != content-length ]] || length=$value
done
head --bytes "$length" >/dev/null
echo "$request" >&2
printf 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
