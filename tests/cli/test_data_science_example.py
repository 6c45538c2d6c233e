"""The example that needs seaborn, SymPy and PyTorch, from `grader init` to grades."""

from importlib.util import find_spec

import pytest
from courses import auto_scores, fix_seed, hand_in, need, run

pytestmark = pytest.mark.slow
NAME = "data-science"
SOFTMAX = """
def softmax(scores):
    return (scores - scores.logsumexp(1, keepdim=True)).exp()
softmax(torch.randn(7, 2))
"""
TRAIN = """
def train(network, features, targets, steps, rate):
    rows = torch.utils.data.TensorDataset(features, targets)
    [(batch, truth)] = torch.utils.data.DataLoader(rows, len(rows), num_workers=2, timeout=30)
    optimiser, losses = torch.optim.SGD(network.parameters(), rate), []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = nn.functional.mse_loss(network(batch).squeeze(1), truth)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    torch.save(network.state_dict(), "network.pt")
    return losses
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    for name in ("seaborn", "sympy", "torch"):
        need(find_spec(name), f"needs {name}")
    folder = tmp_path_factory.mktemp("new")
    run(folder, "grader", "init", "c", "--example", NAME)
    fix_seed(folder / "c")
    return folder / "c"


def test_it_passes_its_audit(course):
    assert f"{NAME}: passed" in run(course, "grader", "audit")


def test_pytorch_is_graded_in_the_sandbox(course):
    run(course, "grader", "release", NAME)
    hand_in(course, "ann", {"softmax": SOFTMAX, "train": TRAIN}, NAME)
    hand_in(course, "bob", {"softmax": "softmax = nn.Softmax(1)"}, NAME)
    run(course, "grader", "grade", NAME)
    earned = {
        student: {test: points for test, points in scores.items() if points}
        for student, scores in auto_scores(course, NAME).items()
    }
    assert earned == {"ann": {"softmax-tests": 3, "train-tests": 4}, "bob": {}}
