"""Score every pair into `scores`: spark-submit jobs/score_pool.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("score")
