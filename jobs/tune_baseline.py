"""Tune the system of the in-domain pairs alone: spark-submit jobs/tune_baseline.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("tune")
