import tomllib

from courses import REPOSITORY

from grader.doctor import software


def test_the_doctor_asks_for_the_distribution_that_is_built():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert project["name"] == software.DISTRIBUTION


def test_a_requirement_that_is_not_met_is_named(tmp_path, monkeypatch):
    (tmp_path / "notebook_grader-9.dist-info").mkdir()
    (tmp_path / "notebook_grader-9.dist-info/METADATA").write_text(
        "Name: notebook-grader\nVersion: 9\nRequires-Dist: numpy>=999\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    (found,) = software.versions(None)
    assert (found.level, found.fix) == ("FAIL", "Run `pip install 'numpy>=999'`.")


def test_a_checkout_that_is_not_installed_is_no_fault(monkeypatch):
    monkeypatch.setattr(software, "DISTRIBUTION", "not-installed")
    assert [found.level for found in software.versions(None)] == ["note"]
