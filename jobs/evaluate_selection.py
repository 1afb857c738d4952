"""Tune and test the final systems: spark-submit jobs/evaluate_selection.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("evaluate")
