#!/usr/bin/env bash
# A carrier that has only curl and jq, and polls the gateway at the URL that it is given.
# It keeps nothing itself: the forms say what is left to do.
set -euo pipefail

url=$1
call() { curl --silent --show-error --retry 60 --retry-delay 1 --retry-all-errors "$url$1" "${@:2}"; }

# Fills in each form of a message with these values.
answer() {
  call "/v1/forms?message=$1" |
    jq --compact-output ".forms[] | {messages: [{system, message, bindings: (.bindings + $2)}]}" |
    while read -r set; do call /v1/send --json "$set" && echo; done
}

cursor=0
while true; do
  answer Bid '{price: (450 - 20 * .bindings.round)}'
  answer Delivered '{outcome: "delivered"}'
  cursor=$(call "/v1/events?after=$cursor&wait=30" | jq ".events[-1].cursor // $cursor")
done
