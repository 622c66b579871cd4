#!/bin/sh
# The development image's entrypoint: `duely`, with a service restarted whenever its source changes.
[ "$1" = serve ] || exec duely "$@"
# SIGINT lets calls in flight finish.
exec python -m watchfiles --sigint-timeout 30 --target-type command "duely $*" libs services
