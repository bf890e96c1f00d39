"""Which photographs belong to one patient."""

from collections import defaultdict

import numpy as np

from fundus_core.datasets.entry import Entry
from fundus_core.photos.read import file_digest


def patient_groups(entries: list[Entry]) -> list[int]:
    """A number for each entry, shared by a patient's photographs and by copies of one file."""
    sharing = defaultdict(list)
    for index, entry in enumerate(entries):
        sharing["file", file_digest(entry.path)].append(index)
        if entry.patient:
            sharing["patient", f"{entry.dataset} {entry.patient}"].append(index)
    groups = np.arange(len(entries))
    for indices in sharing.values():
        groups[np.isin(groups, groups[indices])] = groups[indices].min()
    return [int(group) for group in groups]
