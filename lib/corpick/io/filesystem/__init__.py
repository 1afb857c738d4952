"""Local and remote paths, and the clients of S3 and HDFS."""
