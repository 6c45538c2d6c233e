"""Plain nbgrader courses with generated classes, in which no two submissions are alike."""

import json
import random
import shutil
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

from measurement import measure

NAME = "hw"


@dataclass(frozen=True)
class Task:
    signature: str
    right: str
    wrong: str
    test: str


@dataclass(frozen=True)
class Homework:
    setup: str
    tasks: list[Task]


LIGHT = Homework(
    """
    import numpy as np
    import pandas as pd
    from sklearn.datasets import load_iris
    from sklearn.model_selection import train_test_split
    from sklearn.neighbors import KNeighborsClassifier
    iris = load_iris()
    X, y = iris.data, iris.target
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
    """,
    [
        Task(
            "distances(points, query)",
            "return np.sqrt(((points - query) ** 2).sum(axis=1))",
            "return ((points - query) ** 2).sum(axis=1)",
            "assert np.allclose(distances(X, X[0]), np.linalg.norm(X - X[0], axis=1))",
        ),
        Task(
            "vote(labels)",
            "return int(pd.Series(labels).value_counts().index[0])",
            "return int(labels[0])",
            "assert vote([2, 1, 1]) == 1\nassert vote([0, 2, 2, 2, 1]) == 2",
        ),
        Task(
            "predict(query, k=5)",
            "return vote(y_train[np.argsort(distances(X_train, query))[:k]])",
            "return vote(y_train[np.argsort(distances(X_train, query))[-k:]])",
            """
            for k in (3, 5, 7):
                theirs = KNeighborsClassifier(k).fit(X_train, y_train).predict(X_test)
                ours = np.array([predict(row, k) for row in X_test])
                assert (ours == theirs).mean() > 0.95
            """,
        ),
        Task(
            "accuracy(truth, guess)",
            "return float(np.mean(np.asarray(truth) == np.asarray(guess)))",
            "return float(np.sum(np.asarray(truth) == np.asarray(guess)))",
            "assert accuracy([1, 2, 3, 4], [1, 2, 0, 4]) == 0.75",
        ),
        Task(
            "scale(points)",
            "return (points - points.mean(axis=0)) / points.std(axis=0)",
            "return (points - points.mean()) / points.std()",
            "np.testing.assert_allclose(scale(X).std(axis=0), 1)",
        ),
        Task(
            "class_means(points, labels)",
            "return pd.DataFrame(points).groupby(labels).mean()",
            "return pd.DataFrame(points).groupby(labels).median()",
            "assert abs(class_means(X, y).iloc[0, 0] - 5.006) < 1e-9",
        ),
    ],
)

HEAVY = Homework(
    """
    import matplotlib.pyplot as plt
    import numpy as np
    from sklearn.cluster import KMeans
    from sklearn.datasets import make_blobs
    from sklearn.metrics import silhouette_score
    X, _ = make_blobs(3500, centers=4, cluster_std=0.9, random_state=8)
    """,
    [
        Task(
            "sweep(points)",
            "return [KMeans(k, n_init=10, random_state=0).fit(points) for k in range(1, 9)]",
            "return [KMeans(k, n_init=10, random_state=0).fit(points) for k in range(2, 10)]",
            """
            models = sweep(X)
            plt.plot([model.inertia_ for model in models])
            assert [model.n_clusters for model in models] == list(range(1, 9))
            """,
        ),
        Task(
            "silhouettes(points, models)",
            "return [silhouette_score(points, model.labels_) for model in models]",
            "return [-silhouette_score(points, model.labels_) for model in models]",
            "scores = silhouettes(X, models[1:])\nplt.plot(scores)\nassert min(scores) > 0",
        ),
        Task(
            "draw(points, labels)",
            "return plt.scatter(points[:, 0], points[:, 1], c=labels)",
            "return plt.scatter(points[:9, 0], points[:9, 1])",
            "assert len(draw(X, models[3].labels_).get_offsets()) == len(X)",
        ),
    ],
)

SLOW_SETUP = Homework(
    """
    import numpy as np
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier
    X, y = make_classification(4000, 20, random_state=0)
    model = RandomForestClassifier(100, random_state=0).fit(X, y)
    chances = model.predict_proba(X[:500])[:, 1]
    """,
    [
        Task(
            "best_feature(forest)",
            "return int(np.argmax(forest.estimators_[0].feature_importances_))",
            "return int(np.argmin(forest.estimators_[0].feature_importances_))",
            "assert best_feature(model) == model.estimators_[0].feature_importances_.argmax()",
        ),
        Task(
            "labels(values, cut)",
            "return (values >= cut).astype(int)",
            "return (values < cut).astype(int)",
            "assert (labels(chances, 0.5) == y[:500]).mean() > 0.9",
        ),
        Task(
            "brier(values, truth)",
            "return np.mean((values - truth) ** 2)",
            "return np.sum((values - truth) ** 2)",
            "assert 0 < brier(chances, y[:500]) < 0.1",
        ),
    ],
)

STANDARD_LIBRARY = Homework(
    "import re\nfrom collections import Counter\nTEXT = 'the cat and the hat sat on a mat ' * 900",
    [
        Task(
            "words(text)",
            "return re.findall(r'[a-z]+', text.lower())",
            "return text.split(' ')",
            "assert words('A cat, a hat.') == ['a', 'cat', 'a', 'hat']",
        ),
        Task(
            "commonest(text)",
            "return Counter(words(text)).most_common(1)[0][0]",
            "return max(words(text))[::-1]",
            "assert commonest(TEXT) == 'the'",
        ),
        Task(
            "primes(limit)",
            "return [n for n in range(2, limit) if all(n % d for d in range(2, int(n**0.5) + 1))]",
            "return [n for n in range(2, limit) if n % 2]",
            "assert len(primes(5000)) == 669",
        ),
    ],
)


def _cell(source: str, grade_id: str, **tags: Any) -> dict[str, Any]:
    roles = {"grade": False, "solution": False, "locked": False, "task": False, **tags}
    metadata = {"nbgrader": {"schema_version": 3, "grade_id": grade_id, **roles}}
    cell = {"cell_type": "code", "id": grade_id, "metadata": metadata}
    return {**cell, "source": dedent(source).strip(), "execution_count": None, "outputs": []}


def _function(task: Task, body: str) -> str:
    return f"def {task.signature}:\n{indent(body, '    ')}"


def write_source(root: Path, homework: Homework) -> None:
    cells = [_cell(homework.setup, "setup", locked=True)]
    for number, task in enumerate(homework.tasks):
        model = _function(task, f"### BEGIN SOLUTION\n{task.right}\n### END SOLUTION")
        hidden = f"### BEGIN HIDDEN TESTS\n{dedent(task.test).strip()}\n### END HIDDEN TESTS"
        cells.append(_cell(model, f"answer{number}", solution=True))
        cells.append(_cell(hidden, f"test{number}", grade=True, locked=True, points=number + 1))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
    (root / "source" / NAME).mkdir(parents=True)
    path = root / "source" / NAME / f"{NAME}.ipynb"
    path.write_text(json.dumps({**notebook, "nbformat": 4, "nbformat_minor": 5}))
    (root / "nbgrader_config.py").write_text('c.CourseDirectory.course_id = "benchmark"\n')


def write_class(root: Path, homework: Homework, students: int) -> None:
    """One answer in five is wrong, and every answer has a statement of its own."""
    for student in range(students):
        dice = random.Random(student)
        folder = root / "submitted" / f"generated-{student:04}" / NAME
        shutil.copytree(root / "release" / NAME, folder)
        notebook = json.loads((folder / f"{NAME}.ipynb").read_text())
        for task, cell in zip(homework.tasks, notebook["cells"][1::2], strict=True):
            body = task.wrong if dice.random() < 0.2 else task.right
            cell["source"] = _function(task, f"note_{student} = {dice.random()}\n{body}")
        (folder / f"{NAME}.ipynb").write_text(json.dumps(notebook, indent=1))


def plain_course(root: Path, homework: Homework, students: int) -> Path:
    write_source(root, homework)
    measure(root, "nbgrader", "generate_assignment", NAME)
    write_class(root, homework, students)
    return root
