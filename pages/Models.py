"""The Models page: how good they are, where they came from, and how they do on your photographs."""

from fundus_core.dashboard.models import accuracy, cards, my_camera
from fundus_core.dashboard.shared import selection
from fundus_core.dashboard.shared.page import errors_as_messages, show_problem, start_page
from fundus_core.dashboard.shared.visitor import greet
from fundus_core.models.catalogue import unusable_files

TABS = {
    "Accuracy": accuracy.show_saved,
    "Model cards": cards.show_card,
    "Controls": accuracy.show_controls,
    "Check on my camera": my_camera.show_check,
}

start_page("Models")
greet()
with errors_as_messages():
    for problem in unusable_files().values():
        show_problem(problem)
    label, inside = selection.tabs(TABS, "view")
    with inside:
        TABS[label]()
