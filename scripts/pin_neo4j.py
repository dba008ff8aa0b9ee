"""Rewrite the list of jars that make up the managed server. For maintainers; needs Maven.

python scripts/pin_neo4j.py 5.26.30 5.24.0      (the versions of Neo4j and of Neo4j Browser)
"""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>pin</groupId><artifactId>pin</artifactId><version>1</version><dependencies>
<dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version></dependency>
<dependency><groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{}</version></dependency>
</dependencies></project>"""
LIST = Path(__file__).parent.parent / "factiongraph" / "graphdb" / "jars.txt"


def main(server: str, browser: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(server, browser))
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true"]
        subprocess.run(["mvn", "-q", "-B", *goal, "-DoutputDirectory=jars"], cwd=folder, check=True)
        root = Path(folder, "jars")
        lines = [
            f"{hashlib.sha256(jar.read_bytes()).hexdigest()} {jar.stat().st_size} {jar.relative_to(root).as_posix()}\n"
            for jar in sorted(root.rglob("*.jar"))
        ]
    LIST.write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
