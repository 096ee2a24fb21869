"""Runs many jobs through Tenon's own driver in one application, since each start of Spark takes many seconds.

spark-submit spark_resident.py serve FOLDER    starts the application
spark_resident.py submit FOLDER ARGUMENT...    stands in for spark-submit
"""

import os
import runpy
import shutil
import sys
from multiprocessing.connection import Client, Listener


def serve(folder):
    from pyspark import SparkContext

    context = SparkContext()
    context.stop = context.cancelAllJobs
    with Listener(f"{folder}/socket") as listener:
        while True:
            with listener.accept() as connection:
                arguments, environment = connection.recv()
                for name in [name for name in os.environ if name.startswith("AWS_")]:
                    del os.environ[name]
                os.environ.update(environment)
                files, *sys.argv = arguments[arguments.index("--files") + 1 :]
                for path in files.split(","):
                    context.addFile(shutil.copy(path, folder))  # which a new executor may fetch long after the job
                runpy.run_path(sys.argv[0], run_name="__main__")


def submit(folder, *arguments):
    with Client(f"{folder}/socket") as connection:
        connection.send((arguments, {name: value for name, value in os.environ.items() if name.startswith("AWS_")}))
        connection.poll(None)


if __name__ == "__main__":
    {"serve": serve, "submit": submit}[sys.argv[1]](*sys.argv[2:])
