"""An Airflow 3 DAG that refreshes a project each night. Set the two paths, and put it in dags/."""

import os
from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

PATHS = {
    "CORPICK": os.environ.get("CORPICK", "/srv/corpick/.venv/bin/corpick"),
    "PROJECT": os.environ.get("CORPICK_PROJECT", "/srv/it-help/project.toml"),
}

with DAG(
    "corpick_refresh",
    schedule="15 2 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
):
    BashOperator(
        task_id="refresh",
        # On a cluster, call conf/submit.sh in the same way.
        bash_command='exec "$CORPICK" run "$PROJECT"',
        env=PATHS,
        append_env=True,
        retries=2,  # a retry goes on from the last finished stage or trial
        retry_delay=timedelta(minutes=5),
    )
