"""The examples in the public API's docstrings run, and give what they show."""

import doctest

import pytest
from support import RETINA

import fundus_core
from fundus_core.saliency.registry import METHODS

KINDS_OF_ERROR = (
    "Refused",
    "UnreadableFile",
    "NotApplicable",
    "FundusWarning",
)  # FundusError's example covers them


@pytest.mark.parametrize("name", [x for x in fundus_core.__all__ if x not in KINDS_OF_ERROR])
def test_the_docstrings_example(name, flat, clinic, tmp_path):
    public = {each: getattr(fundus_core, each) for each in fundus_core.__all__}
    names = public | {
        "photo": RETINA,
        "keras_file": flat,
        "labelled_folder": clinic,
        "new_folder": tmp_path,
    }
    example = doctest.DocTestParser().get_doctest(public[name].__doc__, names, name, None, None)
    registered = dict(METHODS)
    failed, tried = doctest.DocTestRunner().run(example)
    METHODS.clear()
    METHODS.update(registered)
    assert (failed, tried > 0) == (0, True)
