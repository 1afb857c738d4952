"""Read the pool's files into `origins`: spark-submit jobs/read_pool.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("read")
