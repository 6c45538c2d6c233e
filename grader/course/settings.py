"""`c.Grader` and `c.Deadlines` in nbgrader_config.py."""

from traitlets import Bool, Dict, Float, Int, List, Unicode
from traitlets.config import Configurable


class Grader(Configurable):
    shortcuts = Bool(
        True, help="False runs every cell of every notebook from the top, at every regrade."
    ).tag(config=True)
    follow_through = Bool(
        True, help="Try a failed check again with the reference's version of what it `uses`."
    ).tag(config=True)
    reveal_hidden = Bool(
        False, help="Show hidden tests and their reference values in the feedback."
    ).tag(config=True)
    seed = Unicode(
        help="Any text, from which a release draws its generated cases. By default a random one."
    ).tag(config=True)
    memory_mb = Int(4096, min=64, help="Memory for all of a submission's processes.").tag(
        config=True
    )
    disk_mb = Int(1024, min=1, help="What a submission may write.").tag(config=True)
    output_mb = Int(16, min=1, help="Output kept of one notebook.").tag(config=True)
    processes = Int(128, min=1, help="Processes and threads of a submission.").tag(config=True)
    total_seconds = Int(
        1200, min=1, help="Time for a whole submission. At least ten cell timeouts are allowed."
    ).tag(config=True)
    readable = List(
        Unicode(), help="More folders that notebooks may read, such as shared data."
    ).tag(config=True)
    environment = Dict(Unicode(), help="Environment variables for notebooks.").tag(config=True)


class Deadlines(Configurable):
    timezone = Unicode(help='The zone of typed and shown times, as in "Europe/Berlin".').tag(
        config=True
    )
    grace_minutes = Float(0, min=0, max=1e6, help="Work no later than this costs nothing.").tag(
        config=True
    )
    percent_per_day = Float(
        0, min=0, max=100, help="Taken off the earned points for each day begun."
    ).tag(config=True)
    max_percent = Float(100, min=0, max=100, help="The most that the days can cost.").tag(
        config=True
    )
    cutoff_days = Float(
        None, min=0, max=1e4, allow_none=True, help="Work later than this earns nothing."
    ).tag(config=True)
