#!/bin/sh
# scripts/run, under a name that the Finder of a Mac runs on a double click.
exec "$(dirname "$0")/run" "$@"
