"""Runs `normalizer extract` over a list of WARC files on Spark and writes JSON Lines.

    spark-submit extract_warcs.py [--command PATH] [--words] [--allow-damaged] LIST OUTPUT

LIST is a text file with one path on each line, which every executor can open. OUTPUT becomes a
folder with one part for each archive, in the order of the list.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator

from pyspark.sql import SparkSession


def extract(command: list[str], archive: str) -> Iterator[str]:
    """Yields the command's lines as they come, and fails the task if the command fails."""
    # Messages go to a file, since a second pipe could fill up and block the command.
    with tempfile.TemporaryFile() as messages:
        with subprocess.Popen([*command, "--", archive], stdout=subprocess.PIPE, stderr=messages) as process:
            assert process.stdout is not None
            for line in process.stdout:
                yield line.decode().removesuffix("\n")
        if process.returncode != 0:
            messages.seek(0)
            reason = messages.read(4000).decode(errors="replace")
            raise RuntimeError(f"{archive}: normalizer exited with status {process.returncode}\n{reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--command", default="normalizer", help="the command's path on the executors")
    parser.add_argument("--words", action="store_true", help="add title_words and words")
    parser.add_argument("--allow-damaged", action="store_true", help="skip damaged records without failing")
    parser.add_argument("list")
    parser.add_argument("output")
    args = parser.parse_args()

    # Spark already runs one task on each core.
    command = [args.command, "extract", "--jobs", "1"]
    command += ["--words"] * args.words + ["--allow-damaged"] * args.allow_damaged

    with SparkSession.builder.appName("normalizer extract").getOrCreate() as spark:
        context = spark.sparkContext
        archives = [path for line in context.textFile(args.list).collect() if (path := line.strip())]
        if not archives:
            parser.error(f"{args.list} lists no files")
        pages = context.parallelize(archives, len(archives)).flatMap(lambda path: extract(command, path))
        pages.saveAsTextFile(args.output)


if __name__ == "__main__":
    main()
