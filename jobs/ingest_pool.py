"""Sort the rows read into `pairs` and `rejected`: spark-submit jobs/ingest_pool.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("ingest")
