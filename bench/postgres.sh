#!/usr/bin/env bash
# Times Tenon beside psql's \copy, each way. It takes a server's URL and the benchmark's x.csv, and replaces two tables there.
set -euo pipefail
url="$1" csv="$2" out="$(mktemp -d -p /dev/shm)"
trap 'rm -r "$out"' EXIT

timed() {
  local TIMEFORMAT="$1: %R s"
  psql -q "$url" -c checkpoint
  time "${@:2}"
}

for _ in 1 2 3; do
  psql -q "$url" -c 'set client_min_messages = error' -c 'drop table if exists by_tenon, by_psql'
  timed 'write, tenon' tenon convert "$csv" -o "$url#by_tenon"
  psql -q "$url" -c 'create table by_psql (like by_tenon)'
  timed 'write, psql' psql -q "$url" -c "\\copy by_psql from '$csv' csv header"
  timed 'read, tenon' tenon convert "$url#by_tenon" -o "$out/tenon.csv"
  timed 'read, psql' psql -q "$url" -c "\\copy by_tenon to '$out/psql.csv' csv header"
  test "$(wc -l <"$out/tenon.csv")" = "$(wc -l <"$out/psql.csv")"
done
