#!/bin/sh
# Refreshes a project on a cluster: submit.sh PROJECT [--set KEY=VALUE]...
# Run it with corpick's environment active. docs/clusters.md explains the variables.
set -eu
: "${MASTER:?such as yarn or spark://master:7077}" "${ENVIRONMENT:?the packed environment.tar.gz}"
project=${1:?the project file}
refresh=$(dirname "$0")/../jobs/refresh.py
shift

if [ "${DEPLOY_MODE:=client}" = cluster ]; then
  # The driver runs on a node, with the packed Python and a copy of the project file.
  set -- --conf spark.pyspark.python=./environment/bin/python --files "$project" \
    "$refresh" "$(basename "$project")" "$@"
else
  export PYSPARK_DRIVER_PYTHON=python PYSPARK_PYTHON=./environment/bin/python
  set -- "$refresh" "$project" "$@"
fi

# Most of the work is done in Python, whose memory YARN counts as overhead. An executor has one
# core here, so give it 2g more overhead for each further core.
# shellcheck disable=SC2086 # SUBMIT_OPTIONS holds several words
exec spark-submit \
  --master "$MASTER" \
  --deploy-mode "$DEPLOY_MODE" \
  --archives "$ENVIRONMENT#environment" \
  --driver-memory 2g \
  --conf spark.driver.memoryOverhead=4g \
  --executor-memory 2g \
  --conf spark.executor.cores=1 \
  --conf spark.executor.memoryOverhead=2g \
  ${SUBMIT_OPTIONS:-} \
  "$@"
