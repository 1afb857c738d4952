"""Build the decoder's language model: spark-submit jobs/build_language_model.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("language_model")
