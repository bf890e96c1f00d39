import subprocess
import sys

from fundus_core.models.architectures import ARCHITECTURES


def test_describing_the_models_imports_no_tensorflow():
    code = (
        "import sys; from fundus_core.models.catalogue import catalogue;"
        "print({(m.title, m.size, m.colour, len(m.controls)) for m in catalogue().values()});"
        "print('tensorflow' in sys.modules or 'keras' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "('Xception, fold 5', 299, '#e668b3', 2)" in run.stdout
    assert run.stdout.split()[-1] == "False"


def test_each_architecture_is_registered_under_its_own_name():
    assert [each.name for each in ARCHITECTURES.values()] == list(ARCHITECTURES)
