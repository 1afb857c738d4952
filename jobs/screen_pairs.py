"""List the bad pairs in `screened`: spark-submit jobs/screen_pairs.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("screen")
