"""Old names, until their callers have moved to fundus_core.tasks."""

from typing import Any

from fundus_core.tasks.causal import compute_curves, compute_shapley
from fundus_core.tasks.folder import Edits, rows_task
from fundus_core.tasks.folder import scores_tasks as folder_jobs
from fundus_core.tasks.task import Task as Job

__all__ = ["Edits", "Job", "folder_jobs"]


def facts_job(name: str, *arguments: Any) -> Job[Any]:
    return rows_task(*arguments)


def shapley_job(*arguments: Any, may_be_stored: bool) -> Job[Any]:
    return Job("shapley", compute_shapley, arguments, may_be_stored)


def curves_job(*arguments: Any, may_be_stored: bool) -> Job[Any]:
    return Job("curves", compute_curves, arguments, may_be_stored)
