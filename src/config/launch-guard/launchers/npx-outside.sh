#!/bin/sh
# Usage: npx-outside.sh FOLDER npx ARGUMENTS...
#
# Runs npx in FOLDER, and the package's program back in the working folder.
# npx's own --prefix isn't enough: npx would still put the working folder's
# node_modules/.bin on PATH, and it would lose the user's global packages and settings.

if [ "$1" != -c ]; then
  export MCP_MANAGER_WORKING_FOLDER="$PWD"
  export npm_config_script_shell="$0"

  cd "$1" || exit
  shift
  exec "$@"
fi

# Here npm has called this file as its shell. It does so for install scripts too,
# and those must stay in their package's folder.
if [ "$npm_lifecycle_event" = npx ]; then
  cd "$MCP_MANAGER_WORKING_FOLDER" || exit
  export INIT_CWD="$PWD"
  unset MCP_MANAGER_WORKING_FOLDER npm_config_script_shell
fi

exec /bin/sh "$@"
