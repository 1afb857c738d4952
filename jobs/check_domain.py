"""List unused in-domain rows in `domain_rejected`: spark-submit jobs/check_domain.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("domain")
