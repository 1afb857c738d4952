"""Count each batch's phrases into `counts`: spark-submit jobs/count_phrases.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("count")
