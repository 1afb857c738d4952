"""Try the batches, and record them in `trials`: spark-submit jobs/select_batches.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("select")
