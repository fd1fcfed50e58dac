"""What every evaluation of the published sets is given."""

from dataclasses import dataclass
from pathlib import Path

from guidegraph.evals.sets import M, read_rows, sample
from guidegraph.evals.workspace import Workspace, data_file
from guidegraph.kg.library import Library


@dataclass(frozen=True)
class Run:
    data: Path
    work: Workspace
    model: str | None = None
    limit: int | None = None
    baseline: bool = True
    postgres: str | None = None  # an empty database, for the speed benchmark

    def file(self, name: str) -> Path:
        return data_file(self.data, name)

    def rows(self, name: str, model: type[M]) -> list[M]:
        return sample(read_rows(self.file(name), model), self.limit)

    def library(self, corpus: str) -> Library:
        return self.work.library(self.data, corpus)
