"""Spark as corpick uses it: Arrow tables on Python workers. Nothing here knows of stages."""

import warnings

# PySpark warns about pandas 3 on its first call to the JVM, whether or not pandas is used. corpick
# passes Spark only Arrow data, and pandas 2 has no build for Python 3.15.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
