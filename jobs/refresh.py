"""Bring a store up to date, as `corpick run` does: spark-submit jobs/refresh.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("publish")
