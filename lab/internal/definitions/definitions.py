"""Prints the settings of one librdkafka in the rows that Definitions.java prints.

The argument is a folder that holds the package confluent_kafka's libraries.
Without one, the installed package is read.
"""

import ctypes
import re
import sys
import sysconfig
import tempfile
from pathlib import Path


def table(library: ctypes.CDLL) -> str:
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    with tempfile.NamedTemporaryFile("r") as file:
        stream = ctypes.c_void_p(libc.fopen(file.name.encode(), b"w"))
        library.rd_kafka_conf_properties_show(stream)
        libc.fclose(stream)
        return file.read()


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else sysconfig.get_path("platlib"))
    library = ctypes.CDLL(str(next(folder.glob("confluent_kafka.libs/librdkafka*"))))
    library.rd_kafka_version_str.restype = ctypes.c_char_p
    version = library.rd_kafka_version_str().decode()
    for line in table(library).splitlines():
        if not (kind := re.search(r"\*Type: ([^*]+)\*", line)):
            continue
        name, roles, allowed, default, _, about = (cell.strip() for cell in line.split("|", 5))
        alias = re.match(r"Alias for `(.+?)`", about)
        flag = "deprecated" if "**DEPRECATED**" in about else ""
        for role in "PC" if roles == "*" else roles:
            # The table has one default per setting. The producer's default for this one is only in its description.
            role_default = "true" if (name, role) == ("allow.auto.create.topics", "P") else default
            print(version, name, role, kind[1], role_default, allowed, "=" + alias[1] if alias else flag, sep="\t")


main()
