"""One action makes one history entry, and Back, a reload and a copied address restore the view."""

import pytest
import spoiled
from driving import FUNDUS_APP, serving
from mirror import serving_mirror
from playwright.sync_api import expect
from support import RETINA, write

# What the controls show, as a user sees it.
VIEW = """() => [
    location.pathname,
    ...[...document.querySelectorAll(`[data-testid=stMain] input, [data-testid=stSidebar] input`)]
        .filter(box => box.type != "file")
        .map(box => ["checkbox", "radio"].includes(box.type) ? box.checked : box.value),
    ...[...document.querySelectorAll(`[aria-checked=true], [aria-pressed=true], [aria-current=page],
        [role=tab][aria-selected=true], details[open] summary p`)].map(marked => marked.textContent),
    ...[...document.querySelectorAll(".stBidiComponentIsolated")].flatMap(host =>
        [...host.shadowRoot?.querySelectorAll(".tile, .panes figcaption, .panes image:not(.heat)") ?? []]
            .map(part => part.href?.baseVal.length ?? part.textContent + (part.ariaPressed ?? ""))),
].join(" | ")"""


@pytest.fixture(scope="module")
def home(tmp_path_factory, retina):
    home = tmp_path_factory.mktemp("home")
    write(home / "data/a.jpg", RETINA.read_bytes())
    write(home / "data/b.bmp", retina[:, ::-1])
    write(home / "data/c.bmp", spoiled.side_by_side(retina[:, ::-1], retina))
    for number in range(12):
        write(home / f"data/d{number}.png", b"")
    write(home / "data/labels.csv", "file,diagnosis\na.jpg,normal\nb.bmp,glaucoma")
    write(home / "PRIVATE/x.png", b"")
    write(home / "PRIVATE/y PRIVATE.jpg", RETINA.read_bytes())
    return home


@pytest.fixture(scope="module")
def mirror():
    with serving_mirror() as running:
        yield running


@pytest.fixture(scope="module")
def server(home, mirror):
    command = [*FUNDUS_APP, "--data", home / "data"]
    with serving(command, FUNDUS_MIRROR=mirror.url, XDG_DATA_HOME=home) as running:
        yield running


def entries(explore):
    return explore.page.evaluate("history.length")


def view_at_rest(explore):
    before = None
    while before != (before := explore.page.evaluate(VIEW)):
        explore.page.wait_for_timeout(400)
        explore.is_at_rest()
    return before


def comes_to(explore, view):
    try:
        explore.page.wait_for_function(f"view => ({VIEW})() == view", arg=view)
    finally:
        assert explore.page.evaluate(VIEW) == view


def walk(visit, server, explore, actions):
    """Act, then reload and copy the address, then go all the way back, and forward again."""
    views, at_first = [view_at_rest(explore)], entries(explore)
    for done, action in enumerate(actions, 1):
        address = explore.address()
        action()
        explore.page.wait_for_url(lambda url, was=address: url != server.url + was)
        views.append(view_at_rest(explore))
        assert views[-1] != views[-2], explore.address()
        assert entries(explore) == at_first + done, explore.address()
    comes_to(copy := visit(server, explore.address()), views[-1])
    copy.page.goto("about:blank")
    for view in reversed(views[:-1]):
        explore.page.go_back()
        comes_to(explore, view)
    for view in views[1:]:
        explore.page.go_forward()
        comes_to(explore, view)
    explore.page.reload()
    comes_to(explore, views[-1])
    assert entries(explore) == at_first + len(actions)


@pytest.mark.long
def test_every_action_on_explore_is_one_step_that_can_be_retraced(visit, server):
    explore = visit(server)
    explore.shows("Photograph 1")
    page, press = explore.page, explore.press
    actions = [
        explore.tiles.nth(2).click,
        lambda: press("Eye 2"),
        lambda: press("right eye"),
        lambda: (press("Turn"), press("Turn upside down"), page.keyboard.press("Escape")),
        lambda: page.locator(".st-key-page").get_by_text("2", exact=True).click(),
        lambda: press("Glaucoma"),
        lambda: press("File names (1)"),
        lambda: explore.pick("Model", "ResNet50, fold 2"),
        lambda: press("Red-free"),
        lambda: page.get_by_role("slider", name="Threshold").press("ArrowLeft"),
        lambda: press("Unsmoothed (paper's)"),
        lambda: press("Table of all 15 photographs"),
        lambda: press("Edit outlines"),
    ]
    walk(visit, server, explore, actions)


@pytest.mark.long
def test_the_selection_goes_along_from_page_to_page(visit, server):
    explore = visit(server, "?model=resnet50-2&compared=Causal+tests&scheme=garway-heath")
    explore.shows("Photograph 1")
    press = explore.press
    actions = [
        explore.tiles.nth(3).click,
        lambda: explore.go_to("Compare"),
        lambda: press("Every model"),
        lambda: explore.go_to("Analysis"),
        lambda: explore.page.get_by_role("tab", name="Thresholds").click(),
        lambda: press("Glaucoma"),
        lambda: explore.go_to("Models"),
        lambda: press("Model cards"),
        lambda: explore.go_to("Compare"),
    ]
    walk(visit, server, explore, actions)
    expect(explore.page.get_by_role("combobox", name="Model")).to_have_value("ResNet50, fold 2")
    explore.says("The file is empty.")


@pytest.mark.long
def test_a_methods_settings_outlast_another_method_and_a_reload(visit, server):
    explore = visit(server, "?method=occlusion&eye=none")
    explore.press("Settings")
    box = explore.page.locator(".st-key-occlusion-squares input")
    box.fill("3")
    box.press("Enter")
    explore.page.keyboard.press("Escape")
    explore.pick("Method", "Gradient (")
    explore.page.wait_for_url("**method=grad&*")
    explore.page.reload()
    explore.pick("Method", "Occlusion")
    explore.says("Occlusion.")
    explore.press("Settings")
    expect(box).to_have_value("3")


@pytest.mark.long
def test_values_that_mean_nothing_give_the_defaults(visit, server):
    nonsense = "method=x&model=x&threshold=500&opacity=nan&side=x&turn=45&part=-1&page=9&score="
    comes_to(visit(server, f"?{nonsense}"), view_at_rest(visit(server, method=None)))


@pytest.mark.long
def test_quick_clicks_choose_no_side_and_a_chosen_one_stays_with_its_eye(visit, server):
    explore = visit(server)
    explore.shows("Photograph 1")
    for pause in range(0, 300, 30):
        for number in (1, 0):
            explore.tiles.nth(number).dispatch_event("click")
            explore.page.wait_for_timeout(pause)
    for number, side in {2: "Right eye (OD)", 1: "Left eye (OS)"}.items():
        explore.tiles.nth(number - 1).click()
        explore.shows(f"Photograph {number}", f"{side}, judged by a model")
    explore.press("right eye")
    explore.shows("as you chose")
    explore.tiles.nth(1).click()
    explore.shows("Photograph 2", "judged by a model")
    explore.tiles.nth(0).click()
    explore.shows("Photograph 1", "Right eye (OD), as you chose")


@pytest.mark.long
def test_an_opened_folder_is_named_and_its_address_works_only_with_the_secret(visit, server, home):
    owner = visit(server)
    owner.says(f"Open folder: {home / 'data'}")
    box = owner.page.get_by_role("textbox", name="Open a folder")
    box.fill(str(home / "PRIVATE"))
    box.press("Enter")
    expect(owner.tiles).to_have_count(2)
    owner.tiles.nth(1).click()
    owner.shows("Photograph 2")
    address = owner.address()
    assert "PRIVATE" not in address

    second = visit(server, address)
    second.shows("Photograph 2", "Left eye")
    second.says(f"Open folder: {home / 'PRIVATE'}")
    stranger = visit(server, address, secret=None)
    stranger.says("This photograph is not here.")
    expect(stranger.tiles).to_contain_text(["notch", "notch", "cupping", "Sample"])
    assert "PRIVATE" not in stranger.page.content()
    visit(server, "?folder=0123456789ab").says("Enter its path again.")


@pytest.mark.long
def test_a_dataset_that_breaks_off_is_resumed_and_opened_in_one_step(visit, server, home, mirror):
    labels = b"Image Name,Label\n1_0.jpg,GON+\n"
    mirror.offer_hygd({"Labels.csv": labels, "Images/1_0.jpg": RETINA.read_bytes()})
    mirror.break_off = "/hygd/Images/1_0.jpg"
    explore = visit(server)
    explore.shows("Photograph 1 · labelled normal")
    at_first = entries(explore)
    explore.press("Get an open dataset")
    explore.says("under the terms at")
    explore.press("Download and open")
    explore.says("start it again to go on")

    mirror.break_off = None
    explore.press("Download and open")
    explore.shows("Photograph 1 · labelled glaucoma")
    explore.says(f"Open folder: {home / 'fundus-saliency/hygd'}")
    assert (home / "fundus-saliency/hygd/Images/1_0.jpg").read_bytes() == RETINA.read_bytes()
    assert entries(explore) == at_first + 1
    explore.page.go_back()
    explore.shows("Photograph 1 · labelled normal")
