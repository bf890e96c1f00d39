from fundus_core.models.architectures import ARCHITECTURES
from fundus_core.training.recipes import PaperRecipe, ShippedRecipe
from fundus_core.training.runs import run_name


def test_a_runs_name_is_the_same_in_every_release():
    """A run that was begun by an earlier release resumes only under the same name."""
    recipe, data = ShippedRecipe(), (["a"], [True])
    courses = [recipe.course(ARCHITECTURES[name]) for name in ("vgg19", "xception")]
    assert run_name(recipe.classifier, *data) == "6cc8d715"
    assert [run_name(recipe.classifier, *data, x) for x in courses] == ["7333cbb6", "8ac6752d"]
    assert run_name(PaperRecipe(), *data, "Keras's ImageNet weights") == "590b1014"
