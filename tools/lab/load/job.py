"""Repeats a Spark query with a shuffle and a sort, and adds a line to a file after each."""
import sys

from pyspark.sql import SparkSession

QUERY = """
    SELECT id % 5000 AS shop, count(*) AS sales, max(cast(id AS string)) AS latest
    FROM range(100000) GROUP BY shop ORDER BY latest LIMIT 10
"""

spark = SparkSession.builder.getOrCreate()
with open(sys.argv[1], "a", buffering=1) as progress:
    while True:
        spark.sql(QUERY).collect()
        print("done", file=progress)
