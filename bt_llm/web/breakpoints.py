"""The nodes at which a run pauses."""

from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.files.documents import MAX_DEPTH

Path = tuple[int, ...]


def read_path(path: list[int]) -> Path:
    """Return a node's path as the page has sent it."""
    if len(path) > MAX_DEPTH or any(type(index) is not int or index < 0 for index in path):
        raise InvalidInputError("a path is a list of children's indexes")
    return tuple(path)


class Breakpoints:
    """Paths in the running tree. A node is reached when it starts, before its action does."""

    def __init__(self) -> None:
        self._is_running: dict[Path, bool] = {}
        self.reached: Path | None = None  # at which the run is paused

    @property
    def paths(self) -> list[Path]:
        """Every breakpoint."""
        return list(self._is_running)

    def set(self, path: Path, is_on: bool) -> None:
        """Add a breakpoint, or remove it."""
        self._is_running.pop(path, None)
        if is_on:
            self._is_running[path] = False

    def is_reached_by(self, event: Event) -> bool:
        """Return whether a node with a breakpoint has just started, even if it has ended too."""
        if event.kind != "status" or (path := tuple(event.data["path"])) not in self._is_running:
            return False
        status, was_running = event.data["status"], self._is_running[path]
        self._is_running[path] = status in ("running", "recovering")
        if was_running or status in ("idle", "halted"):
            return False
        self.reached = path
        return True
