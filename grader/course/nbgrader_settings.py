"""Settings that can change a grade under stock nbgrader, and have no effect here."""

from grader.course.config import Course

EXECUTE = ("Autograde.Execute", "Execute", "ExecutePreprocessor", "NotebookClient")
"""The sections that configure nbgrader's runs of a notebook, the most specific first."""
WITHOUT_EFFECT = {
    ("Autograde",): "sanitize_preprocessors autograde_preprocessors preprocessors exporter_class",
    ("Autograde", "BaseConverter"): "pre_convert_hook post_convert_hook",
    EXECUTE: "extra_arguments kernel_name kernel_manager_class timeout_func error_on_timeout "
    "skip_cells_with_tag force_raise_errors on_cell_start on_cell_execute on_notebook_start",
    ("LimitOutput",): "max_lines max_traceback",
    ("OverwriteCells",): "add_missing_cells",
}
STEPS = ("OverwriteCells", "OverwriteKernelspec", "SaveAutoGrades", "AssignLatePenalties", *EXECUTE)


def ignored_settings(course: Course) -> list[str]:
    """Each as the configuration spells it."""
    unset = object()
    found = [
        f"c.{section}.{key}"
        for sections, keys in WITHOUT_EFFECT.items()
        for section in sections
        for key in keys.split()
        if course.option(key, unset, section) is not unset
    ]
    return found + [f"c.{s}.enabled" for s in STEPS if not course.option("enabled", True, s)]
