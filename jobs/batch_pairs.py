"""Group the offered pairs into `batches`: spark-submit jobs/batch_pairs.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("batch")
