"""The tasks, in the order in which `trocar train` trains them."""

from typing import Any

from trocar.tasks.base import Task
from trocar.tasks.phases import PHASES
from trocar.tasks.presence import PRESENCE
from trocar.tasks.search import SEARCH

TASKS: dict[str, Task[Any]] = {task.name: task for task in (PHASES, SEARCH, PRESENCE)}
