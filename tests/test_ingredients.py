"""What counts as an ingredient of an image, and so changes its tag."""

import pytest

from gridquake.runtimes.docker.ingredients import context_files, parents

FILES = ["BUILD", "build/a.o", "build/keep.conf", "results/run/history.jsonl", "src/a.c", "src/deep/a.log"]


@pytest.mark.parametrize(
    ("name", "rules", "left_out"),
    [
        (".dockerignore", "# src\n/results/\n", {"results/run/history.jsonl"}),
        (".dockerignore", "build\n!build/*.conf", {"build/a.o"}),
        (".dockerignore", "*.log", set()),
        (".dockerignore", "**/*.log", {"src/deep/a.log"}),
        (".dockerignore", "*\n!src\n!BUILD\nsrc/deep", {*FILES} - {"src/a.c", "BUILD"}),
        ("Dockerfile.dockerignore", "./src", {"src/a.c", "src/deep/a.log"}),
    ],
)
def test_files_that_docker_ignores_are_no_ingredients(tmp_path, name, rules, left_out):
    for file in map(tmp_path.joinpath, FILES):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    (tmp_path / name).write_text(rules)
    assert {*FILES} - {*map(str, context_files(tmp_path, tmp_path / "Dockerfile", ""))} == left_out


def test_only_real_images_are_parents_and_so_get_pulled():
    recipe = """
        ARG TAG="stable"
        ARG BASE_IMAGE=debian COMPILER=${NAME:-compiler}:${TAG}
        FROM --platform=linux/amd64 ${COMPILER} AS Builder
        RUN rsync --files-from=list . /src
        # COPY --from=old /a /a
        FROM scratch
        FROM $BASE_IMAGE
        COPY --from=builder /a /a
        COPY --from=0 /a /a
        RUN --network=none \\
            --mount=type=bind,from=tools:1,target=/t true
    """
    assert parents(recipe, {"BASE_IMAGE": "mine:nightly"}) == ["compiler:stable", "mine:nightly", "tools:1"]
